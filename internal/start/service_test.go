package start

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	unitPath    = "/etc/systemd/system/kubelet.service"
	kubeletPath = "/usr/bin/kubelet"
	unitStart   = "[Service]\nEnvironmentFile=" + target.FlagsFile + "\nExecStart="
	passingUnit = unitStart + kubeletPath + " --v=1 $KUBELET_KUBEADM_ARGS --port=1\n"
	// opaqueUnit runs a compiled program, which only a live probe can see through.
	opaqueUnit = unitStart + "/opt/wrapper\n"
)

var unitCommand = pos.Origin{File: unitPath, Line: 3}

// definitionOf inspects an image that has a kubelet, a sound unit, and the given files on top.
func definitionOf(t *testing.T, files testkit.Tree, options spec.Spec) (*Snapshot, *target.Target) {
	image := target.Folder(target.Linux, t.TempDir()).Target
	base := testkit.Tree{kubeletPath: testkit.Kubelet("v1.34.3"), "/opt/wrapper": testkit.Program, unitPath: passingUnit}
	base.Write(t, image.Root)
	files.Write(t, image.Root)
	options, err := options.Complete(image)
	require.NoError(t, err)
	s, err := Definition(image, systemd.Manager{}, options)
	require.NoError(t, err)
	return s, image
}

func TestDefinitionSupposesTheFlagsFileAndWritesNone(t *testing.T) {
	s, image := definitionOf(t, nil, spec.Spec{})
	assert.Equal(t, trace.Kubelet, s.Service.Today.Reach, "the unit needs a file that kubeadm will have written")
	assert.Equal(t, []string{"--v=1", "--port=1"}, flags.Texts(s.Service.Today.Args))
	assert.True(t, s.Service.Canary.DeliveredWhole(flags.Texts(s.Service.OnCanary.Args)))
	assert.Nil(t, s.FlagsFile.Content)
	assert.NoDirExists(t, image.Root+"/var")
}

func TestDefinitionTriesAwkwardValuesOnAScript(t *testing.T) {
	s, _ := definitionOf(t, testkit.Tree{
		unitPath:     unitStart + "/opt/start\n",
		"/opt/start": "#!/bin/sh\nexec /usr/bin/kubelet $KUBELET_KUBEADM_ARGS\n",
		"/bin/sh":    testkit.Program,
	}, spec.Spec{})
	assert.True(t, s.Service.OnCanary.Scripted)
	assert.Equal(t, s.Service.Canary.Ordinary, flags.Texts(s.Service.OnCanary.Args))
	assert.Equal(t, s.Service.Canary.Awkward[:1], s.Service.Mangled, "the shell splits the value with a space")
}

func TestDefinitionFindsTheKubeletToStandInFor(t *testing.T) {
	for _, c := range []struct {
		name  string
		files testkit.Tree
		want  []string
	}{
		{"the one that the unit runs", nil, []string{kubeletPath}},
		{"the one on the path, behind a wrapper", testkit.Tree{unitPath: opaqueUnit}, []string{kubeletPath}},
		{"never a script", testkit.Tree{unitPath: opaqueUnit, kubeletPath: "#!/bin/sh\n"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, _ := definitionOf(t, c.files, spec.Spec{})
			assert.ElementsMatch(t, c.want, s.Service.Kubelets)
		})
	}
}

func TestDefinitionKnowsAJoinedNode(t *testing.T) {
	for _, c := range []struct {
		name   string
		files  testkit.Tree
		joined bool
	}{
		{"an image", nil, false},
		{"a node", testkit.Tree{target.Kubeconfig: "x"}, true},
		{"a join under way", testkit.Tree{target.BootstrapKubeconfig: "x"}, true},
		{"a probe's placeholder", testkit.Tree{target.BootstrapKubeconfig: "# " + target.ProbeMark}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, _ := definitionOf(t, c.files, spec.Spec{})
			assert.Equal(t, c.joined, s.Joined)
		})
	}
}
