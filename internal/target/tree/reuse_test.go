package tree

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Random overlays of one image each ask the same question, whose answer depends on links, listings and contents.
func TestReuseGivesWhatComputingAgainWould(t *testing.T) {
	image, writer := NewWritable(Style{}, t.TempDir())
	require.NoError(t, writer.MkdirAll("/etc/app.d"))
	require.NoError(t, writer.WriteFile("/etc/app.d/a", []byte("/etc/x"), 0o644))
	shared := image.Remembering()
	question := func(files *Tree) (string, error) {
		names, _ := files.Glob("/etc/app.d/*")
		answer := ""
		for _, name := range names {
			named, _ := files.ReadFile(name)
			content, _ := files.ReadFile(string(named))
			answer += fmt.Sprintln(name, string(content), files.IsExecutable(name))
		}
		return answer, nil
	}
	paths := []string{"/etc/app.d/a", "/etc/app.d/b", "/etc/x", "/etc/y", "/etc/app.d", "/other", "/etc/other"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string { return paths[random.IntN(len(paths))] }
	const rounds = 2000
	computed := 0
	for range rounds {
		files, change := shared.Overlay()
		for range random.IntN(3) {
			// A change that cannot be made, such as a file in a folder's place, leaves the overlay as it is.
			switch random.IntN(5) {
			case 0:
				_ = change.Symlink(pick(), pick())
			case 1:
				_ = change.Remove(pick())
			case 2:
				_ = change.WriteFile(pick(), []byte(pick()), 0o755)
			default:
				_ = change.WriteFile(pick(), []byte(pick()), 0o644)
			}
		}
		want, _ := question(files)
		got, _ := Reuse(files, "question", func(files *Tree) (string, error) {
			computed++
			return question(files)
		})
		require.Equal(t, want, got)
	}
	assert.Less(t, computed, rounds*9/10)
}
