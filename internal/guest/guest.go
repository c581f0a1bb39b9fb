// Package guest gives the names of package target to code that has yet to move there.
package guest

import (
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Guest is read-only. Item.Apply and Manager.Control take a *target.Writable.
type Guest = target.Target

const (
	Service             = target.Service
	FlagsFile           = target.FlagsFile
	ConfigFile          = target.ConfigFile
	Kubeconfig          = target.Kubeconfig
	BootstrapKubeconfig = target.BootstrapKubeconfig
	CACertificate       = target.CACertificate
	ProbeMark           = target.ProbeMark
)

var JoinFiles = target.JoinFiles

// OwnProgram returns the running program's file.
func OwnProgram() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
