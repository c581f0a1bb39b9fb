//go:build !linux && !windows

package probe

import (
	"errors"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Other systems only work on images in a folder, so no probe ever runs on them.

const unbriefedStay = 0

func workDir(t *target.Target) string { return t.StateDir }

func standIn(*target.Target, brief, []string) error { return errors.ErrUnsupported }

func (p *probe) recordedArgs() []string { return nil }

func (p *probe) releaseRecorders() error { return nil }

func placeRecorder(*target.Target, string, []byte) []plan.Item { return nil }

func mountTable(*target.Target) []mountEntry { return nil }

func unmount(string) error { return errors.ErrUnsupported }
