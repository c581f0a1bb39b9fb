package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync/atomic"
	"time"
)

const (
	// chunkSize bounds one write. A longer line is written in parts.
	chunkSize = 64 << 10
	// backlog is how many chunks can wait for the disk.
	backlog = 128
	// diskPatience is how long kubelet is held up by a disk that takes nothing, before its output is dropped.
	diskPatience = 2 * time.Second
)

// Copy logs what it reads until the end. A disk that works gets every line. When
// the disk is full, locked or hung, lines are dropped so that kubelet can carry
// on, and the log says how many once it can be written again.
func (l Log) Copy(source io.Reader) {
	copyLines(source, diskPatience, func(data []byte) error {
		if err := l.Append(data); err != nil {
			return err
		}
		l.linkAlias()
		return nil
	})
}

// copier passes chunks of whole lines from a reading goroutine to a writing one.
type copier struct {
	chunks       chan []byte
	droppedLines atomic.Int64
}

func copyLines(source io.Reader, patience time.Duration, write func([]byte) error) {
	c := &copier{chunks: make(chan []byte, backlog)}
	go c.read(bufio.NewReaderSize(source, chunkSize), patience)
	for batch := range c.chunks {
		// Opening the file costs more than writing to it, so take what else is waiting.
		for len(c.chunks) > 0 && len(batch) < chunkSize {
			batch = append(batch, <-c.chunks...)
		}
		if write(batch) != nil {
			c.drop(batch)
			continue
		}
		c.reportDrops(write)
	}
	c.reportDrops(write)
}

func (c *copier) read(source *bufio.Reader, patience time.Duration) {
	defer close(c.chunks)
	diskIsHung := false
	for {
		chunk, err := readLines(source)
		switch {
		case len(chunk) == 0:
		case diskIsHung && len(c.chunks) == backlog:
			c.drop(chunk)
		default:
			diskIsHung = !c.queue(chunk, patience)
		}
		if err != nil {
			return
		}
	}
}

// queue reports whether the writer made room for the chunk in time. If not, the chunk is dropped.
func (c *copier) queue(chunk []byte, patience time.Duration) bool {
	select {
	case c.chunks <- chunk:
		return true
	case <-time.After(patience):
		c.drop(chunk)
		return false
	}
}

// readLines waits for one line, and adds the whole lines that arrived with it.
// Keeping lines whole means that neither a rotation nor a drop cuts one in two.
func readLines(source *bufio.Reader) ([]byte, error) {
	line, err := source.ReadSlice('\n')
	chunk := bytes.Clone(line)
	if errors.Is(err, bufio.ErrBufferFull) {
		return chunk, nil
	}
	if err != nil {
		return chunk, err
	}
	arrived, _ := source.Peek(source.Buffered())
	whole := arrived[:bytes.LastIndexByte(arrived, '\n')+1]
	chunk = append(chunk, whole...)
	_, err = source.Discard(len(whole))
	return chunk, err
}

func (c *copier) drop(chunk []byte) {
	lines := max(1, bytes.Count(chunk, []byte("\n")))
	c.droppedLines.Add(int64(lines))
}

func (c *copier) reportDrops(write func([]byte) error) {
	lines := c.droppedLines.Load()
	if lines == 0 {
		return
	}
	if write(ownLine("%d lines of kubelet's output were dropped, because the log could not be written", lines)) == nil {
		c.droppedLines.Add(-lines)
	}
}
