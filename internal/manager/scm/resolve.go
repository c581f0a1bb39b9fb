package scm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

// The names of the two managers.
const (
	Direct    = "windows_service"
	UnderNSSM = "nssm"
)

func registryValue(key, name string) flags.Origin {
	return flags.Origin{File: `HKLM\` + key + `\` + name}
}

func (Base) Resolve(g *guest.Guest, s spec.Spec) (manager.Definition, error) {
	service, err := g.Windows.Service(guest.Service)
	if err != nil || service == nil {
		return manager.Missing(Direct), err
	}
	d := manager.Definition{Manager: Direct, Exists: true, Origin: registryValue(ServiceKey, "ImagePath")}
	program, args := splitBinPath(g, expand(g, service.BinPath))
	programs := []string{program}

	var nssm nssmSettings
	if isNSSM(g, program) && g.Files.Exists(program) {
		if nssm, err = readNSSM(g); err != nil {
			return d, err
		}
		nssm.describe(&d)
		program = nssm.application
		args = quote.SplitWindows(nssm.parameters)
		programs = append(programs, program)
	}
	if err := d.Follow(g, s, program, flags.Words(d.Origin, args...)); err != nil {
		return d, err
	}
	scripts := manager.ReadScripts(g, slices.Concat(args, []string{program})...)
	if !d.Launcher {
		d.Cause = blame(g, s, d, scripts)
	}

	checkAnswer(g, &d, scripts, args)
	checkRestartScript(g, s, &d)
	checkRights(g, s, &d, programs)
	checkStartType(s, &d, service)
	checkCommandLength(&d)
	checkDependencies(g, &d, service)
	if err := checkAccount(g, &d); err != nil {
		return d, err
	}
	if d.Manager == UnderNSSM {
		nssm.check(g, &d)
		return d, nil
	}
	err = checkRecovery(g, &d)
	return d, err
}

// blame explains why the flags file would not arrive through a service that is not ours.
func blame(g *guest.Guest, s spec.Spec, d manager.Definition, scripts manager.Scripts) report.Finding {
	setting := "binPath"
	if d.Manager == UnderNSSM {
		setting = "AppParameters"
	}
	cause := report.FlagsLost.Errorf(d.Origin, "The service's %s is a fixed command line that never reads %s, "+
		"so kubeadm's flags (Cluster API's kubeletExtraArgs) are lost.", setting, s.FlagsFile)
	if at, found := scripts.Mention(g.Files.Base(s.FlagsFile)); found {
		cause = report.FlagsLost.Errorf(at,
			"The script names %s, but its flags do not come through to kubelet.", s.FlagsFile)
	} else if len(scripts) > 0 {
		cause = report.FlagsLost.Errorf(scripts[0].Origin, "The script starts kubelet without reading %s.", s.FlagsFile)
	}
	return cause.Fixf("To repair it in place with a launcher that reads the file at each start, %s.", manager.Reinstall)
}

// splitBinPath finds the program as CreateProcess does: an unquoted path may hold spaces.
// Only spaces and tabs separate words, so a line break stays in its argument.
func splitBinPath(g *guest.Guest, binPath string) (program string, args []string) {
	binPath = strings.TrimLeft(binPath, " \t")
	if quoted, ok := strings.CutPrefix(binPath, `"`); ok {
		program, rest, _ := strings.Cut(quoted, `"`)
		return program, quote.SplitWindows(rest)
	}
	for end, c := range binPath + " " {
		if c != ' ' && c != '\t' {
			continue
		}
		if candidate := binPath[:end]; g.Files.IsExecutable(candidate) || g.Files.IsExecutable(candidate+".exe") {
			return candidate, quote.SplitWindows(binPath[end:])
		}
	}
	program, rest, _ := strings.Cut(binPath, " ")
	return program, quote.SplitWindows(rest)
}
