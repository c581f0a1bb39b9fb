package start

import (
	"regexp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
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

func findPatches(t *target.Target) []kubeletconfig.Patch {
	isPatch := regexp.MustCompile(`^kubeletconfiguration[^/]*\.(json|yaml)$`)
	var patches []kubeletconfig.Patch
	for _, dir := range patchFolders(t) {
		entries, _ := t.Files.ReadDir(dir) // A patch that cannot be read explains nothing.
		for _, entry := range entries {
			if isPatch.MatchString(entry.Name) {
				name := t.Files.Path(dir, entry.Name)
				content, _ := t.Files.ReadFile(name)
				patches = append(patches, kubeletconfig.ParsePatch(name, content))
			}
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
