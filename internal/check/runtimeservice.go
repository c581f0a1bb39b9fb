package check

import (
	"regexp"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// brokenService finds a systemd unit of the runtime that is masked, or that runs a program which is not there.
func (r runtime) brokenService(p *pass) {
	// Under another runtime_service, some other unit may run the same program.
	if p.Service.Today.Manager != "systemd" || strings.TrimSuffix(p.Options.Runtime(), ".service") != r.program {
		return
	}
	var unitFile string
	var dropIns []string
	for _, name := range serviceFiles(p.Target, r.program) {
		if strings.HasSuffix(name, ".service") {
			unitFile = name
		} else if strings.Contains(name, ".service.d/") {
			dropIns = append(dropIns, name)
		}
	}
	cannotStart := func(at pos.Origin, why string) {
		r.fails(p, finding.RuntimeAbsent.
			At(at, "The container runtime's service cannot start, because %s, and kubelet stops without it.", why).
			Fixf("Unmask the service, or install the runtime again."))
	}
	if resolved, _ := p.files.Resolve(unitFile); resolved == tree.Null {
		cannotStart(pos.Origin{File: unitFile}, "it is masked")
	} else if p.Target.Booted { // In an image, the program may be on a file system that is mounted only at boot.
		executable := lastMatch(settingLines(p.Target, append([]string{unitFile}, dropIns...)...), execStart())
		if !strings.ContainsAny(executable.Text, `%\`) && stateOf(p.Target, executable.Text) == absent {
			cannotStart(executable.Origin, executable.Text+" does not exist")
		}
	}
}

var execStart = lazy.Regexp(`^ExecStart=([^ ]*)`)

// brokenWindowsService finds a runtime whose service runs a program that is absent, or that Windows cannot run.
func (r runtime) brokenWindowsService(p *pass) {
	t := p.Target
	service, err := t.Windows.Service(r.service)
	if err != nil || service == nil {
		return
	}
	fault := func(format string, args ...any) finding.Finding {
		return finding.RuntimeAbsent.In(`HKLM\`+winsys.ServicesKey+`\`+r.service+`\ImagePath`,
			"The container runtime's service cannot start, and kubelet stops without it. "+format, args...).
			Fixf("Install the runtime again.")
	}
	program, _ := t.SplitCommandLine(t.ExpandVariables(service.BinPath, nil))
	if !t.Files.IsWithin(program, t.Files.Path("/")) {
		return
	}
	if t.Lacks(program) && t.Lacks(t.Files.Executable(program)) {
		r.fails(p, fault("There is no %s.", program).Lacking(finding.File(program)))
	} else if why := kubelet.WhyIncomplete(t, program); why != "" {
		r.fails(p, fault("%s cannot be run, because %s.", program, why).About(finding.File(program)))
	}
}

// optionOfService returns the last value that a service's files give to one of its program's options.
func optionOfService(t *target.Target, service string, option *regexp.Regexp) flags.Word {
	lines := settingLines(t, serviceFiles(t, service)...)
	if t.Windows != nil {
		if found, _ := t.Windows.Service(service); found != nil {
			lines = flags.Words(pos.Origin{}, found.BinPath)
		}
	}
	return lastMatch(lines, option)
}
