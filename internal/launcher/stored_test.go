package launcher

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
)

// releasedSettings is format version 1, as released. It must open in every later release.
const releasedSettings = `{
  "version": 1,
  "kubelet": "C:\\k\\kubelet.exe",
  "default_args": [
    "--windows-service"
  ],
  "flags_file": "C:\\flags.env",
  "extra_args": [
    "--eviction-hard=memory.available<5%"
  ],
  "environment": {
    "A": "b"
  },
  "log": {
    "path": "C:\\kubelet.err.log",
    "max_bytes": 1048576,
    "max_files": 3
  }
}
`

func TestReleasedSettingsOpenAndAreWrittenBackTheSame(t *testing.T) {
	settings, err := ParseSettings([]byte(releasedSettings))
	require.NoError(t, err)
	assert.Equal(t, Settings{
		Kubelet:     `C:\k\kubelet.exe`,
		DefaultArgs: []string{"--windows-service"},
		FlagsFile:   `C:\flags.env`,
		ExtraArgs:   []string{"--eviction-hard=memory.available<5%"},
		Environment: map[string]string{"A": "b"},
		Log:         logfile.Log{Path: `C:\kubelet.err.log`, MaxBytes: 1 << 20, MaxFiles: 3},
	}, settings)
	assert.Equal(t, releasedSettings, string(settings.Encode()))
}

func TestCaseMattersOnlyInLinuxPaths(t *testing.T) {
	assert.True(t, Settings{Kubelet: `C:\k\kubelet`}.Equivalent(Settings{Kubelet: `c:\K\kubelet`}))
	assert.False(t, Settings{Kubelet: "/k/kubelet"}.Equivalent(Settings{Kubelet: "/K/kubelet"}))
}
