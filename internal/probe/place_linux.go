package probe

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

func init() { plan.Register[mount]() }

func workDir(*guest.Guest) string { return "/run/kubeletsvc-probe" }

// placeRecorder mounts it over kubelet, which works on a read-only /usr and
// cannot outlast a reboot. A mount that init would not see is of no use.
func placeRecorder(g *guest.Guest, kubelet string, recorder []byte) []plan.Item {
	initMounts, _ := os.Readlink("/proc/1/ns/mnt")
	if ownMounts, _ := os.Readlink("/proc/self/ns/mnt"); ownMounts != initMounts {
		return []plan.Item{swap{Path: kubelet, content: recorder, mode: 0o755}}
	}
	source := fmt.Sprintf("%s/recorder-%.4x", workDir(g), sha256.Sum256([]byte(kubelet)))
	return []plan.Item{plan.File{Path: source, Content: recorder, Mode: 0o755}, mount{Path: kubelet, Source: source}}
}

// mountPoint returns where the file system that holds a file's folder is mounted, or "".
func mountPoint(g *guest.Guest, name string) string {
	mounts, _ := os.ReadFile("/proc/self/mounts")
	dir, err := g.Files.Resolve(g.Files.Dir(name))
	if err != nil || !g.Booted {
		return ""
	}
	nearest := ""
	for line := range strings.Lines(string(mounts)) {
		point := strings.ReplaceAll(strings.Split(line, " ")[1], `\040`, " ")
		if g.Files.IsWithin(dir, point) && len(point) > len(nearest) {
			nearest = point
		}
	}
	return nearest
}

func linger(_ []string, untilReleased func()) error {
	untilReleased()
	return nil
}

// mount is Source bound over Path, or with no Source the end of that.
type mount struct {
	Path   string `json:"path"`
	Source string `json:"source,omitempty"`
}

func (m mount) Kind() string                            { return "recorder mount" }
func (m mount) Name() string                            { return m.Path }
func (m mount) Describe() string                        { return m.Source }
func (m mount) Observe(*guest.Guest) (plan.Item, error) { return mount{Path: m.Path}, nil }

func (m mount) Apply(g *guest.Guest) error {
	if m.Source == "" {
		// Someone else's mount, such as an overlay of kubelet, must stay.
		if !g.Booted || !g.Files.Contains(m.Path, mark) {
			return nil
		}
		if err := unix.Unmount(m.Path, unix.MNT_DETACH); !errors.Is(err, unix.EINVAL) {
			return err
		}
		return nil
	}
	// Under SELinux, the service starts in kubelet's domain only from a file with kubelet's label.
	tree.CopyLabel(m.Path, m.Source)
	if err := unix.Mount(m.Source, m.Path, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("%w; where mounting is not allowed, use verify_method = static", err)
	}
	// The bind starts with /run's flags, which often include noexec. If they are
	// locked, the recorder's trial run finds out.
	_ = unix.Mount("", m.Path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
	return nil
}
