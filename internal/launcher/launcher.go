package launcher

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

const pollInterval = time.Second

type launcher struct {
	Settings
	files *tree.Tree
	// awaited is the last reason to wait that was logged.
	awaited string
}

// Run launches kubelet, and returns the exit status for the service manager.
func Run(settingsPath string) (int, error) {
	files := tree.New(tree.Style{Drive: filepath.VolumeName(settingsPath)}, "")
	data, err := files.ReadFile(settingsPath)
	if err != nil {
		return 0, err
	}
	settings, err := ParseSettings(data)
	if err != nil {
		return 0, fmt.Errorf("%s: %w; run kubeletsvc install again", settingsPath, err)
	}
	l := &launcher{Settings: settings, files: files}
	status, err := l.launch()
	if err != nil {
		l.Log.Printf("%v", err)
	}
	return status, err
}

// inputs is what kubeadm has written, at one moment.
type inputs struct {
	args  []string
	stamp string // changes when either file does
}

// readInputs logs what is still awaited, once, and reports whether all is there.
func (l *launcher) readInputs() (inputs, bool) {
	in, err := l.tryInputs()
	if err != nil && err.Error() != l.awaited {
		l.awaited = err.Error()
		l.Log.Printf("waiting for %s", l.awaited)
	}
	return in, err == nil
}

func (l *launcher) tryInputs() (inputs, error) {
	data, err := l.files.ReadFile(l.FlagsFile)
	if tree.IsAbsent(err) {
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
		info, err := l.files.Stat(config)
		if err != nil {
			return inputs{}, fmt.Errorf("kubeadm to write %s", config)
		}
		in.stamp += info.ModTime.String()
	}
	return in, nil
}

// awaitInputs returns at once if the files are there, and otherwise once they have settled.
func (l *launcher) awaitInputs() []string {
	if in, ready := l.readInputs(); ready {
		return in.args
	}
	return l.awaitSettled(pollInterval)
}

// awaitSettled waits until the files are there and have not changed for some
// time, because kubeadm does not write them atomically.
func (l *launcher) awaitSettled(quiet time.Duration) []string {
	var stamp string
	for since := time.Now(); ; time.Sleep(pollInterval) {
		in, ready := l.readInputs()
		if !ready || in.stamp != stamp {
			since, stamp = time.Now(), in.stamp
		} else if time.Since(since) >= quiet {
			return in.args
		}
	}
}

func (l *launcher) logStart(args []string) {
	l.Log.Printf("starting %s", report.Show(append([]string{l.Kubelet}, args...)...))
}

func (l *launcher) environment() []string {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, replaced := l.Environment[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(l.Environment)) {
		variables = append(variables, name+"="+l.Environment[name])
	}
	return variables
}
