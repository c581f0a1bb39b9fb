//go:build unix

package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

func imageWith(t *testing.T, files testkit.Tree) *target.Writable {
	w := target.Folder(target.Linux, t.TempDir())
	files.Write(t, w.Root)
	return w
}

func textFile(path, content string) resource.File {
	return resource.File{Path: path, Content: []byte(content), Mode: 0o644}
}

func planFor(t *testing.T, w *target.Writable, items ...resource.Item) *Plan {
	p := New(w.Target)
	require.NoError(t, p.Add(items...))
	return p
}

func TestAPlanListsOnlyDifferencesAndWritesNothing(t *testing.T) {
	files := testkit.Tree{"/same": "a", "/link": testkit.Link("same")}
	sameInOtherWords := textFile("/same", "A")
	sameInOtherWords.Means = func(content []byte) bool { return strings.EqualFold(string(content), "A") }
	for _, c := range []struct {
		name string
		want resource.Item
		plan []Description
	}{
		{name: "a file that is right", want: textFile("/same", "a")},
		{name: "a file that means the same", want: sameInOtherWords},
		{name: "an absence that is so", want: resource.File{Path: "/gone", Absent: true}},
		{name: "a folder that is not empty stays", want: resource.Dir{Path: "/", Absent: true}},
		{
			name: "other content", want: textFile("/same", "b"),
			plan: []Description{{Action: "update", Kind: "file", Name: "/same", Before: "a", After: "b"}},
		},
		{
			name: "a secret", want: resource.File{Path: "/same", Content: []byte("b"), Mode: 0o600, Secret: true},
			plan: []Description{{Action: "update", Kind: "file", Name: "/same", Before: "(hidden)\n", After: "(hidden)\n"}},
		},
		{
			name: "a file in a new folder", want: textFile("/d/f", "b"),
			plan: []Description{
				{Action: "create", Kind: "folder", Name: "/d", After: "folder\n"},
				{Action: "create", Kind: "file", Name: "/d/f", After: "b"},
			},
		},
		{
			name: "a link that goes", want: resource.File{Path: "/link", Absent: true},
			plan: []Description{{Action: "remove", Kind: "file", Name: "/link", Before: "link to same\n", IsLink: true}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := imageWith(t, files)
			var planned []Description
			for _, change := range planFor(t, w, c.want).Changes {
				planned = append(planned, change.Describe())
			}
			assert.Equal(t, c.plan, planned)
			assert.Equal(t, files, testkit.ReadTree(t, w.Root))
		})
	}
}
