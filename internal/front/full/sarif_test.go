package full

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
)

func TestSARIFPlacesPipedTemplatesInTheFilesThatTheyCameFrom(t *testing.T) {
	const (
		start = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nmetadata:\n  name: a\n"
		spec  = "spec:\n  joinConfiguration:\n    nodeRegistration:\n      kubeletExtraArgs:\n        network-plugin: "
		other = "---\n# Source: nodes/templates/other.yaml\napiVersion: v1\nkind: ConfigMap\n---\n"
	)
	files := testkit.Tree{
		"charts/renamed/templates/pool.yaml": "{{- if .Values.on }}\n" + start + spec + "{{ .Values.plugin }}\n",
		"deploy/base/pool.yaml":              start + spec + "cni\n",
	}
	maps.Copy(files, soundImage)
	inFolder(t, files)
	origin := "  annotations:\n    config.kubernetes.io/origin: |\n      path: ../base/pool.yaml\n"
	location := regexp.MustCompile(`(?s)"uri": "(.*?)".*?"startLine": (\d+)`)
	for want, piped := range map[string]string{
		"charts/renamed/templates/pool.yaml:10": other + "# Source: nodes/templates/pool.yaml\n" + start + spec + "cni\n",
		"deploy/base/pool.yaml:9":               start + origin + spec + "cni\n" + other,
		"far/templates/x.yaml:1":                "# Source: far/templates/x.yaml\n" + start + spec + "cni\n",
		"stdin:14":                              other + start + spec + "cni\n" + other,
	} {
		var printed strings.Builder
		Run(strings.Fields("verify --root=image --kubeadm-config=- --format=sarif"),
			cli.Streams{In: strings.NewReader(piped), Out: &printed, Err: &printed})
		first := location.FindStringSubmatch(printed.String())
		assert.Equal(t, want, strings.Join(first[1:], ":"))
	}
}
