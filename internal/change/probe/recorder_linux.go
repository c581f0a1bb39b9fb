package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// On Linux the recorder writes nothing, so no sandbox or User= can stop it from
// reporting. It only stays up, and the probe reads its command line from /proc.

// unbriefedStay gives the probe time to see a recorder whose sandbox hides the brief from it.
const unbriefedStay = 2 * time.Second

func workDir(*target.Target) string { return "/run/kubeletsvc-probe" }

// standIn stays up like a kubelet, until it is stopped or the probe is over.
func standIn(_ *target.Target, instructions brief, _ []string) error {
	process.Await(context.Background(), briefLifetime, func() bool { return !instructions.isCurrent() })
	return nil
}

// running leaves out those that only answer a question such as --version.
func (r recorders) running() []process.Process {
	found := process.Running(r.paths...)
	return slices.DeleteFunc(found, func(recorder process.Process) bool { return flags.OnlyAsk(recorder.Args) })
}

// recordedArgs returns nil until a recorder runs.
func (r recorders) recordedArgs() []string {
	if running := r.running(); len(running) > 0 {
		return running[0].Args
	}
	return nil
}

// release ends the recorders that the manager has not stopped.
func (r recorders) release() error {
	for _, recorder := range r.running() {
		_ = unix.Kill(recorder.PID, unix.SIGTERM) // It may have ended by itself meanwhile.
	}
	return nil
}

func unmount(path string) error {
	// EINVAL means that nothing is mounted there.
	if err := unix.Unmount(path, unix.MNT_DETACH); err != nil && !errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("unmounting %s: %w", path, err)
	}
	return nil
}
