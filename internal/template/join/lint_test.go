package join

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// A new check may ask for something that the sound image lacks. Lint would then list that for every template.
func TestTheImageThatLintSupposesHasNoFault(t *testing.T) {
	const plain = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nmetadata: {name: a}\nspec: {}\n"
	templates, err := Read([]manifest.Source{{Name: "a.yaml", Content: []byte(plain)}}, nil)
	require.NoError(t, err)
	for _, system := range []target.OS{target.Linux, target.Windows} {
		for _, release := range []kubelet.Version{"", "v1.29.0", "v1.34.0", "v1.37.0"} {
			image, err := soundStart(t.Context(), imageKind{os: system, release: release})
			require.NoError(t, err)
			judged, err := templates.Judge(t.Context(), image, judge.Start(image))
			require.NoError(t, err)
			assert.Equal(t, judge.Wired, judged.Verdict)
			assert.Equal(t, judge.Wired, judged.Joins[0].Verdict)
			for _, f := range append(judged.Findings, judged.Joins[0].Findings...) {
				t.Errorf("%s %s: %s: %s", system.Name, release, f.Rule.Code, f.Message.Render())
			}
		}
	}
}
