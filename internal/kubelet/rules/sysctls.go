package rules

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// The rules in this file are about the kernel settings that kubelet gives to pods.

var (
	sysctlName = lazy.Regexp(`^[a-z0-9]([-_a-z0-9]*[a-z0-9])?([./][a-z0-9]([-_a-z0-9]*[a-z0-9])?)*$`)
	ofOnePod   = lazy.Regexp(`^(net[./]|fs[./]mqueue[./]|kernel[./](shm|msg|sem))[a-z0-9_./-]*\*?$`)
	// laterOfOnePod matches what kubelet has taken for one pod's since some release after 1.34.
	laterOfOnePod = lazy.Regexp(`^(user[./][a-z0-9_./-]*|kernel[./]domainname)\*?$`)
)

// unsafeSysctls finds kernel settings that pods cannot be allowed, because they would apply to the whole machine.
func unsafeSysctls(s *start) {
	const path = "allowedUnsafeSysctls"
	for _, pattern := range s.words(path) {
		isLater := laterOfOnePod().MatchString(pattern)
		if !s.windows && !ofOnePod().MatchString(pattern) && (!isLater || s.minor < 37) {
			s.add(s.sysctlFault(path, pattern, s.name(path)).CertainIf(!isLater || s.minor <= 34))
		}
	}
}

// podSysctls checks the names of the kernel settings that every pod starts with.
func podSysctls(s *start) {
	const field = "defaultPodSysctls"
	if s.windows || !s.has(field) || !s.gate("DefaultPodSysctls") {
		return
	}
	names := s.config.Keys(field)
	for _, name := range names {
		path := field + "." + name
		isOfOnePod := ofOnePod().MatchString(name) || laterOfOnePod().MatchString(name)
		if !isOfOnePod || !sysctlName().MatchString(name) {
			s.add(s.sysctlFault(path, name, field))
		} else if other := withDots(name); other != name && slices.Contains(names, other) {
			s.add(s.fieldFault(fields{path, field + "." + other},
				"%s has both %s and %s, which are the same setting.", field, name, other).Fixf("Remove one of them."))
		}
	}
}

func (s *start) sysctlFault(path, name, within string) finding.Finding {
	return s.fieldFault(fields{path}, "kubelet refuses %q in %s, as it knows no such setting of one pod.", name, within).
		Fixf("Keep to net.*, fs.mqueue.*, kernel.shm*, kernel.msg* and kernel.sem, and set others in /etc/sysctl.d.")
}

// withDots respells a name whose parts are separated by slashes. In that form a dot stands for a slash.
func withDots(name string) string {
	if first, _, _ := strings.Cut(name, "."); !strings.Contains(first, "/") {
		return name
	}
	return strings.NewReplacer("/", ".", ".", "/").Replace(name)
}
