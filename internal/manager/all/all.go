// Package all registers every service manager. Import it for that effect.
package all

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/nssm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/openrc"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/winservice"
)

func init() {
	// systemd comes before OpenRC because that is kubeadm's own preference.
	manager.Register(systemd.Manager{}, openrc.Manager{}, winservice.Manager{}, nssm.Manager{})
}
