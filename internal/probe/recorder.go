package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
)

// brief is how a probe tells the recorder what it is. The recorder is this same
// program, unchanged so that a signature holds, standing in kubelet's place.
type brief struct {
	// Paths are where recorders stand.
	Paths   []string  `json:"paths"`
	Prober  int       `json:"prober"`
	Expires time.Time `json:"expires"`
	// Version is the real kubelet's answer to --version, which wrappers may ask for.
	Version string `json:"version"`
}

func briefPath(g *guest.Guest) string  { return g.Files.Path(workDir(g), "brief.json") }
func recordPath(g *guest.Guest) string { return g.Files.Path(workDir(g), "record.json") }

func (b brief) isCurrent() bool { return process.Alive(b.Prober) && time.Now().Before(b.Expires) }

// Record acts as the recorder if this process stands in kubelet's place, and
// reports whether it did.
func Record(args []string, stdout, stderr io.Writer) (status int, isRecorder bool) {
	self, err := os.Executable()
	g, openErr := guest.Open("")
	if err != nil || openErr != nil {
		return 0, false
	}
	var b brief
	if content, err := os.ReadFile(briefPath(g)); err == nil {
		_ = json.Unmarshal(content, &b) // An unreadable brief is no brief.
	}
	if g.Files.Program(self) != "kubelet" && !slices.ContainsFunc(b.Paths, func(path string) bool { return g.Files.Same(path, self) }) {
		return 0, false
	}
	switch {
	case !b.isCurrent():
		err = fmt.Errorf("%s is not kubelet but a recorder, left by a kubeletsvc probe that was interrupted; "+
			"run kubeletsvc verify as root or an administrator to put kubelet back", self)
	case flags.OnlyAsk(args):
		_, err = fmt.Fprintln(stdout, b.Version)
	default:
		err = record(g, b, args)
	}
	if err != nil {
		fmt.Fprintln(stderr, "kubeletsvc:", err)
		return 1, true
	}
	return 0, true
}

// record stays up like a kubelet, until it is stopped or its record is taken away.
func record(g *guest.Guest, b brief, args []string) error {
	content, err := json.Marshal(append([]string{}, args...))
	if err != nil {
		return err
	}
	path := recordPath(g)
	draft := filepath.Join(filepath.Dir(path), "record.new")
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return linger(args, func() {
		process.Await(context.TODO(), time.Until(b.Expires), func() bool { return !g.Files.Exists(path) || !b.isCurrent() })
	})
}
