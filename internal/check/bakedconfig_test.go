package check

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestBakedConfig(t *testing.T) {
	const ours = "/d/" + kubeletconfig.DropInName
	for _, c := range []struct {
		baked string
		machineCase
	}{
		{"maxPods: 50", machineCase{name: "a field that takes effect"}},
		{"maxPods: 50", machineCase{name: "a flag that agrees", args: "--max-pods=50"}},
		{"maxPods: 50", machineCase{name: "a flag that shadows it", args: "--max-pods=60",
			want: warnsAt(report.ConfigShadowed, atArgs), says: "the flag --max-pods=60 makes it 60"}},
		{"maxPods: 50", machineCase{name: "a later drop-in", files: testkit.Tree{"/d/z.conf": dropInHeader + "maxPods: 7"},
			want: warnsAt(report.ConfigShadowed, "/d/z.conf:3"), says: "this file makes it 7"}},
		{"maxPod: 50", machineCase{name: "a misspelt field", want: warnsAt(report.ConfigUnknownField, ours+":3")}},
		{"providerID: a", machineCase{name: "one node's value", want: warnsAt(report.ConfigNodeSpecific, ours+":3")}},
	} {
		if c.files == nil {
			c.files = testkit.Tree{}
		}
		c.files[ours] = dropInHeader + c.baked
		c.args += " --config-dir=/d"
		withOption := func(s *start.Snapshot) []report.Finding {
			var err error
			s.Options.KubeletConfig.Document, err = kubeletconfig.ParseDropIn([]byte(c.baked))
			require.NoError(t, err)
			return bakedConfig(s)
		}
		runMachineCases(t, withOption, []machineCase{c.machineCase})
	}
}
