package unit

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// WithoutVolatileWiring checks whether the flags arrive only through files under /run. If so, it returns a view of the
// guest without those files, and the name of one of them. Otherwise it returns the guest as it is, and "".
func (k Kubelet) WithoutVolatileWiring(t *target.Target, flagsFile string) (rebooted *target.Target, file string) {
	reboot := t.Overlay()
	for _, name := range append([]string{k.Fragment}, k.DropIns...) {
		if !isVolatile(name) {
			continue
		}
		if err := reboot.Write.Remove(name); err == nil {
			file = name
		}
	}
	if file == "" || !k.passesFlags(t, flagsFile) {
		return t, ""
	}
	afterReboot, err := LoadKubelet(reboot.Target)
	if err != nil || afterReboot.passesFlags(t, flagsFile) {
		return t, ""
	}
	return reboot.Target, file
}

// isVolatile reports whether a unit file is gone after a reboot. Generators write their files again at each boot.
func isVolatile(name string) bool {
	return strings.HasPrefix(name, "/run/") && !strings.HasPrefix(name, "/run/systemd/generator")
}

func (k Kubelet) passesFlags(t *target.Target, flagsFile string) bool {
	return k.Reads(t, flagsFile) && Mentions(k.Command(t), flags.Variable)
}
