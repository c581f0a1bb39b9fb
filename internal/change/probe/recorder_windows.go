package probe

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/winsvc"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// On Windows the recorder writes its arguments to a file, because reading the
// command line of a SYSTEM process can be denied even to an administrator.

// unbriefedStay is zero, because a recorder that cannot read the brief cannot write its record either.
const unbriefedStay = 0

func workDir(t *target.Target) string { return t.Files.Path(t.StateDir, "probe") }

// standIn stays up like a kubelet, until it is stopped or its record is taken away.
func standIn(t *target.Target, instructions brief, args []string) error {
	content, err := json.Marshal(append([]string{}, args...))
	if err != nil {
		return err
	}
	// The probe never takes a half-written record for a whole one, since that is not valid JSON.
	if err := os.WriteFile(recordPath(t), content, 0o600); err != nil {
		return err
	}
	// Answer the service control manager exactly when kubelet would.
	if flags.Meaning(args).Value("windows-service") == "true" {
		return winsvc.Serve(target.Service, func() {})
	}
	process.Await(context.Background(), briefLifetime, func() bool {
		return !t.Files.Exists(recordPath(t)) || !instructions.isCurrent()
	})
	return nil
}

// recordedArgs returns nil until a recorder runs.
func (r recorders) recordedArgs() []string {
	var args []string
	content, err := r.w.Files.ReadFile(recordPath(r.w.Target))
	if err != nil || json.Unmarshal(content, &args) != nil {
		return nil
	}
	return args
}

// release ends the recorders that the manager has not stopped.
func (r recorders) release() error { return r.w.Write.Remove(recordPath(r.w.Target)) }

func unmount(string) error { return errors.ErrUnsupported }
