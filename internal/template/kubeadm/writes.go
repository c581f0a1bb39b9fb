package kubeadm

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

func (c *classifier) isComputed(word string) bool {
	return strings.ContainsAny(word, computed+"$%") || placeholder.In(word)
}

func (c *classifier) isPlainPath(word string) bool {
	isAbsolute := strings.HasPrefix(word, "/") || c.style.IsAbs(word)
	return isAbsolute && !c.isComputed(word) && !strings.ContainsAny(word, "*?[{")
}

func (c *classifier) create(program, folder string) {
	if c.isPlainPath(folder) {
		c.Creates = append(c.Creates, c.style.Path(folder))
	} else if strings.Trim(folder, "01234567") != "" {
		c.add(program, ChangesAnyFile)
	}
}

func (c *classifier) write(program string, files ...string) {
	for _, file := range files {
		switch {
		case strings.HasPrefix(file, "/dev/") || file == "-" || file == "$null" || strings.EqualFold(file, "nul"):
		case c.isPlainPath(file):
			c.Writes = append(c.Writes, c.style.Path(file))
			effects := effectsOfWriting(c.style.Path(file))
			c.add(program, effects)
			if effects&ChangesKubeadm != 0 {
				c.kubeadmEdits = append(c.kubeadmEdits, c.sedScript)
			}
		case c.style.IsWindows() || file == "" || startsComputed(file):
			c.add(program, ChangesAnything)
		case strings.HasPrefix(file, "~"):
			c.write(program, "/root/"+file[1:])
		case strings.HasPrefix(file, "/"):
			c.writePartlyKnown(program, file)
		default:
			for _, folder := range c.predictor.folders {
				c.write(program, below(folder, file))
			}
		}
	}
}

// below resolves a relative path. The result is never relative, even if ".." would cancel a folder that is not known.
func below(folder, relative string) string {
	if startsComputed(folder) {
		return computed
	}
	return path.Join(folder, relative)
}

var computedPart = lazy.Regexp(`[\x00$%*?[{]|` + placeholder.StandInPattern)

// knownStart returns what comes before a word's first variable, placeholder or wildcard.
func knownStart(word string) string { return computedPart().Split(word, 2)[0] }

func startsComputed(word string) bool {
	return word != "" && knownStart(word) == "" && !strings.ContainsAny(word[:1], "*?[{")
}

// writePartlyKnown takes a path such as /etc/ssl/$NAME for a change to the folder that is known.
func (c *classifier) writePartlyKnown(program, file string) {
	// Commands start in /, and leave their downloads there.
	if path.Dir(file) != "/" {
		folder, _ := path.Split(knownStart(file))
		c.write(program, path.Clean(folder))
	}
}

// enter notes a folder against which later relative paths may be resolved. The earlier ones still count, because the
// change may have been made in a subshell or under a condition.
func (c *classifier) enter(operands []string) {
	const mostFolders = 8
	known := c.predictor.folders
	for _, folder := range operands {
		if !strings.HasPrefix(folder, "/") && !startsComputed(folder) {
			folder = below(known[len(known)-1], folder)
		}
		if len(known) >= mostFolders {
			c.predictor.folders = []string{computed}
		} else if !slices.Contains(known, folder) {
			c.predictor.folders = append(c.predictor.folders, folder)
		}
	}
}

var programFolder = lazy.Regexp(`^(/usr|/usr/local|/opt)?/s?bin/?$`)

// places says what is kept where. Each pattern is tried on a path in lower case, with slashes and without a drive.
var places = []struct {
	pattern lazy.Pattern
	effects Effect
}{
	{lazy.Regexp(`^/(etc|usr|opt|var|var/lib|run|lib|usr/lib|usr/local)?$|/extensions(/|$)`), ChangesAnything},
	{lazy.Regexp(`/systemd(/system)?$|/kubelet\.service|/system/service\.d`), ChangesService | ChangesFlags},
	{lazy.Regexp(`/init\.d(/kubelet)?$|kubelet[^/]*\.(ps1|cmd|bat|sh)$`), ChangesService | ChangesFlags},
	{lazy.Regexp(`^/etc/(default|sysconfig|conf\.d)(/kubelet)?$|kubeadm-flags\.env$`), ChangesFlags},
	{lazy.Regexp(`^/run/kubeadm|^/etc/kubeadm\.ya?ml$`), ChangesKubeadm | ChangesFlags | ChangesConfig},
	{lazy.Regexp(`^/var/lib/kubelet$`), ChangesFlags | ChangesConfig},
	{lazy.Regexp(`kubelet.*\.(ya?ml|json|conf|conf\.d)$|/patches(/|$)|^/etc/kubernetes$`), ChangesConfig},
	{programFolder, ChangesPrograms},
	{lazy.Regexp(`/s?bin/(kubelet|kubeadm)$|/(kubelet|kubeadm)\.exe$|^/k$`), ChangesPrograms},
	{lazy.Regexp(`^/etc/fstab$|swap`), ChangesSwap},
	{lazy.Regexp(`containerd|/crio|/docker`), ChangesRuntime},
}

func effectsOfWriting(file string) Effect {
	if drivePath().MatchString(file) {
		file = strings.ReplaceAll(file[len("C:"):], `\`, "/")
	}
	var effects Effect
	for _, place := range places {
		if place.pattern().MatchString(strings.ToLower(file)) {
			effects |= place.effects
		}
	}
	return effects
}
