package openrc

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
)

// mayAppear reports whether something may create a missing path before kubelet starts.
// If so, its absence leaves the start unknown, and is not an obstacle.
func (r *run) mayAppear(name string) bool {
	// cloud-init applies a configuration that is not in the image, at the first boot.
	if r.t.Files.Exists("/etc/cloud/cloud.cfg") && !r.t.Joined() {
		return true
	}
	_, isNamed := r.textOfBoot().Mention(name)
	if isNamed || r.mountSupplies(name) {
		return true
	}
	return slices.ContainsFunc(slices.Concat(r.services("need"), r.services("want")), func(service flags.Word) bool {
		// A daemon makes folders of its own name, and a script may build a path from parts.
		scripts := trace.ReadScripts(r.t, path.Join("/etc/init.d", service.Text))
		_, namesFolder := scripts.Mention(path.Dir(name))
		_, namesBase := scripts.Mention(path.Base(name))
		return namesFolder && namesBase || slices.Contains(strings.Split(name, "/"), service.Text)
	})
}

// textOfBoot reads the scripts and settings of the other services, and the lists of files to create at boot.
func (r *run) textOfBoot() trace.Scripts {
	if r.bootText != nil {
		return r.bootText
	}
	r.bootText = trace.Scripts{}
	for _, folder := range []string{
		"/etc/init.d", "/etc/conf.d", "/etc/local.d", "/etc/tmpfiles.d", "/usr/lib/tmpfiles.d",
	} {
		names, _ := r.t.Files.Glob(folder + "/*")
		for _, name := range names {
			service, _, _ := strings.Cut(path.Base(name), ".")
			isOurs := service == target.Service && (folder == "/etc/init.d" || folder == "/etc/conf.d")
			if content, err := r.t.Files.ReadFile(name); err == nil && !isOurs {
				r.bootText = append(r.bootText, trace.Script{Text: string(content)})
			}
		}
	}
	return r.bootText
}

// mountSupplies reports whether a path is on a file system that is mounted at boot.
func (r *run) mountSupplies(name string) bool {
	holdsIt := func(point string) bool { return r.t.Files.IsWithin(name, point) }
	return slices.ContainsFunc(mounts.FstabPoints(r.t.Files), holdsIt)
}
