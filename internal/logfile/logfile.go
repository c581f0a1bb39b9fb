// Package logfile keeps a rotated log without holding it open, so that the file
// and its folder can be deleted at any time.
package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Log is a file and its rotation policy.
type Log struct {
	Path     string `json:"path"`
	MaxBytes int64  `json:"max_bytes"`
	// MaxFiles is how many rotated files are kept.
	MaxFiles int `json:"max_files"`
}

const (
	stampLayout = "20060102T150405.000000000"
	// Copy holds up to backlog chunks while the disk is slow, and drops what comes after.
	chunkSize, backlog = 32 << 10, 128
)

// Printf adds a line of the launcher's own. A log that fails is no reason to stop.
func (l Log) Printf(format string, args ...any) {
	_ = l.Append(fmt.Appendf(nil, "%s kubeletsvc: %s\n", time.Now().UTC().Format(time.RFC3339), fmt.Sprintf(format, args...)))
}

// Append writes to the log, after rotating it if it is full.
func (l Log) Append(data []byte) error {
	flag := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(l.Path); err == nil && info.Size() > 0 && info.Size()+int64(len(data)) > l.MaxBytes {
		// A reader on Windows can block the rename. The disk must not fill up for that.
		if l.rotate() != nil && info.Size() > 2*l.MaxBytes {
			flag = os.O_WRONLY | os.O_TRUNC
		}
	} else if err != nil {
		_ = os.MkdirAll(filepath.Dir(l.Path), 0o755)
	}
	file, err := os.OpenFile(l.Path, flag, 0o640)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// rotate turns kubelet.err.log into kubelet.err.STAMP.log, which log collectors still match.
func (l Log) rotate() error {
	dir, extension := filepath.Dir(l.Path), filepath.Ext(l.Path)
	layout := func(stamp string) string { return strings.TrimSuffix(l.Path, extension) + "." + stamp + extension }
	if err := os.Rename(l.Path, layout(time.Now().UTC().Format(stampLayout))); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir)
	var rotated []string
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		stamp := strings.TrimSuffix(strings.TrimPrefix(name, strings.TrimSuffix(l.Path, extension)+"."), extension)
		if _, err := time.Parse(stampLayout, stamp); err == nil {
			rotated = append(rotated, name)
		}
	}
	for _, name := range rotated[:max(0, len(rotated)-l.MaxFiles)] {
		_ = os.Remove(name)
	}
	return nil
}

// Copy logs what it reads until the end. It always keeps reading, so the writer
// is never blocked or broken by a log that is slow, locked or on a full disk.
func (l Log) Copy(source io.Reader) {
	chunks := make(chan []byte, backlog)
	go func() {
		defer close(chunks)
		buffer := make([]byte, chunkSize)
		for {
			n, err := source.Read(buffer)
			select {
			case chunks <- bytes.Clone(buffer[:n]):
			default:
			}
			if err != nil {
				return
			}
		}
	}()
	var lost int
	for batch := range chunks {
		// Opening the file costs more than writing to it, so take all that waits.
		for len(chunks) > 0 && len(batch) < chunkSize {
			batch = append(batch, <-chunks...)
		}
		if len(batch) == 0 {
			continue
		}
		if l.Append(batch) != nil {
			lost += len(batch)
		} else if lost > 0 {
			l.Printf("%d bytes of kubelet's output could not be written", lost)
			lost = 0
		}
	}
}
