package buildertests

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// kubelet refuses this label as soon as it has accepted the flags and the gates.
const (
	stopAtLabels    = "--node-labels=kubernetes.io/stop=here"
	stoppedAtLabels = "failed to validate kubelet flags"
	configHeader    = "kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\n"
)

// stopAtClientCA makes kubelet log its flags and read its configuration, and then exit.
var stopAtClientCA = []string{"--v=1", "--tls-cert-file=/no", "--tls-private-key-file=/no", "--client-ca-file=/no"}

func TestTablesMatchRealKubelets(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	for _, kubelet := range lab.Kubelets() {
		t.Run(kubelet.String()+"/flags", func(t *testing.T) { checkFlagTable(t, kubelet) })
		t.Run(kubelet.String()+"/fields", func(t *testing.T) { checkFieldTable(t, kubelet) })
		t.Run(kubelet.String()+"/gates", func(t *testing.T) { checkGateTable(t, kubelet) })
	}
}

func captures(pattern, output string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1) {
		found = append(found, match[1])
	}
	return found
}

func checkFlagTable(t *testing.T, kubelet lab.Kubelet) {
	examples := map[tables.Type]string{
		tables.Int32: "-1", tables.Int64: "5000000000", tables.Level: "1", tables.Duration: "1m",
		tables.Quantity: "1Mi", tables.String: "any text", tables.List: "a,b", tables.Pairs: "a=b",
		tables.IP: "::1", tables.OnePair: "a=b,c",
		tables.Thresholds: "a<b", tables.Labels: "a", tables.Gates: "AllAlpha=false", tables.Headers: "a:b",
		tables.Taints: "a:NoSchedule", tables.Reservations: "0:memory=1Gi", tables.Modules: "a=1",
	}
	var names, args []string
	for _, flag := range tables.Flags().In(int(kubelet)) {
		if flag.OS == "windows" {
			continue
		}
		names = append(names, flag.Name)
		if example, takesValue := examples[flag.Type]; takesValue {
			args = append(args, "--"+flag.Name, example)
		} else if flag.Name != "help" && flag.Name != "version" {
			args = append(args, "--"+flag.Name)
		}
	}
	assert.ElementsMatch(t, names, captures(`FLAG: --([\w-]+)=`, kubelet.Run(t, stopAtClientCA...).Stderr))
	assert.Contains(t, kubelet.Run(t, append(args, stopAtLabels)...).Stderr, stoppedAtLabels)
}

// checkFieldTable gives kubelet the fields of all releases. It must call unknown just those that its release lacks.
func checkFieldTable(t *testing.T, kubelet lab.Kubelet) {
	examples := map[tables.Type]string{
		tables.Bool: "false", tables.Int32: "1", tables.Int64: "5000000000", tables.Level: "1", tables.Float: "0.5",
		tables.Duration: "1m", tables.TimeSpan: "1", tables.Quantity: "1Mi", tables.String: "text", tables.List: "[]",
		tables.Pairs: "{}",
	}
	content := configHeader
	var absent []string
	for _, field := range tables.Fields().Rows {
		latest, _ := tables.Fields().Latest(field.Name)
		if field != latest || strings.ContainsAny(field.Name, "*[") {
			continue
		}
		steps := strings.Split(field.Name, ".")
		depth := len(steps) - 1
		content += fmt.Sprintf("%s%s: %s\n", strings.Repeat(" ", depth), steps[depth], examples[field.Type])
		_, exists := tables.Fields().Find(field.Name, int(kubelet))
		_, parentExists := tables.Fields().Find(strings.Join(steps[:depth], "."), int(kubelet))
		if !exists && (depth == 0 || parentExists) {
			absent = append(absent, field.Name)
		}
	}
	config := filepath.Join(lab.PublicDir(t), "config.yaml")
	lab.Put(t, config, content)
	output := kubelet.Run(t, append([]string{"--config=" + config}, stopAtClientCA...)...).Stderr
	require.NotContains(t, output, "failed to load kubelet config file")
	assert.ElementsMatch(t, absent, captures(`unknown field \\"([\w.]+)\\"`, output))
}

func checkGateTable(t *testing.T, kubelet lab.Kubelet) {
	setGates := func(settings ...string) string {
		return kubelet.Run(t, "--feature-gates="+strings.Join(settings, ","), stopAtLabels).Stderr
	}
	var allowed, forbidden, listed []string
	for _, gate := range tables.FeatureGates().In(int(kubelet)) {
		flipped := fmt.Sprintf("%s=%t", gate.Name, !gate.Default)
		if gate.Locked {
			forbidden = append(forbidden, flipped)
			allowed = append(allowed, fmt.Sprintf("%s=%t", gate.Name, gate.Default))
		} else {
			allowed = append(allowed, flipped)
		}
		if gate.Stage != tables.Settled {
			listed = append(listed, gate.Name)
		}
	}
	assert.Contains(t, setGates(allowed...), stoppedAtLabels)
	assert.ElementsMatch(t, listed, captures(`(\w+)=true\|false`, kubelet.Run(t, "--help").Stderr))

	// An old kubelet names only one fault in a run, so make test tries only a few gates.
	for _, setting := range forbidden[:size(2, len(forbidden))] {
		assert.Contains(t, setGates(setting), "feature is locked", setting)
	}
	var gone []string
	for _, name := range tables.FeatureGates().Names(int(kubelet) - 1) {
		if _, exists := tables.FeatureGates().Find(name, int(kubelet)); !exists {
			gone = append(gone, name)
		}
	}
	for _, name := range gone[:min(len(gone), size(2, len(gone)))] {
		assert.Contains(t, setGates(name+"=true"), "unrecognized feature gate: "+name)
	}
}
