package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const pipeFolder = "//./pipe/"

// pipeOf returns a named pipe in one spelling, or "" for another kind of address. Windows ignores case and repeated
// slashes, and kubelet takes both npipe://./pipe/NAME and npipe:////./pipe/NAME.
func pipeOf(address string) string {
	isSlash := func(c rune) bool { return c == '/' || c == '\\' }
	path := strings.Join(strings.FieldsFunc(strings.TrimPrefix(strings.ToLower(address), "npipe:"), isSlash), "/")
	if name, isPipe := strings.CutPrefix(path, "./pipe/"); isPipe {
		return pipeFolder + name
	}
	if name, isPipe := strings.CutPrefix(path, "pipe/"); isPipe && strings.HasPrefix(address, "npipe:") {
		return pipeFolder + name
	}
	return ""
}

// brokenWindowsService finds a runtime whose service runs a program that is absent, or that Windows cannot run.
func (r runtime) brokenWindowsService(s *start.Start) []finding.Finding {
	t := s.Target
	service, err := t.Windows.Service(r.service)
	if err != nil || service == nil {
		return nil
	}
	program, _ := t.SplitCommandLine(t.ExpandVariables(service.BinPath, nil))
	if !t.Files.IsWithin(program, t.Files.Path("/")) {
		return nil
	}
	fault := func(format string, args ...any) finding.Finding {
		return finding.RuntimeAbsent.
			At(pos.Origin{File: `HKLM\` + winsys.ServicesKey + `\` + r.service + `\ImagePath`},
				"The container runtime's service cannot start, and kubelet stops without it. "+format, args...).
			Fixf("Install the runtime again.")
	}
	if t.Lacks(program) && t.Lacks(t.Files.Executable(program)) {
		return one(fault("There is no %s.", program).Lacking(finding.File(program)))
	}
	if why := kubelet.WhyIncomplete(t, program); why != "" {
		return one(fault("%s cannot be run, because %s.", program, why).About(finding.File(program)))
	}
	return nil
}
