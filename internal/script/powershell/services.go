package powershell

import (
	"context"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// startTypes has the names that sc, nssm and Set-Service use.
var startTypes = map[string]winsys.StartType{
	"auto": winsys.Automatic, "delayed-auto": winsys.Automatic, "demand": winsys.Manual, "disabled": winsys.Disabled,
	"service_auto_start": winsys.Automatic, "service_delayed_auto_start": winsys.Automatic,
	"service_demand_start": winsys.Manual, "service_disabled": winsys.Disabled,
	"automatic": winsys.Automatic, "manual": winsys.Manual,
}

var statusVerbs = map[string]string{"running": "start", "stopped": "stop"}

// leavesSettings reports whether a verb of sc or nssm changes nothing that decides a service's next start.
func leavesSettings(verb string) bool {
	return slices.Contains(strings.Fields(`start stop restart status query queryex qc get dump rotate description failure
		failureflag`), strings.ToLower(verb))
}

// mayChangeService notes a change that we do not work out.
func (r *reader) mayChangeService(name string) {
	name = strings.ToLower(name)
	if !isExact(name) || strings.Contains(name, "*") {
		name = ""
	}
	r.touch().MayChange(finding.Service(name))
	r.touch().MaySupply(finding.Service(name))
	r.cannotEvaluate("a change to a service")
}

// withPipedService turns Get-Service kubelet | Start-Service into Start-Service kubelet.
func (r *reader) withPipedService(c call) call {
	fetched := r.fetchedService
	r.fetchedService = nil
	first := slices.IndexFunc(c.arguments, func(a passed) bool { return a.name == "" })
	switch {
	case c.name == "get-service" && first >= 0:
		r.fetchedService = c.arguments[first].is
	case c.input != nil && strings.HasSuffix(c.name, "-service"):
		if fetched == nil {
			fetched = anyValue
		}
		c.arguments = slices.Concat([]passed{{is: fetched}}, c.arguments)
	}
	return c
}

// cutName takes the service's name out of a cmdlet's arguments, in which each other parameter has a value.
func cutName(argv []string) (name string, rest []string) {
	for i := 0; i < len(argv); i += 2 {
		if !strings.HasPrefix(argv[i], "-") {
			return argv[i], slices.Concat(argv[:i], argv[i+1:])
		}
		if strings.EqualFold(argv[i], "-Name") && i+1 < len(argv) {
			return argv[i+1], slices.Concat(argv[:i], argv[i+2:])
		}
	}
	return anyValue, argv
}

// configureService runs sc, Set-Service or New-Service.
func (r *reader) configureService(program string, argv []string) {
	if len(argv) < 2 || program == "sc" && leavesSettings(argv[0]) {
		return
	}
	name, settings := argv[1], argv[2:]
	if program != "sc" {
		name, settings = cutName(argv)
	}
	if program == "new-service" || program == "sc" && !strings.EqualFold(argv[0], "config") {
		r.mayChangeService(name)
		return
	}
	for len(settings) > 0 {
		// sc takes both "start= auto" and "start=auto".
		setting, text, _ := strings.Cut(settings[0], "=")
		if settings = settings[1:]; text == "" && len(settings) > 0 {
			text, settings = settings[0], settings[1:]
		}
		r.setService(name, strings.ToLower(strings.TrimPrefix(setting, "-")), text)
	}
}

// setService changes one setting of a service.
func (r *reader) setService(name, setting, text string) {
	stored, err := r.machine.Windows.Service(name)
	start, isStartType := startTypes[strings.ToLower(text)]
	isStart := setting == "start" || setting == "startuptype"
	switch {
	case setting == "status":
		r.touch().Control(statusVerbs[strings.ToLower(text)], strings.ToLower(name))
	case slices.Contains([]string{"displayname", "description", "erroraction"}, setting):
	case strings.HasPrefix(setting, "approtate"), setting == "appthrottle", setting == "apprestartdelay":
	case isStart && (r.isUnsure() || !isStartType) && isExact(name):
		if isStartType && start == winsys.Disabled && strings.EqualFold(name, target.Service) {
			r.touch().MayChange(finding.KubeletDisabled)
		}
		// This does not touch the command line, so it must not stand for a change to the whole service.
		r.touch().MayChange(finding.File(`HKLM\` + winsys.ServicesKey + `\` + strings.ToLower(name) + `\Start`))
	case stored == nil && err == nil && isExact(name):
	case stored == nil || r.isUnsure() || !isExact(text) || !isStart && setting != "binpath":
		r.mayChangeService(name)
	default:
		changed := *stored
		if isStart {
			changed.Start = start
		} else {
			changed.BinPath = text
		}
		if r.machine.Configure.SetService(context.Background(), name, &changed) != nil {
			r.mayChangeService(name)
		}
	}
}

func (r *reader) nssm(written string, argv []string) {
	path := r.findProgram(written)
	if script.IsComputed(path) && isExact(written) {
		// Images keep it beside kubelet, in a folder that cloudbase-init's own PATH may have.
		path = r.files.Path(r.machine.OS.InstallPath, "nssm.exe")
	}
	switch {
	case r.has(path) == script.No:
		r.touch().NotFound(r.files.Program(written))
		r.fail("there is no nssm")
	case len(argv) < 2 || leavesSettings(argv[0]):
	case !strings.EqualFold(argv[0], "set") || len(argv) < 4:
		r.mayChangeService(argv[1])
	default:
		r.setService(argv[1], strings.ToLower(argv[2]), argv[3])
	}
}

// editRegistry runs a command that changes a key. Only the keys of services matter.
func (r *reader) editRegistry(argv []string) {
	r.changes("changes the registry")
	if len(argv) > 0 && slices.Contains([]string{"import", "restore", "copy"}, strings.ToLower(argv[0])) {
		r.cannotRead("a file of registry settings")
	}
	for i, arg := range argv {
		key := strings.ReplaceAll(strings.ToLower(arg), "/", `\`)
		if _, below, isOfService := strings.Cut(key, `\services\`); isOfService {
			name, _, _ := strings.Cut(below, `\`)
			if name == target.Service || name == "containerd" || !isExact(name) {
				r.mayChangeService(name)
			}
		} else if i < 2 && isOpen(arg) {
			r.cannotRead("a registry key that we do not know")
		}
	}
}
