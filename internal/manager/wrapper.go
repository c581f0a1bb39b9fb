package manager

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
)

// IsWrapper reports whether a program in kubelet's place hands over to another,
// and so decides what that one gets.
func IsWrapper(g *guest.Guest, program string) bool {
	source, isScript := readScript(g, program)
	if !isScript {
		return len(kubeletsNamedIn(g, program)) > 0
	}
	for _, line := range (Scripts{{Text: source}}).lines {
		// Passing on the question of the version starts nothing.
		if strings.Contains(line, "--version") && !strings.Contains(line, "||") {
			continue
		}
		if slices.ContainsFunc(commands(line), func(words []string) bool { return handsOver(g, words) }) {
			return true
		}
	}
	return false
}

// handsOver reports whether one command runs something other than a common tool.
func handsOver(g *guest.Guest, words []string) bool {
	for i, word := range words {
		name, previous := g.Files.Program(word), words[max(0, i-1)]
		isProgram := i == 0 && !strings.Contains(word, "=") || slices.Contains([]string{"then", "else", "do", "{"}, previous) && i > 0
		isCommon := !strings.ContainsAny(word, "/$") || slices.Contains([]string{"/bin", "/usr/bin"}, g.Files.Dir(word))
		switch {
		case strings.ContainsAny(word+previous, "<>"):
		case i > 0 && previous == "exec" && name != "sleep", isProgram && !isCommon && !strings.Contains(word, "="):
			return true
		case strings.HasPrefix(name, "kubelet") && (isProgram || g.Files.IsExecutable(word)):
			return true
		}
	}
	return false
}

// maxWrapperSize is far below the size of any real kubelet.
const maxWrapperSize = 16 << 20

// kubeletsNamedIn lists the other kubelet-like programs, beside it or on PATH, whose names a small compiled program holds.
func kubeletsNamedIn(g *guest.Guest, program string) []string {
	if info, err := g.Files.Stat(program); err != nil || info.Size > maxWrapperSize {
		return nil
	}
	var found []string
	for _, dir := range append([]string{g.Files.Dir(program)}, g.SearchPath...) {
		entries, _ := g.Files.ReadDir(dir)
		for _, entry := range entries {
			other, needle := g.Files.Path(dir, entry.Name), entry.Name
			if name := g.Files.Program(other); !isNamedLikeKubelet(name) || !g.Files.Equal(g.Files.Executable(name), entry.Name) {
				continue
			} else if name == "kubelet" {
				needle = other // Any kubelet holds the bare word.
			}
			if g.Files.IsExecutable(other) && !g.Files.Same(other, program) && g.Files.Contains(program, needle) {
				found = append(found, other)
			}
		}
	}
	return found
}

func isNamedLikeKubelet(name string) bool {
	return strings.HasPrefix(name, "kubelet") && !strings.HasPrefix(name, version.Program) || name == "hyperkube"
}
