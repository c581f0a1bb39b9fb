package provisioner

import (
	"context"
	"crypto/rand"
	"io"
	"strings"
	"time"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
)

// session is one run of the guest program over Packer's connection.
type session struct {
	ui     packersdk.Ui
	comm   packersdk.Communicator
	config *config
	data   map[string]any

	// platform is the guest's, as in "linux/amd64", and installedHash is that of the launcher which it already has.
	platform, installedHash string
	// dir is the staging folder.
	dir string
	// watcher is closed to end the command that would remove dir if the connection were lost. It may be nil.
	watcher io.Closer
	// mayBeRunning is set if the guest program was started, and we have not seen its end.
	mayBeRunning bool
}

// transport has the commands for one kind of guest.
type transport interface {
	// stage puts the program and its options in a private folder. Without a program, the installed launcher is used.
	stage(ctx context.Context, program *payload.Program, options []byte) error
	// command returns what runs the staged program and then removes the folder, and its standard input.
	command(ctx context.Context, operation string) (command, stdin string, err error)
	// remove returns what removes the folder. removeIfUnclaimed spares it if a run is still using it.
	remove() string
	removeIfUnclaimed() string
}

const optionsName = "options.json"

// claimName is what a run creates in the staging folder before it starts. Whoever
// creates it first owns the folder and must remove it. A clean-up therefore cannot
// take the folder from a run that is still putting things back after a cancellation.
const claimName = "claimed"

func stagingName() string { return "kubeletsvc-" + strings.ToLower(rand.Text()[:12]) }

// runAgent uploads the guest program, runs it once, and removes it again.
func (s *session) runAgent(ctx context.Context, options map[string]any) (report.Result, error) {
	guest, err := s.detect(ctx)
	if err != nil {
		return report.Result{}, err
	}
	step, _ := options[spec.StepOption].(spec.Step)
	operation := string(s.config.request.Operation)
	switch step {
	case spec.Keep:
		s.ui.Say("Keeping the install")
	case spec.Undo:
		s.ui.Say("Undoing the install")
	default:
		s.ui.Sayf("Running kubeletsvc %s on a %s guest", operation, s.platform)
	}
	program, err := s.config.program(s.platform)
	if err != nil {
		return report.Result{}, err
	}
	// To undo an install may be to delete the launcher, which Windows refuses while it runs.
	if s.installedHash == program.SHA256() && step != spec.Undo {
		s.ui.Say("The guest has this build already, so it is not uploaded")
		program = nil
	}
	defer func() {
		// The options may hold secrets, so this runs even after a cancellation.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		if err := s.cleanUp(ctx, guest); err != nil {
			s.ui.Errorf("Could not remove the staging folder: %v", err)
		}
	}()
	if err := guest.stage(ctx, program, report.ASCIIJSON(options)); err != nil {
		return report.Result{}, err
	}
	command, stdin, err := guest.command(ctx, operation)
	if err != nil {
		return report.Result{}, err
	}
	out, err := s.run(ctx, command, stdin)
	if err != nil {
		s.mayBeRunning = true
		return report.Result{}, err
	}
	return parseResult(out, step)
}

func (s *session) detect(ctx context.Context) (transport, error) {
	if s.data["ConnType"] != "winrm" {
		if guest, err := detectPOSIX(ctx, s); guest != nil || err != nil {
			return guest, err
		}
	}
	return detectWindows(ctx, s)
}

// cleanUp removes the staging folder, unless a run is still using it.
func (s *session) cleanUp(ctx context.Context, guest transport) error {
	if s.watcher != nil {
		defer s.watcher.Close()
	}
	if s.mayBeRunning {
		return s.must(ctx, "removing "+s.dir, guest.removeIfUnclaimed())
	}
	return s.must(ctx, "removing "+s.dir, guest.remove())
}
