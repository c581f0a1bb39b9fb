package join

import (
	"bytes"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// unreadDropIns finds what is lost because kubelet reads only one --config-dir, which is the last.
func unreadDropIns(m *machine) []finding.Finding {
	if m.start.Config.Unreadable != nil {
		return nil
	}
	var dir flags.Word
	for _, flag := range m.start.Command.Flags() {
		if flag.Name == "config-dir" {
			dir = m.start.Command.Args[flag.Index]
		}
	}
	if dir.Computed {
		return nil
	}
	var findings []finding.Finding
	for _, file := range m.image.Config.Sources.DropIns {
		if !m.configures(file.Path) {
			findings = append(findings, finding.DropInUnread.At(dir.Origin,
				"With this template, --config-dir no longer names the folder of the image's drop-in %s.", file.Path).
				Fixf("Put the template's drop-ins in the image's folder, and remove its config-dir."))
		}
	}
	for _, file := range m.Files {
		isConfig := bytes.Contains(file.Content, []byte("KubeletConfiguration"))
		if isConfig && strings.HasSuffix(m.start.Paths.Dir(file.Path), ".d") && !m.configures(file.Path) {
			findings = append(findings, finding.DropInUnread.At(file.Origin, "kubelet does not read %s.", file.Path).
				Fixf("End its name in .conf, and put it in the folder that --config-dir names."))
		}
	}
	return findings
}
