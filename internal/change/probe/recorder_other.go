//go:build !linux && !windows

package probe

import (
	"errors"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Other systems only work on images in a folder, so no probe ever runs on them.

const unbriefedStay = 0

func workDir(t *target.Target) string { return t.StateDir }

func standIn(*target.Target, brief, []string) error { return errors.ErrUnsupported }

func (r recorders) recordedArgs() []string { return nil }

func (r recorders) release() error { return nil }

func unmount(string) error { return errors.ErrUnsupported }
