// Package launcher starts kubelet with the flags that kubeadm's file holds at
// that moment, for service managers that cannot read the file themselves.
package launcher

import (
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
)

// Command is the guest program's subcommand that launches: "launch SETTINGS".
// Service definitions in released images hold it.
const Command = "launch"

// LogName is the log's name in the log folder.
const LogName = "kubelet.err.log"

// defaultLog takes the error when the settings are too damaged to name a log.
// Only Windows has a SystemDrive.
var defaultLog = logfile.Log{
	Path:     os.Getenv("SystemDrive") + "/var/log/kubelet/" + LogName,
	MaxBytes: 10 << 20,
	MaxFiles: 5,
}

type launcher struct {
	Settings
	// pollInterval is the pause between two looks at the files or at the service.
	pollInterval time.Duration
	// awaited is the last reason to wait that was logged.
	awaited string
}

// Run launches kubelet, and returns the exit status for the service manager.
func Run(settingsPath string) (int, error) {
	settings, err := loadSettings(settingsPath, defaultLog)
	if err != nil {
		return 0, err
	}
	l := &launcher{Settings: settings, pollInterval: time.Second}
	status, err := l.launch()
	if err != nil {
		l.Log.Printf("%v", err)
	}
	return status, err
}

// loadSettings also logs its error, because nobody sees a service's standard error.
func loadSettings(path string, fallback logfile.Log) (Settings, error) {
	var settings Settings
	data, err := readSmallFile(path)
	if err == nil {
		settings, err = ParseSettings(data)
	}
	if err == nil {
		return settings, nil
	}
	err = fmt.Errorf("%s: %w; run kubeletsvc install again", path, err)
	log := settings.Log
	if log.Path == "" || log.MaxBytes <= 0 {
		log = fallback
	}
	log.Printf("%v", err)
	return Settings{}, err
}

// outliveKubelet keeps a request to stop from ending this process before kubelet
// has finished its own shutdown. On Windows, Go turns the console's shutdown and
// logoff events into SIGTERM, and holds the process only if Notify has asked for
// that signal. Ignore would not do: https://pkg.go.dev/os/signal#hdr-Windows.
func outliveKubelet() {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// logStart quotes an argument whose ends a reader could not otherwise see.
func (l *launcher) logStart(args []string) {
	words := append([]string{l.Kubelet}, args...)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			words[i] = strconv.Quote(word)
		}
	}
	l.Log.Printf("starting %s", strings.Join(words, " "))
}

// environment is our own, with the settings' variables in place of any of the same name.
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
