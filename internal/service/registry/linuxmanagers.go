//go:build !(agent && windows)

package registry

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/openrc"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd"
)

// systemd comes before OpenRC, as it does for kubeadm.
var linuxManagers = []manager.Manager{systemd.Manager{}, openrc.Manager{}}
