package probe

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// textBehind returns the lines of the definition's own files, and of its hooks and scripts.
func textBehind(t *target.Target, d trace.Definition) []string {
	var lines []string
	for _, name := range d.Inputs {
		content, _ := t.Files.ReadFile(name) // Resolving the definition has reported what is unreadable.
		lines = append(lines, strings.Split(string(content), "\n")...)
	}
	for _, script := range slices.Concat(d.Hooks, d.LaterHooks, d.Dependencies, trace.ReadScripts(t, d.Inputs...)) {
		lines = append(lines, strings.Split(script.Text, "\n")...)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") })
}

// longestServiceName is below the length at which systemctl refuses a name.
const longestServiceName = 200

var (
	serviceCommand = lazy.Regexp(`(?i)(?:\bsystemctl|\bservice|\bnssm|\bsc|\bnet)(?:\.exe)?[ \t]|/etc/init\.d/`)
	serviceName    = lazy.Regexp(`^\w[\w.@-]*$`)
)

// servicesNamedIn returns the words that follow a command which controls services.
// Most are not services at all, and the manager sorts those out.
func servicesNamedIn(lines []string) []string {
	var names []string
	for _, line := range lines {
		at := serviceCommand().FindStringIndex(line)
		if at == nil {
			continue
		}
		for _, word := range words(line[at[1]:]) {
			isName := serviceName().MatchString(word) && len(word) < longestServiceName
			if isName && word != target.Service && !slices.Contains(names, word) {
				names = append(names, word)
			}
		}
	}
	return names
}

func words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\"'`;=(){},&|<>", r) })
}

// ownLogs leaves out a log that others may write to as well, such as /var/log/messages.
func (p *probe) ownLogs() []string {
	var logs []string
	for _, log := range p.Definition.Logs {
		log = p.w.Files.Path(log)
		isOwn := isKubernetesPath(log) || p.w.Files.IsWithin(log, p.LogDirectory) && !p.isSharedFolder(p.LogDirectory)
		if isOwn && p.w.Files.IsAbs(log) && !slices.Contains(logs, log) {
			logs = append(logs, log)
		}
	}
	return logs
}

func isKubernetesPath(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "kube") || strings.Contains(name, "k8s")
}

// isSharedFolder reports whether other programs keep files in a folder too. Their
// work during the probe must not be undone, so such a folder is never backed up whole.
func (p *probe) isSharedFolder(dir string) bool {
	files := p.w.Files
	isTopLevel := files.Equal(files.Dir(files.Dir(dir)), files.Dir(dir))
	shared := []string{"/var/lib", "/var/log", "/var/run", "/var/tmp", "/etc/default", "/etc/sysconfig", "/etc/conf.d"}
	return !isKubernetesPath(dir) && isTopLevel ||
		slices.ContainsFunc(shared, func(name string) bool { return files.Equal(name, dir) })
}

// pathsToBackUp lists kubelet's folders, its logs, and every file that the service reads.
func (p *probe) pathsToBackUp(footprint manager.Footprint, text []string) []string {
	files := p.w.Files
	folders := []string{files.Dir(target.FlagsFile), files.Dir(target.Kubeconfig), files.Dir(p.FlagsFile), p.LogDirectory}
	for _, log := range p.ownLogs() {
		if isKubernetesPath(files.Dir(log)) {
			folders = append(folders, files.Dir(log))
		}
	}
	single := slices.Concat([]string{p.FlagsFile}, p.Definition.Inputs, p.examinedFiles())
	for _, flag := range flags.Parse(flags.Texts(p.Definition.Args)) {
		switch flag.Name {
		case "config-dir", "root-dir", "cert-dir", "pod-manifest-path":
			folders = append(folders, flag.Value)
		case "resolv-conf": // The network's own services rewrite this file at any time.
		default:
			single = append(single, flag.Value)
		}
	}
	for _, script := range p.scriptsThatMayWrite() {
		single = append(single, script.File)
		folders = append(folders, p.plainlyWritten(script.Text)...)
	}
	// A hook may set up a file or folder that only its own text names.
	for _, line := range text {
		for _, word := range words(line) {
			if strings.Contains(strings.ToLower(word), target.Service) && !strings.Contains(word, "$") && !p.isLarge(word) {
				folders = append(folders, word)
			}
		}
	}

	single = slices.DeleteFunc(single, p.isFolderOrLarge)
	paths := slices.Concat(folders, single, p.ownLogs(), footprint.Paths)
	var kept []string
	for _, name := range paths {
		if files.IsAbs(name) {
			kept = append(kept, p.backupRoots(name)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(kept)))
}

// examinedFiles lists what wrapper scripts source or test, if it is kubelet's. A script
// may also wait for another program's file, which must not be deleted when it appears.
func (p *probe) examinedFiles() []string {
	isOthers := func(name string) bool { return !isKubernetesPath(name) }
	return slices.DeleteFunc(slices.Clone(p.Definition.Examined), isOthers)
}

// backupRoots returns what must be backed up to cover one path: a link and also
// where it leads, or for a missing path the outermost folder that a hook would create.
func (p *probe) backupRoots(name string) []string {
	files := p.w.Files
	itself, errItself := files.ResolveParent(name)
	resolved, errResolved := files.Resolve(name)
	if errItself != nil || errResolved != nil {
		return nil // Nothing can be read or written through this path.
	}
	if missing, _ := files.MissingDirs(files.Dir(resolved)); len(missing) > 0 {
		resolved = missing[0]
	}
	return slices.DeleteFunc([]string{itself, resolved}, func(root string) bool {
		info, _ := files.Lstat(root)
		return info.Mode.IsDir() && p.isSharedFolder(root) || isKernelPath(files, root)
	})
}

func isKernelPath(files *tree.Tree, name string) bool {
	return files.IsWithin(name, "/proc") || files.IsWithin(name, "/sys") || files.IsWithin(name, "/dev")
}

// isLarge tells programs from the configuration that a service reads.
func (p *probe) isLarge(name string) bool {
	info, err := p.w.Files.Stat(name)
	return err == nil && info.Mode.IsRegular() && info.Size > tree.MaxTextSize
}

func (p *probe) isFolderOrLarge(name string) bool {
	info, err := p.w.Files.Stat(name)
	return err == nil && info.Mode.IsDir() || p.isLarge(name)
}
