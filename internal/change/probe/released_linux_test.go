package probe

import (
	"archive/tar"
	"cmp"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// killedProbe is the journal of a release that probed Linux in place.
const killedProbe = `{"version":2,"undo":[
	{"kind":"backup","state":{"paths":["/etc/key","/etc/made"]},"temporary":true},
	{"kind":"swapped file","state":{"path":"/etc/flags","restore":true,"existed":true,"mount":"/"},"temporary":true},
	{"kind":"mounts by hooks","state":{},"temporary":true},
	{"kind":"recorder mount","state":{"path":"/usr/bin/kubelet"},"temporary":true}]}`

func archiveOf(t *testing.T, name, content string) string {
	var archive strings.Builder
	writer := tar.NewWriter(&archive)
	require.NoError(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644}))
	_, err := writer.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return archive.String()
}

func TestAnEarlierReleasesProbeIsUndone(t *testing.T) {
	const state = "/var/lib/kubeletsvc/"
	archive := archiveOf(t, "/etc/key", "old")
	for _, c := range []struct {
		name        string
		since, kept testkit.Tree
		named       string
	}{
		{name: "nothing else changed"},
		{name: "a file was made", since: testkit.Tree{"/etc/made": "x"}, named: "/etc/made"},
		{
			name: "a file was changed", since: testkit.Tree{"/etc/key": "new"}, named: "/etc/key",
			kept: testkit.Tree{state + "before-probe.tar": archive},
		},
		{name: "the node joined", since: testkit.Tree{"/etc/key": "new", target.Kubeconfig: "joined"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := folderWith(t, testkit.Tree{
				state + "journal.json":         killedProbe,
				state + "probe-backup.tar":     archive,
				state + "other":                "",
				"/etc/key":                     "old",
				"/etc/flags":                   target.ProbeMark,
				"/etc/.flags.kubeletsvc-saved": "original",
			})
			c.since.Write(t, w.Root)
			findings, err := plan.Recover(t.Context(), w)
			require.NoError(t, err)
			assert.Equal(t, cmp.Or(c.named, state+"journal.json"), findings[0].At.File)

			want := testkit.Tree{"/etc/key": "old", "/etc/flags": "original", state + "other": ""}
			maps.Copy(want, c.since)
			maps.Copy(want, c.kept)
			assert.Equal(t, want, testkit.ReadTree(t, w.Root))
		})
	}
}
