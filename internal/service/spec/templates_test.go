package spec

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

func TestSecretObjectsAreNotCarried(t *testing.T) {
	const secret = "data: {a: hunter2}\r\nkind: Secret\r\n"
	const object = "kind: KubeadmConfig\nref:\n  kind: Secret\n"
	var arrived Templates
	for _, item := range Carry([]kubeadm.Source{{Content: []byte(secret + "---\n" + object + "--- # b\n" + secret)}}) {
		require.True(t, arrived.add(item))
	}
	assert.Equal(t, "\n\n---\n"+object+"--- # b\n\n\n", string(arrived.carried[0].Content))
}

func TestOnlyAFileThatCarriesTemplatesIsErased(t *testing.T) {
	carried := Carry([]kubeadm.Source{{Name: "a.yaml", Content: []byte("hunter2")}})
	for _, c := range []struct {
		option   any
		isErased bool
	}{{carried, true}, {[]any{"a.yaml", map[string]any{"kind": "KubeadmConfig"}}, false}, {nil, false}} {
		name := filepath.Join(t.TempDir(), "options.json")
		options := map[string]any{"kubeadm_config": c.option}
		written, err := json.Marshal(options)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(name, written, 0o600))

		EraseCarried(name, options)
		want := written
		if c.isErased {
			want = make([]byte, len(written))
		}
		left, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, want, left)
	}
}
