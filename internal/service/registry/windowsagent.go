//go:build agent && windows

package registry

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"

// The agent for Windows only ever meets Windows, and every byte of it crosses WinRM.
var linuxManagers []manager.Manager
