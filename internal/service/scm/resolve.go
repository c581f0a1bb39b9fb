package scm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// The names of the two managers.
const (
	Direct    = "windows_service"
	UnderNSSM = "nssm"
)

func registryValue(key, name string) pos.Origin {
	return pos.Origin{File: `HKLM\` + key + `\` + name}
}

func (Base) Resolve(t *target.Target, s spec.Spec) (trace.Definition, error) {
	service, err := t.Windows.Service(target.Service)
	if err != nil || service == nil {
		return trace.Missing(Direct), err
	}
	d := trace.Definition{Manager: Direct, Exists: true, Origin: registryValue(ServiceKey, "ImagePath")}
	program, args := splitBinPath(t, t.ExpandVariables(service.BinPath))
	programs := []string{program}

	var nssm nssmSettings
	if isNSSM(t, program) && t.Files.Exists(program) {
		if nssm, err = readNSSM(t); err != nil {
			return d, err
		}
		nssm.describe(&d)
		program = nssm.application
		args = quote.SplitWindows(nssm.parameters)
		programs = append(programs, program)
	}
	if err := d.Follow(t, s, program, flags.Words(d.Origin, args...)); err != nil {
		return d, err
	}
	scripts := trace.ReadScripts(t, slices.Concat(args, []string{program})...)
	if !d.Launcher {
		d.Cause = blame(t, s, d, scripts)
	}

	checkAnswer(t, &d, scripts, args)
	checkRestartScript(t, s, &d)
	checkRights(t, s, &d, programs)
	checkStartType(s, &d, service)
	checkCommandLength(&d)
	checkDependencies(t, &d, service)
	if err := checkAccount(t, &d); err != nil {
		return d, err
	}
	if d.Manager == UnderNSSM {
		nssm.check(t, &d)
		return d, nil
	}
	err = checkRecovery(t, &d)
	return d, err
}

// blame explains why the flags file would not arrive through a service that is not ours.
func blame(t *target.Target, s spec.Spec, d trace.Definition, scripts trace.Scripts) finding.Finding {
	setting := "binPath"
	if d.Manager == UnderNSSM {
		setting = "AppParameters"
	}
	cause := finding.FlagsLost.At(d.Origin, "The service's %s is a fixed command line that never reads %s, "+
		"so kubeadm's flags (Cluster API's kubeletExtraArgs) are lost.", setting, s.FlagsFile)
	if at, found := scripts.Mention(t.Files.Base(s.FlagsFile)); found {
		cause = finding.FlagsLost.At(at,
			"The script names %s, but its flags do not come through to kubelet.", s.FlagsFile)
	} else if len(scripts) > 0 {
		cause = finding.FlagsLost.At(scripts[0].Origin, "The script starts kubelet without reading %s.", s.FlagsFile)
	}
	return cause.Fixf("To repair it in place with a launcher that reads the file at each start, %s.", trace.Reinstall)
}

// splitBinPath finds the program as CreateProcess does: an unquoted path may hold spaces.
// Only spaces and tabs separate words, so a line break stays in its argument.
func splitBinPath(t *target.Target, binPath string) (program string, args []string) {
	binPath = strings.TrimLeft(binPath, " \t")
	if quoted, ok := strings.CutPrefix(binPath, `"`); ok {
		program, rest, _ := strings.Cut(quoted, `"`)
		return program, quote.SplitWindows(rest)
	}
	for end, c := range binPath + " " {
		if c != ' ' && c != '\t' {
			continue
		}
		if candidate := binPath[:end]; t.Files.IsExecutable(candidate) || t.Files.IsExecutable(candidate+".exe") {
			return candidate, quote.SplitWindows(binPath[end:])
		}
	}
	program, rest, _ := strings.Cut(binPath, " ")
	return program, quote.SplitWindows(rest)
}
