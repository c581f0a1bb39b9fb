// Package winservice makes the launcher a Windows service's binPath. kubelet
// itself answers the service control manager, which graceful node shutdown needs.
package winservice

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/scm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Manager is the "windows_service" service manager.
type Manager struct{ scm.Base }

func (Manager) Name() string { return scm.Direct }

func (Manager) Desire(t *target.Target, s spec.Spec, agent manager.Agent) (manager.Desired, error) {
	items, err := scm.Install(t, s, agent, scm.Command{
		BinPath:     quote.WindowsCommand(s.LauncherPath(t.Files.Style), scm.LaunchArgs(t, s)...),
		KubeletArgs: []string{"--windows-service"},
	})
	// These keys are left from nssm if we take over from it. The subkey must be deleted first.
	items = append(items, scm.Key{Path: scm.AppExitKey}, scm.Key{Path: scm.ParametersKey})
	return manager.Desired{Owned: items}, err
}
