package buildertests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	prediction "github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// setting is a value to try in one kind of kubeadm's documents.
type setting struct {
	kind, path string
	value      any
}

// kubeadmSettings returns them in a mixed order that is always the same.
func kubeadmSettings(t *testing.T) []setting {
	var written map[string]map[string][]any
	require.NoError(t, yaml.Unmarshal([]byte(lab.Get(t, "testdata/kubeadm-settings.yaml")), &written))
	var settings []setting
	for _, kind := range []string{"InitConfiguration", "JoinConfiguration", "ClusterConfiguration"} {
		for _, path := range slices.Sorted(maps.Keys(written[kind])) {
			for _, value := range written[kind][path] {
				settings = append(settings, setting{kind, path, value})
			}
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(settings), reflect.Swapper(settings))
	return settings
}

func TestValidationAgreesWithRealKubeadm(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	file := filepath.Join(lab.PublicDir(t), "config.yaml")
	settings := kubeadmSettings(t)
	total, refused := size(15, 500), 0
	for seed := range total {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		minor := size(34, 29+random.IntN(6))
		// Each setting has its turn, and seldom a second one, so that one fault does not hide another.
		chosen := []setting{settings[seed%len(settings)]}
		if random.IntN(4) == 0 {
			chosen = append(chosen, settings[random.IntN(len(settings))])
		}
		config := configurationWith(t, random, minor, chosen)
		require.NoError(t, os.WriteFile(file, []byte(config), 0o644))
		_, out := lab.Kubeadm(t, minor, "config", "validate", "--config", file)

		objects, _, err := prediction.Read(manifest.Source{Name: file, Content: []byte(config)})
		require.NoError(t, err, config)
		empty := (&target.Target{Files: tree.New(tree.Style{}, t.TempDir())}).Overlay()
		found := objects[0].Predict(prediction.Machine{Minor: minor, Overlay: empty}).Findings
		// An unknown field stops only this command, and not init or join.
		refuses := slices.ContainsFunc(found, func(f finding.Finding) bool {
			return f.Rule == finding.TemplateInvalid || f.Rule == finding.FieldIgnored
		})
		assert.Equal(t, out.Status != 0, refuses, "seed %d, kubeadm 1.%d\n%s%s", seed, minor, config, out.Stderr)
		if refuses {
			refused++
		}
	}
	t.Logf("%d of %d were refused", refused, total)
	assert.True(t, refused > 0 && refused < total, "the inputs must be of both kinds")
}

// configurationWith changes a sound configuration.
func configurationWith(t *testing.T, random *rand.Rand, minor int, chosen []setting) string {
	version := "v1beta3"
	if random.IntN(20) == 0 || minor >= 31 && random.IntN(3) > 0 {
		version = "v1beta4"
	}
	document := func(kind, fields string) map[string]any {
		var parsed map[string]any
		text := fmt.Sprintf("{apiVersion: kubeadm.k8s.io/%s, kind: %s, %s}", version, kind, fields)
		require.NoError(t, yaml.Unmarshal([]byte(text), &parsed))
		return parsed
	}
	const node = "nodeRegistration: {name: a, criSocket: 'unix:///none'}, "
	documents := []map[string]any{
		document("InitConfiguration", node+"localAPIEndpoint: {advertiseAddress: 192.0.2.1}"),
		document("ClusterConfiguration", fmt.Sprintf("kubernetesVersion: v1.%d.0", minor)),
	}
	if chosen[0].kind == "JoinConfiguration" {
		documents = []map[string]any{document("JoinConfiguration", node+"discovery: {bootstrapToken: "+
			"{token: abcdef.0123456789abcdef, apiServerEndpoint: '192.0.2.1:6443', unsafeSkipCAVerification: true}}")}
	}
	var config string
	for _, document := range documents {
		for _, setting := range chosen {
			if setting.kind == document["kind"] {
				setting.applyTo(document)
			}
		}
		written, err := yaml.Marshal(document)
		require.NoError(t, err)
		config += "---\n" + string(written)
	}
	return config
}

func (s setting) applyTo(parent map[string]any) {
	steps := strings.Split(s.path, ".")
	for _, step := range steps[:len(steps)-1] {
		child, _ := parent[step].(map[string]any)
		// The copy keeps the settings themselves from being changed.
		copied := map[string]any{}
		maps.Copy(copied, child)
		parent[step] = copied
		parent = copied
	}
	parent[steps[len(steps)-1]] = s.value
}
