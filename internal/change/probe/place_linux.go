package probe

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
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

// runningRecorders leaves out those that only answer a question such as --version.
func (p *probe) runningRecorders() []process.Process {
	found := process.Running(p.recorders...)
	return slices.DeleteFunc(found, func(recorder process.Process) bool { return flags.OnlyAsk(recorder.Args) })
}

// recordedArgs returns nil until a recorder runs.
func (p *probe) recordedArgs() []string {
	if recorders := p.runningRecorders(); len(recorders) > 0 {
		return recorders[0].Args
	}
	return nil
}

// releaseRecorders ends the recorders that the manager has not stopped.
func (p *probe) releaseRecorders() error {
	for _, recorder := range p.runningRecorders() {
		_ = unix.Kill(recorder.PID, unix.SIGTERM) // It may have ended by itself meanwhile.
	}
	return nil
}

// placeRecorder mounts the recorder over kubelet, which works on a read-only /usr and
// cannot outlast a reboot. Where no init would see our mount, it swaps the files instead.
func placeRecorder(t *target.Target, kubelet string, recorder []byte) []plan.Item {
	initMounts, _ := os.Readlink("/proc/1/ns/mnt")
	ownMounts, _ := os.Readlink("/proc/self/ns/mnt")
	if !t.Booted || ownMounts != initMounts {
		return []plan.Item{swap{path: kubelet, content: recorder, mode: 0o755}}
	}
	source := fmt.Sprintf("%s/recorder-%.4x", workDir(t), sha256.Sum256([]byte(kubelet)))
	return []plan.Item{plan.File{Path: source, Content: recorder, Mode: 0o755}, recorderMount{kubelet, source}}
}

// mountTable is empty for anything but this machine.
func mountTable(t *target.Target) []mountEntry {
	if !t.Booted {
		return nil
	}
	content, _ := os.ReadFile("/proc/self/mountinfo") // A booted machine has /proc.
	return parseMountInfo(string(content))
}

func unmount(path string) error {
	// EINVAL means that nothing is mounted there.
	if err := unix.Unmount(path, unix.MNT_DETACH); err != nil && !errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("unmounting %s: %w", path, err)
	}
	return nil
}

// recorderMount binds source over path. With no source, it takes the recorder off again.
type recorderMount struct{ path, source string }

func init() {
	save := func(m recorderMount) stored.MountV1 { return stored.MountV1{Path: m.path} }
	load := func(m stored.MountV1) (recorderMount, error) {
		if m.Source != "" {
			return recorderMount{}, errors.New("an entry would mount a file, and a journal only ever unmounts")
		}
		return recorderMount{path: m.Path}, nil
	}
	plan.Register(save, load, target.Linux)
}

func (m recorderMount) Kind() string     { return stored.MountKind }
func (m recorderMount) Name() string     { return m.path }
func (m recorderMount) Describe() string { return m.source }

func (m recorderMount) Observe(*target.Target) (plan.Item, error) {
	return recorderMount{path: m.path}, nil
}

func (m recorderMount) Apply(_ context.Context, w *target.Writable) error {
	if m.source == "" {
		// Somebody else's mount, such as another kubelet bound over this one, must stay.
		if !w.Booted || !w.Files.Contains(m.path, target.ProbeMark) {
			return nil
		}
		return unmount(m.path)
	}
	// Under SELinux, the service starts in kubelet's domain only from a file with kubelet's label.
	tree.CopyLabel(m.path, m.source)
	if err := unix.Mount(m.source, m.path, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("%w; where mounting is not allowed, use verify_method = static", err)
	}
	// The bind inherits /run's options, which often include noexec. If they cannot
	// be changed, the recorder's first run fails and says so.
	_ = unix.Mount("", m.path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
	return nil
}

// parseMountInfo reads /proc/self/mountinfo.
func parseMountInfo(text string) []mountEntry {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var mounts []mountEntry
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 4 {
			mounts = append(mounts, mountEntry{id: fields[0], point: unescape.Replace(fields[4])})
		}
	}
	return mounts
}
