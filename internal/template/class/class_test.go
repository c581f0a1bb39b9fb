package class

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// classWith returns a class with one pool, a variable v with the given default, and one patch.
func classWith(byDefault, operations string) string {
	return `
apiVersion: b/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: t}
spec: {template: {spec: {files: [], joinConfiguration: {}}}}
---
kind: ClusterClass
spec:
  workers: {machineDeployments: [{class: c, bootstrap: {templateRef: {kind: KubeadmConfigTemplate, name: t}}}]}
  variables: [{name: v, schema: {openAPIV3Schema: {default: ` + byDefault + `}}}]
  patches:
  - definitions:
    - selector: {kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [c]}}}
      jsonPatches: [` + operations + `]`
}

func patchOnly(t *testing.T, input string) (Patched, error) {
	pools, _, err := Pools(indexOf(t, input))
	require.NoError(t, err)
	require.Len(t, pools, 1)
	return pools[0].Patch("")
}

func TestAPatchMayRelyOnTheMappingsThatV1beta1Stores(t *testing.T) {
	input := classWith("a", "{op: add, path: /spec/template/spec/joinConfiguration/nodeRegistration/name, value: a}")
	patched, err := patchOnly(t, input)
	require.NoError(t, err)
	assert.Empty(t, patched.Findings)

	patched, err = patchOnly(t, strings.Replace(input, "v1beta1", "v1beta2", 1))
	require.NoError(t, err)
	assert.Len(t, patched.Findings, 1)
}

func TestAHostileClassIsRefused(t *testing.T) {
	manyUses := strings.Repeat("{op: add, path: /spec/template/spec/files/-, valueFrom: {variable: v}},", 2000)
	var manyKeys strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&manyKeys, "{op: add, path: /spec/%d-, value: a},", i)
	}
	for name, input := range map[string]string{
		"a long list used often": classWith("["+strings.Repeat("a,", 5000)+"]", manyUses),
		"a long text used often": classWith(strings.Repeat("a", 1<<20), manyUses),
		"a huge mapping":         classWith("a", manyKeys.String()),
	} {
		_, err := patchOnly(t, input)
		assert.ErrorContains(t, err, "the limit is 5000000 steps", name)
	}
}

// damaged returns the value with some of its parts replaced by others of any type.
func (d dice) damaged(value any) any {
	if d.IntN(60) == 0 {
		return d.pick(nil, "", "${X}", "${X:=[a]}", 1, []any{}, []any{nil}, object{}, object{"${K}": nil})
	}
	switch value := value.(type) {
	case object:
		changed := object{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			changed[key] = d.damaged(value[key])
		}
		return changed
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = d.damaged(item)
		}
		return changed
	}
	return value
}

func TestADamagedInputGivesFindingsAndNoCrash(t *testing.T) {
	withFindings := 0
	for seed := range uint64(300) {
		d := dice{rand.New(rand.NewPCG(seed, 20))}
		encoded, err := json.Marshal([]any{d.damaged(d.topology()), d.damaged(d.config())})
		require.NoError(t, err)
		index := indexOf(t, string(encoded))
		for _, config := range index.OfKind("KubeadmConfig") {
			schema.CheckObject(config)
		}
		pools, _, err := Pools(index)
		require.NoError(t, err)
		for _, pool := range pools {
			patched, err := pool.Patch("")
			require.NoError(t, err)
			schema.CheckConfig(manifest.Document{Node: patched.Template})
			withFindings += min(len(patched.Findings), 1)
		}
	}
	assert.Greater(t, withFindings, 50)
}
