package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// newerKubelet says so if kubelet is judged by the rules of an older release.
func newerKubelet(s *start.Start) []finding.Finding {
	if s.Kubelet.Version.Minor() <= tables.Newest {
		return nil
	}
	return one(finding.KubeletNewer.At(pos.Origin{File: s.Kubelet.Asked},
		"kubelet is %s, and was judged by the rules of 1.%d. It may refuse what that release accepts.",
		s.Kubelet.Version, tables.Newest).
		Fixf("Use a newer kubeletsvc, or verify a booted guest, where kubelet itself is asked."))
}
