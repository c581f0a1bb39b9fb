package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// socketOf returns an endpoint's path in one spelling.
func socketOf(endpoint string) string {
	if pipe := pipeOf(endpoint); pipe != "" {
		return pipe
	}
	socket := strings.ReplaceAll(unixPath(endpoint), `\`, "/")
	if rest, ok := strings.CutPrefix(socket, "/var/run/"); ok {
		return "/run/" + rest
	}
	return socket
}

// unixPath reads a unix: address as a URL, as kubelet does. So in unix://run/a.sock, "run" is a host and is dropped.
func unixPath(endpoint string) string {
	rest, hasHost := strings.CutPrefix(endpoint, "unix://")
	if slash := strings.Index(rest, "/"); hasHost && slash >= 0 {
		return rest[slash:]
	}
	return strings.TrimPrefix(endpoint, "unix:")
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
func (r runtime) movedSocket(s *start.Start, listening, endpoint flags.Word) []finding.Finding {
	t := s.Target
	kubelets := socketOf(endpoint.Text)
	own := socketOf(listening.Text)
	if kubelets == "" || !strings.HasPrefix(own, "/") || t.Files.Equal(kubelets, own) || t.Files.Same(kubelets, own) {
		return nil
	}
	// Something that names kubelet's socket may make it a link to the runtime's.
	makers := slices.Concat(serviceFiles(t, r.service), t.Glob("/etc/tmpfiles.d/*", "/usr/lib/tmpfiles.d/*"))
	if anyContains(settingLines(t, makers...), strings.TrimPrefix(kubelets, "/run")) {
		return nil
	}
	return one(finding.RuntimeAbsent.At(listening.Origin,
		"%s listens at %s, but kubelet connects to %s, and stops when nothing answers.",
		r.program, listening.Text, endpoint.Text).
		Lacking(finding.File(kubelets)).About(finding.Field(endpointField)).
		Fixf("Correct this address, or criSocket or containerRuntimeEndpoint."))
}

// optionOfService returns the last value that a service's files give to one of its program's options.
func optionOfService(t *target.Target, service string, option *regexp.Regexp) flags.Word {
	lines := settingLines(t, serviceFiles(t, service)...)
	if t.Windows != nil {
		if found, _ := t.Windows.Service(service); found != nil {
			lines = flags.Words(pos.Origin{}, found.BinPath)
		}
	}
	var value flags.Word
	for _, line := range lines {
		for _, match := range option.FindAllStringSubmatch(line.Text, -1) {
			value = flags.Word{Text: strings.Join(match[1:], ""), Origin: line.Origin}
		}
	}
	return value
}
