package launcher

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
)

func newLauncher(t *testing.T) *launcher {
	dir := t.TempDir()
	return &launcher{pollInterval: time.Millisecond, Settings: Settings{
		Kubelet:     "kubelet",
		DefaultArgs: []string{"--config=" + dir + "/config.yaml"},
		FlagsFile:   dir + "/flags.env",
		ExtraArgs:   []string{"--v=2"},
		Log:         logfile.Log{Path: dir + "/log", MaxBytes: 1 << 20},
	}}
}

// put writes a file beside the flags file.
func (l *launcher) put(t *testing.T, name, content string) {
	assert.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(l.FlagsFile), name), []byte(content), 0o644))
}

// join writes what kubeadm would.
func (l *launcher) join(t *testing.T, args ...string) {
	l.put(t, "config.yaml", "")
	l.put(t, "flags.env", string(flags.Format(args...)))
}

func logged(log logfile.Log) string {
	content, _ := os.ReadFile(log.Path)
	return string(content)
}

func TestTheLauncherSaysOnceWhatItAwaits(t *testing.T) {
	for _, c := range []struct{ name, flagsFile, want string }{
		{"no flags file", "", "waiting for kubeadm to write DIR/flags.env"},
		{"half a flags file", `KUBELET_KUBEADM_ARGS="--v`, "waiting for a readable DIR/flags.env"},
		{"a huge flags file", strings.Repeat("#", maxFileSize+1), "not a regular file of at most 1 MiB"},
		{"no configuration", string(flags.Format()), "waiting for kubeadm to write DIR/config.yaml"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := newLauncher(t)
			if c.flagsFile != "" {
				l.put(t, "flags.env", c.flagsFile)
			}
			for range 2 {
				_, ready := l.pollInputs()
				assert.False(t, ready)
			}
			want := strings.ReplaceAll(c.want, "DIR", filepath.Dir(l.FlagsFile))
			assert.Equal(t, 1, strings.Count(logged(l.Log), want), logged(l.Log))
		})
	}
}

func TestFilesThatArriveLaterGiveTheArgumentsInOrder(t *testing.T) {
	l := newLauncher(t)
	time.AfterFunc(10*time.Millisecond, func() { l.join(t, "--node-ip=10.0.0.1") })
	assert.Equal(t, []string{l.DefaultArgs[0], "--node-ip=10.0.0.1", "--v=2"}, l.awaitInputs())
}

func TestBadSettingsReachALog(t *testing.T) {
	for _, c := range []struct {
		name, content, want string
		inOwnLog            bool
	}{
		{name: "absent", want: "no such file"},
		{name: "damaged", content: "{", want: "it is damaged"},
		{name: "newer", content: `{"version":2,LOG}`, want: "newer kubeletsvc (format 2)", inOwnLog: true},
		{name: "incomplete", content: `{"version":1,LOG}`, want: "it lacks version, kubelet", inOwnLog: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := newLauncher(t)
			dir := filepath.Dir(l.FlagsFile)
			if c.content != "" {
				log := `"log":{"max_bytes":999,"path":"` + dir + `/log"}`
				l.put(t, "settings", strings.ReplaceAll(c.content, "LOG", log))
			}
			used := logfile.Log{Path: dir + "/fallback", MaxBytes: 999}
			_, err := loadSettings(dir+"/settings", used)
			require.ErrorContains(t, err, c.want)
			if c.inOwnLog {
				used = l.Log
			}
			assert.Contains(t, logged(used), err.Error())
		})
	}
}

func TestTheLoggedCommandLineShowsWhereArgumentsEnd(t *testing.T) {
	l := newLauncher(t)
	l.logStart([]string{`--a=C:\k`, "--b=c d", "", "x\ny"})
	assert.Contains(t, logged(l.Log), `starting kubelet --a=C:\k "--b=c d" "" "x\ny"`+"\n")
}

func TestTheSettingsReplaceAnInheritedVariable(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "inherited")
	l := &launcher{Settings: Settings{Environment: map[string]string{"HTTPS_PROXY": "ours"}}}
	assert.Contains(t, l.environment(), "HTTPS_PROXY=ours")
	assert.NotContains(t, l.environment(), "HTTPS_PROXY=inherited")
}
