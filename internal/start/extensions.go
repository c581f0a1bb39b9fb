package start

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// systemd-sysext lays the first kind over /usr and /opt, and systemd-confext the second over /etc.
var (
	systemExtensions        = []string{"/etc/extensions/*", "/var/lib/extensions/*"}
	configurationExtensions = []string{"/var/lib/confexts/*", "/usr/local/lib/confexts/*", "/usr/lib/confexts/*"}
)

// extensions lists the images and folders that are in use. The first of each name wins, and an empty one turns it off.
func extensions(t *target.Target, patterns []string) []string {
	var inUse []string
	isTaken := map[string]bool{}
	for _, extension := range t.Glob(patterns...) {
		name, isImage := strings.CutSuffix(path.Base(extension), ".raw")
		isOff := t.Files.Same(extension, "/dev/null") || !isImage && isEmpty(t, extension)
		if !isOff && !isTaken[name] {
			inUse = append(inUse, extension)
		}
		isTaken[name] = true
	}
	return inUse
}

var kubeletExtension = lazy.Regexp(`(?i)(kubelet|kubernetes|k8s).*\.raw(\.v)?$`)

// mayChangeKubelet goes by the name of an extension that is an image, and looks into one that is a folder.
func mayChangeKubelet(t *target.Target, extension string) bool {
	if kubeletExtension().MatchString(path.Base(extension)) {
		return true
	}
	return slices.ContainsFunc([]string{
		"usr/lib/systemd/system/kubelet.service", "usr/lib/systemd/system/kubelet.service.d", "usr/bin/kubelet",
		"etc/systemd/system/kubelet.service", "etc/systemd/system/kubelet.service.d", "etc/default/kubelet",
		"etc/sysconfig/kubelet",
	}, func(name string) bool {
		_, err := t.Files.Lstat(path.Join(extension, name))
		return err == nil
	})
}
