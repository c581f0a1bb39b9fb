package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestQuotesInAnExtraArgument(t *testing.T) {
	runJoinCases(t, []joinCase{
		{name: "around a placeholder", spec: extraArgsOf(`provider-id: "cloud:///'{{ id }}'"`)},
		{name: "after two slashes", spec: extraArgsOf(`provider-id: "proxmox://'{{ ds.meta_data.instance_id }}'"`)},
		{name: "a backslash", spec: extraArgsOf(`provider-id: 'a\b'`), want: warnsAt(report.FlagsFileMangled, line5)},
	})
}
