package kubeletconfig

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
)

func TestWhatAPatchExplains(t *testing.T) {
	node := flatten(t, "maxPods: 60\nsyncFrequency: 1m30s\nclusterDNS: [a, b]\nevictionHard: {memory.available: 1Gi}")
	cluster, err := Parse([]byte("maxPods: 50\npodsPerCore: 3\nclusterDNS: [a]\nkubeReserved: {cpu: 1}"))
	require.NoError(t, err)
	for name, c := range map[string]struct {
		patch, field string
		want         bool
	}{
		"a merge patch":      {"maxPods: 60", "maxPods", true},
		"in JSON":            {`{"maxPods": 60}`, "maxPods", true},
		"a second document":  {"podsPerCore: 1\n---\nmaxPods: 60", "maxPods", true},
		"another spelling":   {"syncFrequency: 90s", "syncFrequency", true},
		"a map's key":        {"evictionHard: {memory.available: 1Gi}", "evictionHard.memory.available", true},
		"a list":             {"clusterDNS: [a, b]", "clusterDNS", true},
		"a removal":          {"kubeReserved: null", "kubeReserved.cpu", true},
		"a JSON patch":       {`[{"op": "replace", "path": "/maxPods", "value": 60}]`, "maxPods", true},
		"an added item":      {`[{"op": "add", "path": "/clusterDNS/-", "value": "b"}]`, "clusterDNS", true},
		"a JSON removal":     {`[{"op": "remove", "path": "/podsPerCore"}]`, "podsPerCore", true},
		"another value":      {"maxPods: 70", "maxPods", false},
		"another field":      {"podsPerCore: 60", "maxPods", false},
		"a value came back":  {"maxPods: null", "maxPods", false},
		"a test sets none":   {`[{"op": "test", "path": "/maxPods", "value": 60}]`, "maxPods", false},
		"an empty file":      {"", "maxPods", false},
		"a file that is bad": {"maxPods: [", "maxPods", false},
	} {
		file := patch.File{Path: "file", Type: patch.Strategic}
		if strings.HasPrefix(c.patch, "[") {
			file.Type = patch.JSON
		}
		file.Documents, _ = yamltree.Parse(c.patch, yamltree.InFile(""))
		assert.Equal(t, c.want, cluster.PatchBehind(node, c.field, []patch.File{file}) == "file", name)
	}
}
