package probe

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// briefLifetime outlasts the slowest probe.
const briefLifetime = 10 * time.Minute

// brief tells the recorder that a probe is under way. The recorder is our own
// program, unchanged so that its signature holds, standing in kubelet's place.
type brief struct {
	// Paths are where recorders stand.
	Paths   []string  `json:"paths"`
	Prober  int       `json:"prober"`
	Expires time.Time `json:"expires"`
	// Version is the real kubelet's answer to --version, which wrappers may ask for.
	Version string `json:"version"`
}

func newBrief(paths []string, version string) []byte {
	instructions := brief{Paths: paths, Prober: os.Getpid(), Expires: time.Now().Add(briefLifetime), Version: version}
	encoded, _ := json.Marshal(instructions) // It is plain data.
	return encoded
}

// recorders is the probe's view of the recorders that it has put in place.
type recorders struct {
	w     *target.Writable
	paths []string
}

func briefPath(t *target.Target) string  { return t.Files.Path(workDir(t), "brief.json") }
func recordPath(t *target.Target) string { return t.Files.Path(workDir(t), "record.json") }

func (b brief) isCurrent() bool { return time.Now().Before(b.Expires) && process.Alive(b.Prober) }

// Record acts as the recorder if this process stands in kubelet's place, and
// reports whether it did.
func Record(args []string, stdout, stderr io.Writer) (status int, isRecorder bool) {
	self, err := os.Executable()
	if err != nil {
		return 0, false
	}
	machine := target.ThisMachine().Target
	var instructions brief
	if content, err := os.ReadFile(briefPath(machine)); err == nil {
		_ = json.Unmarshal(content, &instructions) // An unreadable brief counts as none.
	}
	isListed := slices.ContainsFunc(instructions.Paths, func(path string) bool { return machine.Files.Same(path, self) })
	if machine.Files.Program(self) != "kubelet" && !isListed {
		return 0, false
	}
	switch {
	case !instructions.isCurrent():
		if !flags.OnlyAsk(args) {
			time.Sleep(unbriefedStay)
		}
		err = fmt.Errorf("%s is not kubelet but a recorder, left by a kubeletsvc probe that was interrupted; "+
			"run kubeletsvc verify as root or an administrator to put kubelet back", self)
	case flags.OnlyAsk(args):
		_, err = fmt.Fprintln(stdout, instructions.Version)
	default:
		err = standIn(machine, instructions, args)
	}
	if err != nil {
		fmt.Fprintln(stderr, "kubeletsvc:", err)
		return 1, true
	}
	return 0, true
}
