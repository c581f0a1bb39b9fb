package join

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
)

// cloudTaint is what kubelet adds for an external cloud provider to remove.
const cloudTaint = "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"

// node says what the machine of a join registers as.
func (m *machine) node() judge.Node {
	node := judge.Node{Labels: map[string]string{}}
	for _, word := range m.start.Command.Args {
		node.Argv = append(node.Argv, m.AsWritten(word.Text))
	}
	for _, flag := range m.start.Command.Flags() {
		// What is no flag may be any part of a file, and the template's files are never quoted.
		word := m.start.Command.Args[flag.Index]
		if _, isTemplates := m.FileAt(word.File); isTemplates && flag.Name == "" && word.Text != "" && !word.Computed {
			node.Argv[flag.Index] = secret.Hidden
		}
	}
	settings := m.start.Command.Settings()
	for key, value := range settings["node-labels"] {
		node.Labels[m.AsWritten(key)] = m.AsWritten(value)
	}
	maps.Copy(node.Labels, m.APILabels)
	taints := kubeletsTaints(m)
	if settings.Value("cloud-provider") == "external" {
		taints = append(taints, cloudTaint)
	}
	for _, taint := range slices.Concat(taints, m.APITaints) {
		taint = m.AsWritten(strings.Replace(taint, "=:", ":", 1))
		if taint != "" && !slices.Contains(node.Taints, taint) {
			node.Taints = append(node.Taints, taint)
		}
	}
	node.ProviderID = m.AsWritten(m.start.Config.Effective.Text("providerID"))
	return node
}

// kubeletsTaints reads the flag itself, because a value with a placeholder does not reach the configuration.
func kubeletsTaints(m *machine) []string {
	if settings := m.start.Command.Settings(); settings.Has("register-with-taints") {
		return strings.Split(settings.Value("register-with-taints"), ",")
	}
	var taints []string
	for _, item := range m.start.Config.Effective.Items("registerWithTaints") {
		fields, _ := item.(map[string]any)
		value, _ := fields["value"].(string)
		taints = append(taints, fmt.Sprintf("%v=%s:%v", fields["key"], value, fields["effect"]))
	}
	return taints
}
