package start

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestWhatTheFlagsFileMeans(t *testing.T) {
	for _, c := range []struct {
		name, content string
		line          int
		meant         []string
		malformed     bool
	}{
		{name: "as kubeadm writes it", content: `KUBELET_KUBEADM_ARGS="--v=2"`, line: 1, meant: []string{"--v=2"}},
		{name: "after a comment", content: "# --v=1\nKUBELET_KUBEADM_ARGS=--v=2\n", line: 2, meant: []string{"--v=2"}},
		{
			name: "half written, so that only plain flags are guessed", malformed: true,
			content: "# --v=1\n" + `KUBELET_KUBEADM_ARGS="--v=2 word --root-dir=C:\k --port=1`,
			meant:   []string{"--v=2", "--port=1"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, _ := definitionOf(t, testkit.Tree{target.FlagsFile: c.content}, spec.Spec{})
			assert.Equal(t, pos.Origin{File: target.FlagsFile, Line: c.line}, s.FlagsFile.Origin)
			assert.Equal(t, c.content, string(s.FlagsFile.Content))
			assert.Equal(t, c.meant, s.FlagsFile.Meant)
			assert.Equal(t, c.malformed, s.FlagsFile.Malformed != "")
		})
	}
}

func TestTheFlagsFileIsKnownThroughALink(t *testing.T) {
	s, _ := definitionOf(t, testkit.Tree{
		unitPath:         strings.Replace(passingUnit, target.FlagsFile, "/etc/link", 1),
		"/etc/link":      testkit.Link(target.FlagsFile),
		target.FlagsFile: "KUBELET_KUBEADM_ARGS=--max-pods=5\n",
	}, spec.Spec{})
	args := s.Service.Today.Args
	require.Equal(t, []string{"--v=1", "--max-pods=5", "--port=1"}, flags.Texts(args))
	assert.False(t, s.FlagsFile.Holds(args[0]))
	assert.True(t, s.FlagsFile.Holds(args[1]))
}
