package manager

import (
	"errors"
	"io"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
)

// IsWrapper reports whether a program in kubelet's place is something else, which decides what kubelet gets.
// The real kubelet is a compiled program, so every script counts.
func IsWrapper(g *guest.Guest, program string) bool {
	return isScript(g, program) || len(kubeletsNamedIn(g, program)) > 0
}

// isScript reports whether a program needs an interpreter. Windows goes by the name, and Linux by the first bytes.
func isScript(g *guest.Guest, program string) bool {
	if g.Files.IsWindows() {
		return hasScriptSuffix(program)
	}
	start, err := firstBytes(g, program, len(elfMagic))
	return err == nil && start != elfMagic
}

const elfMagic = "\x7fELF"

func firstBytes(g *guest.Guest, name string, count int) (string, error) {
	content, err := g.Files.ReadFile(name)
	if !errors.Is(err, tree.ErrRefused) {
		return string(content[:min(count, len(content))]), err
	}
	// The file is too large to read whole.
	file, err := g.Files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err = io.ReadAll(io.LimitReader(file, int64(count)))
	return string(content), err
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
