package setup

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// elfMachines names the common values of an ELF header's e_machine field, as Go names them.
var elfMachines = map[uint16]string{
	3: "386", 21: "ppc64le", 22: "s390x", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64",
}

// checkArchitecture refuses a launcher that the image could not run. The image's
// architecture is that of its kubelet or, if that is a script, of its shell.
func checkArchitecture(t *target.Target, kubelet string, launcher []byte) error {
	for _, program := range []string{kubelet, "/bin/sh", "/usr/bin/sh", "/sbin/openrc-run"} {
		file, err := t.Files.Open(program)
		if err != nil {
			continue
		}
		needed := linuxArchitecture(file)
		_ = file.Close()
		switch needed {
		case "":
			continue
		case linuxArchitecture(bytes.NewReader(launcher)):
			return nil
		}
		return fmt.Errorf("the image is for linux/%[1]s (%[2]s is), and could not run this build of kubeletsvc as its "+
			"launcher; install with the linux/%[1]s build, on such a machine or under QEMU's user emulation",
			needed, program)
	}
	return nil
}

// linuxArchitecture returns "" for a file that is no ELF program.
func linuxArchitecture(program io.Reader) string {
	const byteOrderOffset, machineOffset, bigEndian = 5, 18, 2
	header := make([]byte, machineOffset+2)
	if _, err := io.ReadFull(program, header); err != nil || !bytes.HasPrefix(header, []byte("\x7fELF")) {
		return ""
	}
	machine := binary.LittleEndian.Uint16(header[machineOffset:])
	if header[byteOrderOffset] == bigEndian {
		machine = binary.BigEndian.Uint16(header[machineOffset:])
	}
	return cmp.Or(elfMachines[machine], fmt.Sprint("machine", machine))
}
