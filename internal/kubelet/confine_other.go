//go:build !linux

package kubelet

import (
	"errors"
	"os"
	"os/exec"
)

func scratchParent() string { return os.TempDir() }

// runConfined refuses, because kubelet's early stop has only been proved on Linux.
func runConfined(string, func() *exec.Cmd) ([]byte, error) { return nil, errors.ErrUnsupported }
