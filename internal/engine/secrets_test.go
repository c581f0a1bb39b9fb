package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestAnImagesCredentialsReachNoReport(t *testing.T) {
	g := linuxImage(t, testkit.Tree{
		unitFile:          wiredUnit,
		target.ConfigFile: configHeader + "staticPodURL: https://user:hunter2@pods/list\n",
		extraFile: "KUBELET_EXTRA_ARGS=--manifest-url=https://pods/?token=hunter2 " +
			"--manifest-url-header=Authorization: Bearer hunter2 --provider-id=aws:///zone/i-1\n",
	})
	result := g.verify(nil)
	assert.Contains(t, result.Argv, "--provider-id=aws:///zone/i-1")
	assert.Contains(t, result.Argv, "--manifest-url=https://pods/?(hidden)")
	for _, format := range report.Formats {
		assert.NotContains(t, string(result.Render(format, false)), "hunter2", format)
	}
}
