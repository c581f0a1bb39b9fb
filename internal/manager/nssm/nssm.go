// Package nssm runs the launcher under nssm 2.24. It writes nssm's registry
// keys itself, because nssm's own commands lose quoting.
package nssm

import (
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/scm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

// Manager is the "nssm" service manager.
type Manager struct{ scm.Base }

func (Manager) Name() string { return scm.UnderNSSM }

func (Manager) Desire(g *guest.Guest, s spec.Spec) (manager.Desired, error) {
	nssm := s.NSSMPath
	if nssm == "" {
		nssm = g.FindProgram("nssm", s.InstallPath)
	}
	if !g.Files.IsExecutable(nssm) {
		return manager.Desired{}, fmt.Errorf("nssm is not at nssm_path, in %s or on PATH; install it first, or use service_manager = %s", s.InstallPath, scm.Direct)
	}
	text := func(s string) winsys.Value { return winsys.Value{Type: winsys.ExpandString, Text: s} }
	number := func(n uint64) winsys.Value { return winsys.Value{Type: winsys.DWord, Number: n} }
	items, err := scm.Install(g, s, quote.WindowsCommand(nssm))
	items = append(items,
		scm.Key{Path: scm.ParametersKey, Values: winsys.Values{
			"Application":   text(s.LauncherPath(g.Files.Style)),
			"AppParameters": text(quote.WindowsArgs(scm.LaunchArgs(g, s)...)),
			"AppDirectory":  text(s.InstallPath),
			// A run shorter than the throttle doubles the pause each time, up to minutes.
			"AppThrottle":     number(1),
			"AppRestartDelay": number(5000),
			// nssm's authors ask for this with 2.24 on Windows 10 1703 and later.
			"AppNoConsole": number(1),
		}},
		scm.Key{Path: scm.AppExitKey, Values: winsys.Values{"": {Type: winsys.String, Text: "Restart"}}},
	)
	return manager.Desired{Owned: items}, err
}
