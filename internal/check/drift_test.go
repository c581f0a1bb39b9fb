package check

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestDriftIsExplainedOrReported(t *testing.T) {
	const cluster = "kind: ConfigMap\ndata:\n  kubelet: |\n    kind: KubeletConfiguration\n" +
		"    maxPods: 50\n    nodeStatusReportFrequency: 0s\n    logging: {verbosity: 2}\n"
	const ours = "/d/" + kubeletconfig.DropInName
	const withDropIns = "--config-dir=/d"
	for _, c := range []struct {
		machineCase
		expected, patch, ignored string
		// explained maps each field that differs to its explanation.
		explained map[string]string
	}{
		{machineCase: machineCase{name: "the cluster's own file", config: "maxPods: 50"}, expected: cluster},
		{machineCase: machineCase{name: "an edit by hand", config: "maxPods: 60",
			want: failsAt(report.ConfigDrift, atConfig)},
			expected: cluster, explained: map[string]string{"maxPods": ""}},
		{machineCase: machineCase{name: "a flag", config: "maxPods: 50", args: "--max-pods=60",
			want: failsAt(report.ConfigShadowed, atArgs)},
			expected: cluster, explained: map[string]string{"maxPods": ""}},
		{machineCase: machineCase{name: "our drop-in", config: "maxPods: 50", args: withDropIns,
			files: testkit.Tree{ours: dropInHeader + "maxPods: 60"}},
			expected: cluster, explained: map[string]string{"maxPods": "kubelet_config sets it"}},
		{machineCase: machineCase{name: "our drop-in against a field that the user states", args: withDropIns,
			files: testkit.Tree{ours: dropInHeader + "maxPods: 60"}, want: failsAt(report.ConfigDrift, ours+":3")},
			expected: "{maxPods: 50, logging: {verbosity: 2}}", explained: map[string]string{"maxPods": ""}},
		{machineCase: machineCase{name: "another's drop-in", config: "maxPods: 50", args: withDropIns,
			files: testkit.Tree{"/d/a.conf": dropInHeader + "maxPods: 60"},
			want:  failsAt(report.ConfigDrift, "/d/a.conf:3")},
			expected: cluster, explained: map[string]string{"maxPods": ""}},
		{machineCase: machineCase{name: "kubeadm's patch", config: "maxPods: 60"}, patch: "maxPods: 60",
			expected: cluster, explained: map[string]string{"maxPods": "kubeadm's patch /p.yaml sets it"}},
		{machineCase: machineCase{name: "a patch with another value", config: "maxPods: 60",
			want: failsAt(report.ConfigDrift, atConfig)}, patch: "maxPods: 70",
			expected: cluster, explained: map[string]string{"maxPods": ""}},
		{machineCase: machineCase{name: "a default that follows a patched field",
			config: "maxPods: 50\nnodeStatusUpdateFrequency: 4s"}, patch: "nodeStatusUpdateFrequency: 4s",
			expected: cluster, explained: map[string]string{
				"nodeStatusUpdateFrequency": "kubeadm's patch /p.yaml sets it",
				"nodeStatusReportFrequency": "its default follows another field",
			}},
		{machineCase: machineCase{name: "an ignored field", config: "maxPods: 60"}, ignored: "config-drift:maxPods",
			expected: cluster, explained: map[string]string{"maxPods": "ignore_findings names it"}},
		{machineCase: machineCase{name: "an ignored field with a shorter name", config: "maxPods: 60",
			want: failsAt(report.ConfigDrift, atConfig)}, ignored: "config-drift:max",
			expected: cluster, explained: map[string]string{"maxPods": ""}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.joined = true
			c.config += apiVersionLine
			s := c.snapshot(t)
			var err error
			s.Options.ExpectedConfig.Document, err = kubeletconfig.Parse([]byte(c.expected))
			require.NoError(t, err)
			s.Options.IgnoreFindings = []string{c.ignored}
			documents, err := yamltree.Parse(c.patch, yamltree.InFile("/p.yaml"))
			require.NoError(t, err)
			s.Config.Patches = []patch.File{{Path: "/p.yaml", Type: patch.Merge, Documents: documents}}

			assert.Equal(t, c.want, machineSummary(configDrift(s)))
			rows := Drift(s)
			assert.Len(t, rows, len(c.explained), "%v", rows)
			for _, row := range rows {
				assert.Contains(t, c.explained, row.Field)
				assert.Equal(t, c.explained[row.Field], row.Explanation, row.Field)
			}
		})
	}
}
