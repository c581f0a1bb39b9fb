package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// cloudTaint is what kubelet adds for an external cloud provider to remove.
const cloudTaint = "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"

func emptyNode() report.Node {
	return report.Node{Argv: []string{}, Labels: map[string]string{}, Taints: []string{}}
}

// nodeOf says what the machine of a join registers as.
func nodeOf(s *start.Snapshot) report.Node {
	node := emptyNode()
	if !s.Command.Known {
		return node
	}
	for _, word := range s.Command.Args {
		node.Argv = append(node.Argv, shown(s, word.Text))
	}
	settings := s.Command.Settings()
	for key, value := range settings["node-labels"] {
		node.Labels[shown(s, key)] = shown(s, value)
	}
	maps.Copy(node.Labels, s.Join.APILabels)
	taints := kubeletsTaints(s)
	if settings.Value("cloud-provider") == "external" {
		taints = append(taints, cloudTaint)
	}
	for _, taint := range slices.Concat(taints, s.Join.APITaints) {
		taint = shown(s, strings.Replace(taint, "=:", ":", 1))
		if taint != "" && !slices.Contains(node.Taints, taint) {
			node.Taints = append(node.Taints, taint)
		}
	}
	node.ProviderID = shown(s, s.Config.Effective.Text("providerID"))
	return node
}

// kubeletsTaints reads the flag itself, because a value with a placeholder does not reach the configuration.
func kubeletsTaints(s *start.Snapshot) []string {
	if settings := s.Command.Settings(); settings.Has("register-with-taints") {
		return strings.Split(settings.Value("register-with-taints"), ",")
	}
	var taints []string
	for _, item := range s.Config.Effective.Items("registerWithTaints") {
		fields, _ := item.(map[string]any)
		value, _ := fields["value"].(string)
		taints = append(taints, fmt.Sprintf("%v=%s:%v", fields["key"], value, fields["effect"]))
	}
	return taints
}
