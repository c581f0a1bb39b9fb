package lab

import (
	"path/filepath"
	"sync"
	"testing"
)

// releasedCommit is the last release. What it installed must work with every later build.
const releasedCommit = "03225e2"

var buildRelease sync.Once

// Released builds the released guest program from the checkout's history, and returns its path.
func Released(t testing.TB, goos string) string {
	dir := filepath.Join(Scratch, "released")
	buildRelease.Do(func() {
		const script = `mkdir "$1"; git archive "$0" | tar -x -C "$1"; cd "$1"
			for os in linux windows; do GOOS=$os go build -ldflags='-s -w' -o $os ./cmd/kubeletsvc; done`
		Command{Args: []string{"bash", "-ec", script, releasedCommit, dir}, Dir: Repo()}.Run(t).OK(t)
	})
	return filepath.Join(dir, goos)
}
