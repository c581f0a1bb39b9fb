package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// socketOf returns an endpoint's path in one spelling.
func socketOf(endpoint string) string {
	socket := strings.ReplaceAll(unixPath(endpoint), `\`, "/")
	if rest, ok := strings.CutPrefix(socket, "/var/run/"); ok {
		socket = "/run/" + rest
	}
	return cmp.Or(pipeOf(endpoint), socket)
}

// unixPath reads a unix: address as a URL, as kubelet does. So in unix://run/a.sock, "run" is a host and is dropped.
func unixPath(endpoint string) string {
	rest, hasHost := strings.CutPrefix(endpoint, "unix://")
	if slash := strings.Index(rest, "/"); hasHost && slash >= 0 {
		return rest[slash:]
	}
	return strings.TrimPrefix(endpoint, "unix:")
}

const pipeFolder = "//./pipe/"

// pipeOf returns a named pipe in one spelling, or "" for another kind of address. Windows ignores case and repeated
// slashes, and kubelet takes both npipe://./pipe/NAME and npipe:////./pipe/NAME.
func pipeOf(address string) string {
	isSlash := func(c rune) bool { return c == '/' || c == '\\' }
	path := strings.Join(strings.FieldsFunc(strings.TrimPrefix(strings.ToLower(address), "npipe:"), isSlash), "/")
	if name, isPipe := strings.CutPrefix(path, "./pipe/"); isPipe {
		return pipeFolder + name
	}
	if name, isPipe := strings.CutPrefix(path, "pipe/"); isPipe && strings.HasPrefix(address, "npipe:") {
		return pipeFolder + name
	}
	return ""
}

// isServed looks for any sign of something that listens at the endpoint. It never connects.
func isServed(t *target.Target, endpoint string) bool {
	socket := socketOf(endpoint)
	if !strings.HasPrefix(socket, "/") || t.OS != target.Linux {
		// Nothing shows who listens on a port or a pipe, unless it has a runtime's usual name.
		return usualOwner(socket) == ""
	}
	if !t.Lacks(socket) || !t.Lacks(unixPath(endpoint)) {
		return true
	}
	files := t.Glob("/etc/containerd/*.toml", "/etc/containerd/*/*.toml", "/etc/crio/*.conf", "/etc/crio/*/*",
		"/etc/systemd/system/*.s*", "/etc/systemd/system/*.d/*.conf", "/usr/lib/systemd/system/*.socket",
		"/etc/conf.d/*")
	files = slices.DeleteFunc(files, func(name string) bool { return strings.Contains(name, target.Service) })
	// A unit may write /run as %t.
	return anyContains(settingLines(t, files...), strings.TrimPrefix(socket, "/run"))
}

// movedSocket finds a runtime that listens elsewhere than on the usual socket, where kubelet looks for it.
func (r runtime) movedSocket(p *pass, listening, endpoint flags.Word) {
	t := p.Target
	kubelets := socketOf(endpoint.Text)
	own := socketOf(listening.Text)
	if kubelets == "" || !strings.HasPrefix(own, "/") || t.Files.Equal(kubelets, own) || t.Files.Same(kubelets, own) {
		return
	}
	// Something that names kubelet's socket may make it a link to the runtime's.
	makers := slices.Concat(serviceFiles(t, r.service), t.Glob("/etc/tmpfiles.d/*", "/usr/lib/tmpfiles.d/*"))
	if !anyContains(settingLines(t, makers...), strings.TrimPrefix(kubelets, "/run")) {
		r.fails(p, finding.RuntimeAbsent.At(listening.Origin,
			"%s listens at %s, but kubelet connects to %s, and stops when nothing answers.",
			r.program, listening.Text, endpoint.Text).Lacking(finding.File(kubelets)).About(finding.Field(endpointField)).
			Fixf("Correct this address, or criSocket or containerRuntimeEndpoint."))
	}
}
