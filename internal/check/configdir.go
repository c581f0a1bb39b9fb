package check

import (
	"bytes"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// DropInUnread means that a drop-in of the image or of the template is not in the folder that kubelet reads.
const DropInUnread report.Code = "drop-in-unread"

// unreadDropIns finds what is lost because kubelet reads only one --config-dir, which is the last.
func unreadDropIns(s *start.Snapshot) []report.Finding {
	if s.Config.Unreadable != nil {
		return nil
	}
	var dir flags.Word
	for _, flag := range s.Command.Flags() {
		if flag.Name == "config-dir" {
			dir = s.Command.Args[flag.Index]
		}
	}
	if dir.Computed {
		return nil
	}
	var findings []report.Finding
	for _, file := range s.Join.Image.Config.Sources.DropIns {
		if !configures(s, file.Path) {
			findings = append(findings, DropInUnread.Warnf(dir.Origin,
				"With this template, --config-dir no longer names the folder of the image's drop-in %s.", file.Path).
				Fixf("Put the template's drop-ins in the image's folder, and remove its config-dir."))
		}
	}
	for _, file := range s.Join.Files {
		isConfig := bytes.Contains(file.Content, []byte("KubeletConfiguration"))
		if isConfig && strings.HasSuffix(s.Paths.Dir(file.Path), ".d") && !configures(s, file.Path) {
			findings = append(findings, DropInUnread.Warnf(file.Origin, "kubelet does not read %s.", file.Path).
				Fixf("End its name in .conf, and put it in the folder that --config-dir names."))
		}
	}
	return findings
}
