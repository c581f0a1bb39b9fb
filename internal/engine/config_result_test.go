package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestTheResultHasTheFieldsThatSomebodyChose(t *testing.T) {
	for _, c := range []struct {
		name, fields string
		want         map[string]string
	}{
		{"a list and a map", "clusterDNS: [10.0.0.1, 10.0.0.2]\nkubeReserved: {cpu: 1m}",
			map[string]string{"clusterDNS": "10.0.0.1,10.0.0.2", "kubeReserved.cpu": "1m"}},
		{"defaults, however they are spelt", "maxPods: 110\nsyncFrequency: 60s\nfileCheckFrequency: 0s", map[string]string{}},
		{"a field that a flag shadows", "podsPerCore: 3", map[string]string{"podsPerCore": "3"}},
		{"a secret", "staticPodURLHeader: {Token: [hunter2]}", map[string]string{"staticPodURLHeader.Token": "(hidden)"}},
		{"a file that cannot be read", "[", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			i := linuxImage(t, testkit.Tree{
				unitFile:          wiredUnit,
				extraFile:         "KUBELET_EXTRA_ARGS=--pods-per-core=9",
				target.ConfigFile: configHeader + c.fields + "\n",
			})
			assert.Equal(t, c.want, i.verify(options{"verify_method": "passive"}).Config)
		})
	}
}
