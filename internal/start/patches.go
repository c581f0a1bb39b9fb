package start

import (
	"regexp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// kubeadm keeps no record of the patches that it applied. So they are looked for where
// its configuration files say, if those are still there, and in the usual folders.
var (
	kubeadmConfigFolders = []string{"/run/kubeadm", "/etc/kubernetes", "/etc/kubeadm", "/etc"}
	// Patches are looked for in these folders, and one level below them.
	usualPatchFolders = []string{
		"/etc/kubernetes", "/etc/kubeadm", "/run/kubeadm", "/tmp/kubeadm", "/tmp", "/opt", "/root",
	}
)

func findPatches(t *target.Target) []patch.File {
	var patches []patch.File
	for _, dir := range patchFolders(t) {
		entries, _ := t.Files.ReadDir(dir) // A patch that cannot be read explains nothing.
		for _, entry := range entries {
			name := patch.ParseName(entry.Name)
			if !name.IsForKubelet() {
				continue
			}
			file := patch.File{Path: t.Files.Path(dir, entry.Name), Type: name.Type}
			content, _ := t.Files.ReadFile(file.Path)
			file.Documents, _ = yamltree.Parse(string(content), yamltree.InFile(file.Path))
			patches = append(patches, file)
		}
	}
	return patches
}

func patchFolders(t *target.Target) []string {
	isConfig := regexp.MustCompile(`^kubeadm.*\.(ya?ml|conf)$`)
	directory := regexp.MustCompile(`patches:[\s{]*directory:\s*["']?([^\s"'}]+)`)
	folders := slices.Clone(usualPatchFolders)
	for _, dir := range kubeadmConfigFolders {
		entries, _ := t.Files.ReadDir(dir)
		for _, entry := range entries {
			if !isConfig.MatchString(entry.Name) {
				continue
			}
			content, _ := t.Files.ReadFile(t.Files.Path(dir, entry.Name))
			for _, match := range directory.FindAllSubmatch(content, -1) {
				folders = append(folders, t.Files.Path(string(match[1])))
			}
		}
	}
	for _, dir := range usualPatchFolders {
		entries, _ := t.Files.ReadDir(dir)
		for _, entry := range entries {
			folders = append(folders, t.Files.Path(dir, entry.Name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(folders)))
}
