package trace

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// IsWrapper reports whether a program in kubelet's place is something else, which decides what kubelet gets.
// The real kubelet is a large compiled program. So every script counts, and so does a small program
// on a guest that has a large one named like kubelet.
func IsWrapper(t *target.Target, program string) bool {
	type key string
	isWrapper, _ := target.Reuse(t, key(program), func(t *target.Target) (bool, error) {
		return isScript(t, program) || len(largerKubelets(t, program)) > 0, nil
	})
	return isWrapper
}

// isScript reports whether a program needs an interpreter. Windows goes by the name, and Linux by the first bytes.
func isScript(t *target.Target, program string) bool {
	if !t.OS.UsesExecve {
		return scriptSuffix().MatchString(program)
	}
	beginning, err := t.Files.Examine(program, tree.Beginning)
	return err == nil && beginning != tree.BeginsAsELF
}

// maxWrapperSize is far below the size of any real kubelet.
const maxWrapperSize = 16 << 20

// largerKubelets lists the real kubelets that a small program may hand over to, beside it or on the search path.
func largerKubelets(t *target.Target, program string) []string {
	if info, err := t.Files.Stat(program); err != nil || info.Size > maxWrapperSize {
		return nil
	}
	var found []string
	for _, dir := range append([]string{t.Files.Dir(program)}, t.SearchPath...) {
		entries, _ := t.Files.ReadDir(dir)
		for _, entry := range entries {
			other := t.Files.Path(dir, entry.Name)
			isListed := func(listed string) bool { return t.Files.Same(listed, other) }
			if !isNamedLikeKubelet(t.Files.Program(other)) || slices.ContainsFunc(found, isListed) {
				continue
			}
			if info, _ := t.Files.Stat(other); info.Size > maxWrapperSize && isCompiled(t, other) {
				found = append(found, other)
			}
		}
	}
	return found
}

func isCompiled(t *target.Target, name string) bool {
	// On Windows any file counts as executable, so only the name tells.
	if !strings.HasSuffix(strings.ToLower(name), t.Files.Executable("")) {
		return false
	}
	return t.Files.IsExecutable(name) && !isScript(t, name)
}

func isNamedLikeKubelet(name string) bool {
	return strings.HasPrefix(name, "kubelet") && !strings.HasPrefix(name, version.Program) || name == "hyperkube"
}

// movedKubelet matches the names that kubelet is given when a script takes its place.
var movedKubelet = lazy.Regexp(`^kubelet[._-](real|orig|original|bin|v?1\.[0-9.]+)$`)
