package scm

import (
	"os"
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
	parameters, err := g.Windows.Values(ParametersKey)
	if err != nil {
		return d, err
	}
	if isNSSM(g, program) && g.Files.Exists(program) {
		d.Manager, d.Origin = UnderNSSM, registryValue(ParametersKey, "AppParameters")
		program, args = strings.Trim(expand(g, parameters["Application"].Text), `"`), quote.SplitWindows(expand(g, parameters["AppParameters"].Text))
		for _, variable := range slices.Concat(parameters["AppEnvironment"].List, parameters["AppEnvironmentExtra"].List) {
			if name, _, _ := strings.Cut(variable, "="); name != "" {
				d.Variables = append(d.Variables, name)
			}
		}
		d.Logs = slices.DeleteFunc([]string{expand(g, parameters["AppStdout"].Text), expand(g, parameters["AppStderr"].Text)}, func(log string) bool { return log == "" })
	}
	if err := d.Follow(g, s, program, flags.Words(d.Origin, args...)); err != nil {
		return d, err
	}
	scripts := manager.ReadScripts(g, append(args, program)...)
	if !d.Launcher {
		d.Cause = blame(g, s, d, scripts)
	}
	checkAnswer(g, &d, append(scripts, manager.Script{Origin: d.Origin, Text: strings.Join(args, " ")}))
	checkSurroundings(g, s, &d)
	err = checkPolicy(g, s, &d, service)
	return d, err
}

func isNSSM(g *guest.Guest, program string) bool {
	return strings.HasPrefix(g.Files.Program(program), "nssm")
}

func blame(g *guest.Guest, s spec.Spec, d manager.Definition, scripts manager.Scripts) report.Finding {
	const fix = "To repair it in place with a launcher that reads the file at each start, %s."
	if at, found := scripts.Mention(g.Files.Base(s.FlagsFile)); found {
		return report.FlagsLost.Errorf(at, "The script names %s, but its flags do not come through to kubelet.", s.FlagsFile).Fixf(fix, manager.Reinstall)
	}
	if len(scripts) > 0 {
		return report.FlagsLost.Errorf(scripts[0].Origin, "The script starts kubelet without reading %s.", s.FlagsFile).Fixf(fix, manager.Reinstall)
	}
	where := "binPath"
	if d.Manager == UnderNSSM {
		where = "AppParameters"
	}
	return report.FlagsLost.Errorf(d.Origin, "The service's %s is a fixed command line that never reads %s, so kubeadm's flags "+
		"(Cluster API's kubeletExtraArgs) are lost.", where, s.FlagsFile).Fixf(fix, manager.Reinstall)
}

// splitBinPath finds the program as CreateProcess does: an unquoted path may hold spaces.
func splitBinPath(g *guest.Guest, binPath string) (program string, args []string) {
	binPath = strings.TrimSpace(binPath)
	if quoted, ok := strings.CutPrefix(binPath, `"`); ok {
		program, rest, _ := strings.Cut(quoted, `"`)
		return program, quote.SplitWindows(rest)
	}
	for end, c := range binPath + " " {
		if c == ' ' && (g.Files.IsExecutable(binPath[:end]) || g.Files.IsExecutable(binPath[:end]+".exe")) {
			return binPath[:end], quote.SplitWindows(binPath[end:])
		}
	}
	program, rest, _ := strings.Cut(binPath, " ")
	return program, quote.SplitWindows(rest)
}

// expand replaces %NAME% as Windows does for a service, leaving unknown names alone.
func expand(g *guest.Guest, s string) string {
	before, rest, _ := strings.Cut(s, "%")
	name, after, closed := strings.Cut(rest, "%")
	if !closed {
		return s
	}
	value, known := os.LookupEnv(name)
	if values, spelling, _ := machineVariable(g, name); !known && values[spelling].Text != "" {
		value, known = values[spelling].Text, true
	}
	if !known {
		return before + "%" + name + expand(g, "%"+after)
	}
	return before + value + expand(g, after)
}
