package class

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// recordedAnswers has a line for each of randomInputs. The long tests get them from Cluster API's own code.
const recordedAnswers = "testdata/cluster-api-answers.txt"

// randomInputs returns 500 topologies and 500 KubeadmConfigs, each as a JSON list of objects.
func randomInputs(t *testing.T) []string {
	var inputs []string
	for _, generate := range []func(dice) []any{dice.topology, dice.config} {
		for seed := range uint64(500) {
			encoded, err := json.Marshal(generate(dice{rand.New(rand.NewPCG(seed, 19))}))
			require.NoError(t, err)
			inputs = append(inputs, string(encoded))
		}
	}
	return inputs
}

// answerTo answers as scripts/oracle does.
func answerTo(t *testing.T, input string) string {
	index := indexOf(t, input)
	if configs := index.OfKind("KubeadmConfig"); configs != nil {
		if len(schema.CheckObject(configs[0])) > 0 {
			return `"refused"`
		}
		return `"admitted"`
	}
	pools, _, err := Pools(index)
	require.NoError(t, err)
	var specs []any
	for _, pool := range pools {
		patched, err := pool.Patch("")
		require.NoError(t, err)
		if len(patched.Findings) > 0 {
			return `"refused"`
		}
		specs = append(specs, patched.Template.Get("spec").Plain())
	}
	encoded, err := json.Marshal(specs)
	require.NoError(t, err)
	return string(encoded)
}

func indexOf(t *testing.T, input string) *manifest.Index {
	objects, err := new(manifest.Parser).Objects(manifest.Source{Name: "in", Content: []byte(input)})
	require.NoError(t, err)
	var index manifest.Index
	for _, object := range objects {
		index.Add(object)
	}
	return &index
}

// shortened keeps the recorded file small.
func shortened(answer string) string {
	if strings.HasPrefix(answer, `"`) {
		return strings.Trim(answer, `"`)
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(answer)))
}

func TestAgreesWithClusterAPIsRecordedAnswers(t *testing.T) {
	content, err := os.ReadFile(recordedAnswers)
	require.NoError(t, err)
	answers := strings.Fields(string(content))
	inputs := randomInputs(t)
	require.Len(t, answers, len(inputs))
	for i, input := range inputs {
		assert.Equal(t, answers[i], shortened(answerTo(t, input)), input)
	}
}
