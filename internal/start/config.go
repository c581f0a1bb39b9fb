package start

import (
	"errors"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Config is kubelet's configuration at the next start.
type Config struct {
	kubeletconfig.Node
	// Unreadable is the file that could not be read, if there is one. Node is then incomplete.
	Unreadable *kubeletconfig.FileError
	// MissingDir is the --config-dir, if it does not exist and no hook names it.
	MissingDir string
	// Patches are kubeadm's patches that are on the target. They are looked for only with expected_config.
	Patches []patch.File
}

func (s *Start) loadConfig() Config {
	t := s.Target
	var config Config
	var err error
	judged := slices.DeleteFunc(slices.Clone(s.Command.Args), s.UpgradeRemoves)
	config.Node, err = kubeletconfig.LoadFor(s.Kubelet.Version.Minor(), t.Files, judged)
	errors.As(err, &config.Unreadable)
	if dir := s.Command.Value("config-dir"); dir != "" && !t.Files.Exists(dir) {
		// image-builder's hook makes the folder at each start.
		if !slices.ContainsFunc(s.Service.Today.Effects, func(hook trace.Effect) bool { return hook.Makes(dir) }) {
			config.MissingDir = dir
		}
	}
	if s.Options.ExpectedConfig.IsSet() {
		// Patches only explain a difference, so one that a profile lacks makes no finding unsure.
		t.NotCollected.Overlook(func() { config.Patches = findPatches(t) })
	}
	return config
}

var (
	kubeadmConfig = lazy.Regexp(`^kubeadm.*\.(ya?ml|conf)$`)
	patchFolder   = lazy.Regexp(`patches:[\s{]*directory:\s*["']?([^\s"'}]+)`)
)

// findPatches looks where kubeadm's configuration files say, if those are still there, and in the usual folders and
// one level below them. kubeadm keeps no record of the patches that it applied.
func findPatches(t *target.Target) []patch.File {
	folders := []string{"/etc/kubernetes", "/etc/kubeadm", "/run/kubeadm", "/tmp/kubeadm", "/tmp", "/opt", "/root"}
	folders = append(folders, filesIn(t, folders...)...)
	for _, name := range filesIn(t, "/run/kubeadm", "/etc/kubernetes", "/etc/kubeadm", "/etc") {
		if kubeadmConfig().MatchString(t.Files.Base(name)) {
			content, _ := t.Files.ReadFile(name)
			for _, match := range patchFolder().FindAllSubmatch(content, -1) {
				folders = append(folders, string(match[1]))
			}
		}
	}
	var patches []patch.File
	for _, name := range filesIn(t, folders...) {
		if parsed := patch.ParseName(t.Files.Base(name)); parsed.IsForKubelet() {
			content, _ := t.Files.ReadFile(name) // A patch that cannot be read explains nothing.
			documents, _ := yamltree.Parse(string(content), yamltree.InFile(name))
			patches = append(patches, patch.File{Path: name, Type: parsed.Type, Documents: documents})
		}
	}
	return patches
}

// filesIn lists what is in the folders, in order. Unlike a glob, it passes over a folder that cannot be read.
func filesIn(t *target.Target, folders ...string) []string {
	var names []string
	for _, dir := range folders {
		entries, _ := t.Files.ReadDir(dir)
		for _, entry := range entries {
			names = append(names, t.Files.Path(dir, entry.Name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
