package logfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
)

func numberedLines(count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, "LINE %d\n", i)
	}
	return lines.String()
}

// trickle delivers each line by itself, which fills the backlog soonest.
func trickle(text string) io.Reader { return iotest.OneByteReader(strings.NewReader(text)) }

func droppedAccordingTo(log string) int {
	total := 0
	for _, match := range regexp.MustCompile(`(\d+) lines of kubelet's output`).FindAllStringSubmatch(log, -1) {
		count, _ := strconv.Atoi(match[1])
		total += count
	}
	return total
}

func TestASlowDiskGetsEveryLine(t *testing.T) {
	output := numberedLines(5000) + strings.Repeat("x", 3*chunkSize) + "\nno line end"
	var log strings.Builder
	copyLines(trickle(output), time.Minute, func(data []byte) error {
		time.Sleep(time.Millisecond)
		_, err := log.Write(data)
		return err
	})
	assert.Equal(t, output, log.String())
}

func TestRotationCutsNoLine(t *testing.T) {
	dir := t.TempDir()
	output := numberedLines(50_000)
	Log{Path: dir + "/kubelet.err.log", MaxBytes: 100_000, MaxFiles: 100}.Copy(strings.NewReader(output))
	files := contents(t, dir)
	assert.Greater(t, len(files), 3)
	for _, file := range files {
		assert.Equal(t, "LINE", file[:4])
	}
	assert.Equal(t, output, strings.Join(files, ""))
}

// endSignal is an empty reader that tells when it has been reached.
type endSignal chan struct{}

func (s endSignal) Read([]byte) (int, error) {
	close(s)
	return 0, io.EOF
}

func TestAHungDiskHoldsNobodyUpAndDropsAreCounted(t *testing.T) {
	drained := make(endSignal)
	var log strings.Builder
	copyLines(io.MultiReader(trickle(numberedLines(20_000)), drained), time.Millisecond, func(data []byte) error {
		<-drained
		_, err := log.Write(data)
		return err
	})
	dropped := droppedAccordingTo(log.String())
	assert.Positive(t, dropped)
	assert.Equal(t, 20_000, strings.Count(log.String(), "LINE")+dropped)
}

func TestLinesThatAFullDiskRefusedAreCounted(t *testing.T) {
	var log strings.Builder
	copyLines(strings.NewReader(numberedLines(7)), time.Minute, func(data []byte) error {
		if strings.HasPrefix(string(data), "LINE") {
			return errors.New("no space left")
		}
		_, err := log.Write(data)
		return err
	})
	assert.Equal(t, 7, droppedAccordingTo(log.String()))
}

func TestCopyDrainsItsSourceWhenTheLogCannotBeWritten(t *testing.T) {
	source := strings.NewReader(strings.Repeat("x", 20<<20))
	Log{Path: t.TempDir(), MaxBytes: 1 << 40}.Copy(source)
	assert.Zero(t, source.Len())
}
