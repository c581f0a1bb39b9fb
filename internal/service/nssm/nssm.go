// Package nssm runs the launcher under nssm 2.24. It writes nssm's registry
// keys itself, because nssm's own commands lose quoting.
package nssm

import (
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/scm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Manager is the "nssm" service manager.
type Manager struct{ scm.Base }

func (Manager) Name() string { return scm.UnderNSSM }

func (Manager) Desire(t *target.Target, s spec.Spec, agent manager.Agent) (manager.Desired, error) {
	nssm := s.NSSMPath
	if nssm == "" {
		nssm = t.FindProgram("nssm", s.InstallPath)
	}
	if !t.Files.IsExecutable(nssm) {
		return manager.Desired{}, fmt.Errorf(
			"nssm is not at nssm_path, in %s or on PATH; install it first, or use service_manager = %s",
			s.InstallPath, scm.Direct)
	}
	items, err := scm.Install(t, s, agent, scm.Command{BinPath: quote.WindowsCommand(nssm), Helper: nssm})
	items = append(items,
		scm.Key{Path: scm.ParametersKey, Values: winsys.Values{
			"Application":   text(s.LauncherPath(t.Files.Style)),
			"AppParameters": text(quote.WindowsArgs(scm.LaunchArgs(t, s)...)),
			"AppDirectory":  text(workingFolder(t, s)),
			// After each run that is shorter than the throttle, nssm doubles its pause, up to minutes.
			"AppThrottle":     number(1),
			"AppRestartDelay": number(5000),
			// nssm's authors ask for this with 2.24 on Windows 10 1703 and later.
			"AppNoConsole": number(1),
		}},
		scm.Key{Path: scm.AppExitKey, Values: winsys.Values{"": {Type: winsys.String, Text: "Restart"}}},
	)
	return manager.Desired{Owned: items}, err
}

// workingFolder is always on the system drive. kubelet's default paths, such as
// /var/lib/kubelet, have no drive, so they follow the working folder's.
func workingFolder(t *target.Target, s spec.Spec) string {
	systemDrive := t.Files.Path("/")
	if t.Files.IsWithin(s.InstallPath, systemDrive) {
		return s.InstallPath
	}
	return systemDrive
}

func text(s string) winsys.Value   { return winsys.Value{Type: winsys.ExpandString, Text: s} }
func number(n uint64) winsys.Value { return winsys.Value{Type: winsys.DWord, Number: n} }
