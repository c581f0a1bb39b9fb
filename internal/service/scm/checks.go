package scm

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/powershell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// maxCommandLine is the most characters that CreateProcess takes, beside their terminator.
const maxCommandLine = 32766

// dependsOn keeps a static check from passing a service that may not start. A live probe settles it.
// The reason completes "What kubelet gets depends on".
func dependsOn(d *trace.Definition, at pos.Origin, reason string) {
	if d.Reach != trace.Kubelet {
		return
	}
	d.Reach = trace.Wrapper
	d.Origin = at
	d.WhyUnknown = reason
}

// checkPrograms fails a start that goes through a file which Windows cannot run. kubelet itself has its own check.
func checkPrograms(t *target.Target, d *trace.Definition, first string) {
	for _, program := range append([]string{first}, d.Chain...) {
		if why := kubelet.WhyIncomplete(t, program); why != "" && !slices.Contains(d.Kubelets, t.Files.Path(program)) {
			d.Fail(finding.ServiceBroken.At(pos.Origin{File: program}, "The service cannot run this file, because %s.", why).
				Fixf("Download it again, and compare its checksum, or %s.", trace.Reinstall))
			return
		}
	}
}

// checkAnswer makes sure that exactly one process answers the SCM.
func checkAnswer(d *trace.Definition) {
	hasFlag := flags.Meaning(flags.Texts(d.Args)).Value("windows-service") == "true"
	switch {
	case d.Reach != trace.Kubelet:
	case d.Manager == UnderNSSM && hasFlag:
		const message = "nssm has answered the service control manager already, " +
			"so a kubelet with --windows-service exits at once."
		d.Fail(finding.SCMUnanswered.At(d.Origin, message).
			Fixf("Remove --windows-service, or use service_manager = windows_service."))
	case d.Manager == Direct && !hasFlag:
		const message = "kubelet is started without --windows-service, so nothing answers the service control " +
			"manager and every start fails with error 1053."
		d.Fail(finding.SCMUnanswered.At(d.Origin, message).Fixf("Pass --windows-service, or %s.", trace.Reinstall))
	}
}

func checkStartType(s spec.Spec, d *trace.Definition, service *winsys.Service) {
	const fix = "Run Set-Service kubelet -StartupType Automatic."
	at := registryValue(ServiceKey, "Start")
	switch {
	case service.Start == winsys.Disabled:
		d.Fail(finding.ServiceDisabled.At(at, "The service is Disabled, so nothing can start it.").Fixf(fix))
	case service.Start == winsys.Manual && s.StartAtBoot:
		d.Note(finding.ServiceDisabled.
			At(at, "The service starts manually, so kubelet stays down after a reboot.").
			Possible().Fixf(fix))
	}
}

func checkCommandLength(d *trace.Definition) {
	length := windowsLength(quote.WindowsArgs(append([]string{d.Program}, flags.Texts(d.Args)...)...))
	if d.Reach == trace.Kubelet && length > maxCommandLine {
		d.Fail(finding.ServiceBroken.
			At(d.Origin, "kubelet's command line has %d characters, and Windows starts none of over %d.",
				length, maxCommandLine).
			Fixf("Move settings from flags into kubelet's configuration file."))
	}
}

// windowsLength counts characters as Windows does, in UTF-16 units.
func windowsLength(text string) int { return len(utf16.Encode([]rune(text))) }

func checkDependencies(t *target.Target, d *trace.Definition, service *winsys.Service) {
	at := registryValue(ServiceKey, "DependOnService")
	for _, name := range service.Dependencies {
		dependency, err := t.Windows.Service(name)
		isGroup := strings.HasPrefix(name, "+")
		switch {
		case err != nil || isGroup:
		case dependency == nil:
			// This is only a warning, because a later step of the build may install it.
			d.Note(finding.RuntimeMissing.
				At(at, "The service depends on %s, and Windows will not start it until that is installed.", name).
				Possible().Fixf("Install the container runtime, or set runtime_service to its name or to none."))
		case dependency.Start == winsys.Disabled:
			dependsOn(d, at, "whether the disabled service "+name+" is enabled before the start")
		}
	}
}

// checkAccount leaves any account but SYSTEM to a live probe. The registry does not show whether
// its password is right, or whether it may log on and read kubelet's files.
func checkAccount(d *trace.Definition, account string) {
	if !slices.ContainsFunc([]string{"", "LocalSystem", `.\LocalSystem`, `NT AUTHORITY\SYSTEM`}, equalFold(account)) {
		dependsOn(d, registryValue(ServiceKey, "ObjectName"), "whether the account "+account+" can start the service")
	}
}

func checkRecovery(t *target.Target, d *trace.Definition) error {
	recovery, err := t.Windows.Recovery(target.Service)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err == nil && !recovery.RestartsForever() {
		d.Note(finding.NoRestartPolicy.
			At(registryValue(ServiceKey, "FailureActions"),
				"Windows does not keep restarting kubelet when it fails.").
			Fixf("Run sc.exe failure kubelet reset= 86400 actions= restart/10000."))
	}
	return err
}

// checkRestartScript warns if the script with which some templates restart kubelet also defines its service anew.
func checkRestartScript(t *target.Target, s spec.Spec, d *trace.Definition, service *winsys.Service) {
	path := restartScriptPath(t, s)
	if !t.Files.Exists(path) {
		return
	}
	m := script.NewMachine(t.Overlay())
	powershell.Follow(m, powershell.Service{Program: "powershell", Arguments: quote.WindowsArgs("-File", path)})
	at := pos.Origin{File: path}
	after, _ := m.Windows.Service(target.Service)
	recreates := after != nil && after.BinPath != service.BinPath
	for _, unknown := range m.Unknowns {
		if !recreates && slices.Contains(unknown.Changes, finding.KubeletService) {
			at, recreates = unknown.At, true
		}
	}
	if recreates {
		d.Note(finding.RestartScript.
			At(at, "This script recreates the service with a fixed command line, which undoes any wiring.").
			Fixf("Make it run Restart-Service kubelet and nothing else, or %s.", trace.Reinstall))
	}
}
