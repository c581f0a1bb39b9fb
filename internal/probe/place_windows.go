package probe

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

func workDir(g *guest.Guest) string { return g.Files.Path(g.StateDir, "probe") }

func placeRecorder(_ *guest.Guest, kubelet string, recorder []byte) []plan.Item {
	return []plan.Item{swap{Path: kubelet, content: recorder, mode: 0o755}}
}

func mountPoint(*guest.Guest, string) string { return "" }

// linger answers the service control manager exactly when kubelet would.
func linger(args []string, untilReleased func()) error {
	if flags.Meaning(args).Value("windows-service") == "true" {
		return winsys.Serve(guest.Service, func() {})
	}
	untilReleased()
	return nil
}
