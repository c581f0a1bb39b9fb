package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// maxFileSize is far above any real flags file or settings file.
const maxFileSize = 1 << 20

// inputs is what kubeadm has written, at one moment.
type inputs struct {
	args []string
	// stamp changes when the flags file or the configuration file does.
	stamp string
}

// awaitInputs returns at once if the files are there, and otherwise once they have settled.
func (l *launcher) awaitInputs() []string {
	if in, ready := l.pollInputs(); ready {
		return in.args
	}
	return l.awaitSettled(l.pollInterval)
}

// awaitSettled waits until the files are there and have not changed for some
// time, because kubeadm does not write them atomically.
func (l *launcher) awaitSettled(quiet time.Duration) []string {
	var stamp string
	lastChange := time.Now()
	for {
		in, ready := l.pollInputs()
		if !ready || in.stamp != stamp {
			lastChange = time.Now()
			stamp = in.stamp
		} else if time.Since(lastChange) >= quiet {
			return in.args
		}
		time.Sleep(l.pollInterval)
	}
}

// pollInputs reports whether all is there. If not, it logs what is awaited, once for each reason.
func (l *launcher) pollInputs() (inputs, bool) {
	in, err := l.readInputs()
	if err != nil && err.Error() != l.awaited {
		l.awaited = err.Error()
		l.Log.Printf("waiting for %s", l.awaited)
	}
	return in, err == nil
}

// readInputs words its errors so that they complete "waiting for".
func (l *launcher) readInputs() (inputs, error) {
	data, err := readSmallFile(l.FlagsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return inputs{}, fmt.Errorf("kubeadm to write %s", l.FlagsFile)
	}
	var file flags.File
	if err == nil {
		file, err = flags.ParseFile(data)
	}
	if err != nil {
		return inputs{}, fmt.Errorf("a readable %s: %w", l.FlagsFile, err)
	}
	in := inputs{args: l.Args(file.Args), stamp: string(data)}
	if config := flags.Meaning(in.args).Value("config"); config != "" {
		info, err := os.Stat(config)
		if err != nil {
			return inputs{}, fmt.Errorf("kubeadm to write %s", config)
		}
		in.stamp += info.ModTime().String()
	}
	return in, nil
}

// readSmallFile refuses a FIFO, a device or a huge file, any of which could hang the launcher.
func readSmallFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", maxFileSize>>20)
	}
	return os.ReadFile(path)
}
