package scm

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

// checkAnswer makes sure that exactly one process answers the SCM.
func checkAnswer(g *guest.Guest, d *manager.Definition, scripts manager.Scripts) {
	kubeletAnswers := flags.Meaning(flags.Texts(d.Args)).Value("windows-service") == "true"
	_, mentioned := scripts.Mention("windows-service")
	isInterpreter := slices.Contains([]string{"powershell", "pwsh", "cmd"}, g.Files.Program(d.Program))
	switch {
	case d.Manager == UnderNSSM && d.Reach == manager.Kubelet && kubeletAnswers:
		d.Fail(report.SCMUnanswered.Errorf(d.Origin, "nssm has answered the service control manager already, so a kubelet with --windows-service exits at once.").
			Fixf("Remove --windows-service, or use service_manager = windows_service."))
	case d.Manager == Direct && (d.Reach == manager.Kubelet && !kubeletAnswers || d.Reach == manager.Wrapper && isInterpreter && !mentioned && len(scripts) > 1):
		d.Fail(report.SCMUnanswered.Errorf(d.Origin, "kubelet is started without --windows-service, so nothing answers the service control manager "+
			"and every start fails with error 1053.").Fixf("Pass --windows-service, or %s.", manager.Reinstall))
	}
}

func checkPolicy(g *guest.Guest, s spec.Spec, d *manager.Definition, service *winsys.Service) error {
	if at := registryValue(ServiceKey, "Start"); service.Start == winsys.Disabled {
		d.Fail(report.ServiceDisabled.Errorf(at, "The service is Disabled, so nothing can start it.").Fixf("Run Set-Service kubelet -StartupType Automatic."))
	} else if service.Start == winsys.Manual && s.StartAtBoot {
		d.Note(report.ServiceDisabled.Warnf(at, "The service starts manually, so kubelet stays down after a reboot.").Fixf("Run Set-Service kubelet -StartupType Automatic."))
	}
	for _, name := range service.Dependencies {
		// A warning, because a later step of the build may install it. A live probe settles it.
		if dependency, err := g.Windows.Service(name); err == nil && dependency == nil && !strings.HasPrefix(name, "+") {
			d.Note(report.RuntimeMissing.Warnf(registryValue(ServiceKey, "DependOnService"), "The service depends on %s, and Windows will not start it until that is installed.", name).
				Fixf("Install the container runtime, or set runtime_service to its name or to none."))
		}
	}
	if d.Manager == UnderNSSM {
		onExit, err := g.Windows.Values(AppExitKey)
		if action := onExit[""].Text; action != "" && !strings.EqualFold(action, "Restart") {
			d.Note(report.NoRestartPolicy.Warnf(flags.Origin{File: `HKLM\` + AppExitKey}, "nssm does not restart kubelet when it exits.").
				Fixf("Run nssm set kubelet AppExit Default Restart."))
		}
		return err
	}
	recovery, err := g.Windows.Recovery(guest.Service)
	if err == nil && !recovery.RestartsForever() {
		d.Note(report.NoRestartPolicy.Warnf(registryValue(ServiceKey, "FailureActions"), "Windows does not keep restarting kubelet when it fails.").
			Fixf("Run sc.exe failure kubelet reset= 86400 actions= restart/10000."))
	}
	return ignoreUnsupported(err)
}

func checkSurroundings(g *guest.Guest, s spec.Spec, d *manager.Definition) {
	script := manager.ReadScripts(g, g.Files.Path(s.InstallPath, restartScriptName))
	for _, needle := range []string{"New-Service", "sc.exe create", "sc create", "binPath", "nssm install", "nssm.exe install"} {
		if at, found := script.Mention(needle); found {
			d.Note(report.RestartScript.Warnf(at, "This script recreates the service with a fixed command line, which undoes any wiring.").
				Fixf("Make it run Restart-Service kubelet and nothing else, or %s.", manager.Reinstall))
			break
		}
	}
	for _, path := range []string{g.Files.Dir(s.FlagsFile), s.FlagsFile} {
		acl, err := g.Windows.ACL(path)
		if writers := acl.Writers(); err == nil && len(writers) > 0 {
			d.Note(report.FlagsFileWritable.Warnf(flags.Origin{File: path}, "%s can write here without being an administrator, and so can steer a SYSTEM process.",
				strings.Join(writers, ", ")).Fixf("Take that right away with icacls, or %s.", manager.Reinstall))
		}
	}
}

func ignoreUnsupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
