package manager

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
)

// IsWrapper reports whether a program in kubelet's place is something else, which decides what kubelet gets.
// The real kubelet is a large compiled program. So every script counts, and so does a small program
// on a guest that has a large one named like kubelet.
func IsWrapper(g *guest.Guest, program string) bool {
	return isScript(g, program) || len(largerKubelets(g, program)) > 0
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

// largerKubelets lists the real kubelets that a small program may hand over to, beside it or on the search path.
func largerKubelets(g *guest.Guest, program string) []string {
	if info, err := g.Files.Stat(program); err != nil || info.Size > maxWrapperSize {
		return nil
	}
	var found []string
	for _, dir := range append([]string{g.Files.Dir(program)}, g.SearchPath...) {
		entries, _ := g.Files.ReadDir(dir)
		for _, entry := range entries {
			other := g.Files.Path(dir, entry.Name)
			isListed := func(listed string) bool { return g.Files.Same(listed, other) }
			isKubelet := isNamedLikeKubelet(g.Files.Program(other)) && isLargeProgram(g, other)
			if isKubelet && !slices.ContainsFunc(found, isListed) {
				found = append(found, other)
			}
		}
	}
	return found
}

func isLargeProgram(g *guest.Guest, name string) bool {
	info, err := g.Files.Stat(name)
	return err == nil && info.Size > maxWrapperSize && isCompiled(g, name)
}

func isCompiled(g *guest.Guest, name string) bool {
	// On Windows any file counts as executable, so only the name tells.
	if g.Files.IsWindows() && !strings.HasSuffix(strings.ToLower(name), ".exe") {
		return false
	}
	return g.Files.IsExecutable(name) && !isScript(g, name)
}

func isNamedLikeKubelet(name string) bool {
	return strings.HasPrefix(name, "kubelet") && !strings.HasPrefix(name, version.Program) || name == "hyperkube"
}

// movedKubelet matches the names that kubelet is given when a script takes its place.
var movedKubelet = regexp.MustCompile(`^kubelet[._-](real|orig|original|bin|v?1\.[0-9.]+)$`)
