package lab

import (
	"path/filepath"
	"sync"
	"testing"
)

// releasedCommit is the last release. What it installed must work with every later build.
const releasedCommit = "03225e2"

// Released builds the released guest program from the checkout's history, and returns its path.
func Released(t testing.TB, goos string) string { return BuildCommit(t, releasedCommit, goos) }

var buildingCommit sync.Mutex

// BuildCommit builds the full program of a commit, unless this run has done so already, and returns its path.
func BuildCommit(t testing.TB, commit, goos string) string {
	buildingCommit.Lock()
	defer buildingCommit.Unlock()
	dir := filepath.Join(Scratch, "commit-"+commit)
	const script = `[ -d "$1" ] || { mkdir "$1"; git archive "$0" | tar -x -C "$1"; }; cd "$1"
		[ -f "$2" ] || GOOS=$2 go build -ldflags='-s -w' -o "$2" ./cmd/kubeletsvc`
	Command{Args: []string{"bash", "-ec", script, commit, dir, goos}, Dir: Repo()}.Run(t).OK(t)
	return filepath.Join(dir, goos)
}
