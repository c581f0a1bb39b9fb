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
	holdsIt := func(point string) bool { return r.t.Files.IsWithin(name, point) }
	if isNamed || slices.ContainsFunc(mounts.FstabPoints(r.t.Files), holdsIt) {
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

// readTextOfBoot reads the scripts and settings of the other services, and the lists of files to create at boot.
func (r *run) readTextOfBoot() trace.Scripts {
	names := slices.DeleteFunc(r.t.Glob("/etc/init.d/*", "/etc/conf.d/*"), func(name string) bool {
		service, _, _ := strings.Cut(path.Base(name), ".")
		return service == target.Service
	})
	var scripts trace.Scripts
	for _, name := range append(names, r.t.Glob("/etc/local.d/*", "/etc/tmpfiles.d/*", "/usr/lib/tmpfiles.d/*")...) {
		content, _ := r.t.Files.ReadFile(name)
		scripts = append(scripts, trace.Script{Text: string(content)})
	}
	return scripts
}
