package kubeletconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatAPatchExplains(t *testing.T) {
	node := flatten(t, "maxPods: 60\nsyncFrequency: 1m30s\nclusterDNS: [a, b]\nevictionHard: {memory.available: 1Gi}")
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
		assert.Equal(t, c.want, ParsePatch("patch", []byte(c.patch)).Explains(node, c.field), name)
	}
}
