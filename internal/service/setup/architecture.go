package setup

import (
	"bytes"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/program"
)

// checkArchitecture refuses a launcher that the image could not run. The image's
// architecture is that of its kubelet or, if that is a script, of its shell.
func checkArchitecture(t *target.Target, kubelet string, launcher []byte) error {
	for _, name := range []string{kubelet, "/bin/sh", "/usr/bin/sh", "/sbin/openrc-run"} {
		file, err := t.Files.Open(name)
		if err != nil {
			continue
		}
		needed := program.ReadHeader(file).Architecture
		_ = file.Close()
		switch needed {
		case "":
			continue
		case program.ReadHeader(bytes.NewReader(launcher)).Architecture:
			return nil
		}
		return fmt.Errorf("the image is for linux/%[1]s (%[2]s is), and could not run this build of kubeletsvc as its "+
			"launcher; install with the linux/%[1]s build, on such a machine or under QEMU's user emulation",
			needed, name)
	}
	return nil
}
