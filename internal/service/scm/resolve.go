package scm

import (
	"maps"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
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
	values, err := t.Windows.Values(ServiceKey)
	if err != nil {
		return d, err
	}
	d.Folder = t.ExpandVariables(`%SystemRoot%\System32`, nil)
	variables := withVariables(t, nil, values.Get("Environment").List)
	program, arguments := t.SplitCommandLine(t.ExpandVariables(service.BinPath, nil))
	_, elsewhere := t.SplitCommandLine(t.ExpandVariables(service.BinPath, onAnotherMachine(nil)))
	programs := []string{program}

	var nssm nssmSettings
	if isNSSM(t, program) && t.Files.Exists(program) {
		if nssm, err = readNSSM(t, variables); err != nil {
			return d, err
		}
		nssm.describe(t, &d)
		program, arguments, elsewhere, variables = nssm.application, nssm.parameters, nssm.elsewhere, nssm.variables
		programs = append(programs, program)
	}
	d.Arguments = arguments
	d.Environment = map[string]flags.Word{}
	for name, value := range variables {
		d.Environment[name] = flags.Word{Text: value, Origin: d.Origin}
	}
	d.Cause = blameCommandLine(s, d)
	if err := d.Follow(t, s, program, wordsOf(d.Origin, arguments, elsewhere)); err != nil {
		return d, err
	}

	checkPrograms(t, &d, programs[0])
	checkAnswer(&d)
	checkRestartScript(t, s, &d, service)
	checkRights(t, s, &d, programs)
	checkStartType(s, &d, service)
	checkCommandLength(&d)
	checkDependencies(t, &d, service)
	checkAccount(&d, values.Get("ObjectName").Text)
	if d.Manager == UnderNSSM {
		nssm.check(t, &d)
		return d, nil
	}
	err = checkRecovery(t, &d)
	return d, err
}

// blameCommandLine explains why the flags file would not arrive, unless a script or our launcher has a better reason.
func blameCommandLine(s spec.Spec, d trace.Definition) finding.Finding {
	setting := "binPath"
	if d.Manager == UnderNSSM {
		setting = "AppParameters"
	}
	return finding.FlagsLost.At(d.Origin, "The service's %s is a fixed command line that never reads %s, "+
		"so kubeadm's flags (Cluster API's kubeletExtraArgs) are lost.", setting, s.FlagsFile).
		Fixf(trace.FixWithLauncher)
}

// withVariables adds entries of the form NAME=VALUE to a service's own variables, whose names are in lower case.
func withVariables(t *target.Target, variables map[string]string, entries []string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, variables)
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			all[strings.ToLower(name)] = t.ExpandVariables(value, all)
		}
	}
	return all
}

// onAnotherMachine returns the variables with which another machine from the same image would start the service.
func onAnotherMachine(variables map[string]string) map[string]string {
	other := map[string]string{"computername": script.Computed}
	maps.Copy(other, variables)
	return other
}

// wordsOf splits a command line, and marks the words that would differ on another machine.
func wordsOf(at pos.Origin, line, elsewhere string) []flags.Word {
	words := flags.Words(at, quote.SplitWindows(line)...)
	for i, other := range quote.SplitWindows(elsewhere) {
		if i < len(words) && words[i].Text != other {
			words[i].Computed = true
		}
	}
	return words
}
