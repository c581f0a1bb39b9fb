package spec

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

func decodeJSON(t *testing.T, operation Operation, source string) (Spec, error) {
	var values map[string]any
	require.NoError(t, json.Unmarshal([]byte(source), &values))
	return Decode(operation, []string{"systemd"}, values)
}

func TestEmptyOptionsKeepTheirDefaults(t *testing.T) {
	for _, empty := range []any{nil, "", " ", []any{}, map[string]any{}} {
		values := map[string]any{}
		for _, option := range new(Spec).Options(Install, nil) {
			values[option.Name] = empty
		}
		s, err := Decode(Install, nil, values)
		require.NoError(t, err)
		assert.Equal(t, Defaults(), s)
	}
}

func TestStringsStandForEverything(t *testing.T) {
	typed, err := decodeJSON(t, Install, `{"start_at_boot": false, "log_max_files": 3,
		"extra_args": ["--v", 2, "", "--a=x y"], "environment": {"A": 1},
		"require_flags": ["--v", "--port=1", "--node-ip", "--root-dir"]}`)
	require.NoError(t, err)
	spelt, err := decodeJSON(t, Install, `{"start_at_boot": "No", "log_max_files": "3",
		"extra_args": "--v 2 --a='x y'", "environment": "A=1", "require_flags": "v --port 1 node-ip root-dir"}`)
	require.NoError(t, err)
	assert.Equal(t, typed, spelt)
	assert.Equal(t, []string{"--v", "2", "--a=x y"}, typed.ExtraArgs)
}

func TestEveryBadOptionIsReportedAtOnce(t *testing.T) {
	_, err := decodeJSON(t, Install, `{"service_manager": "upstart", "kubelet_path": "kubelet",
		"extra_args": ["--a=1\nExecStart=/bin/evil"], "environment": {"PROXY": "hunter2\n"},
		"runtime_service": "a b", "log_max_size_mb": 0, "add_to_path": "maybe", "extra-arg": 1,
		"root": "/mnt", "verify_method": "live", "flags_file": ["/a"]}`)
	require.Error(t, err)
	assert.Len(t, strings.Split(err.Error(), "\n"), 10, err.Error())
	assert.Contains(t, err.Error(), "did you mean extra_args?")
	assert.NotContains(t, err.Error(), "hunter2")

	_, err = decodeJSON(t, Verify, `{"extra_args": "--v=2"}`)
	assert.ErrorContains(t, err, "only an install takes this option")
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"--v=2 --a='x y'", `{"A": "b"}`, `["--v", 2]`, "A=b", `C:\k`, "maxPods: 5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for _, option := range new(Spec).Options(Install, nil) {
			s, err := Decode(Install, nil, map[string]any{option.Name: value})
			if err != nil {
				continue
			}
			written := append([]string{s.InstallPath, s.RuntimeService, s.FlagsFile}, s.ExtraArgs...)
			written = slices.AppendSeq(written, maps.Values(s.Environment))
			require.NotContains(t, strings.Join(written, ""), "\n", "a line break would reach a unit or a script")
		}
	})
}

func TestTheLauncherHasAPathBeforeTheSpecIsComplete(t *testing.T) {
	assert.Equal(t, "/usr/local/bin/kubeletsvc", Spec{}.LauncherPath(tree.Style{}))
	assert.Equal(t, `D:\k\kubeletsvc.exe`, Spec{}.LauncherPath(tree.Style{Drive: "D:"}))
	assert.Equal(t, "/opt/kubeletsvc", Spec{InstallPath: "/opt"}.LauncherPath(tree.Style{}))
}
