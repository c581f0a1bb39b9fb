//go:build !linux && !windows

package probe

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
)

// Other systems are never booted guests. They only build, and work on image trees.

func workDir(g *guest.Guest) string { return g.StateDir }

func placeRecorder(*guest.Guest, string, []byte) []plan.Item { return nil }

func mountPoint(*guest.Guest, string) string { return "" }

func linger([]string, func()) error { return nil }
