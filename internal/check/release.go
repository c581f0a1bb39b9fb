package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// newerKubelet says so if kubelet is judged by the rules of an older release.
func newerKubelet(p *pass) {
	if p.minor > tables.Newest {
		p.add(finding.KubeletNewer.In(p.Kubelet.Asked,
			"kubelet is %s, and was judged by the rules of 1.%d. It may refuse what that release accepts.",
			p.Kubelet.Version, tables.Newest).
			Fixf("Use a newer kubeletsvc, or verify a booted guest, where kubelet itself is asked."))
	}
}

// removedByUpgrade warns that a node needs kubeadm upgrade before its new kubelet. Every stock node has that flag,
// so under strict, which would fail them all, ReleaseNote says it instead.
func removedByUpgrade(p *pass) {
	if at := slices.IndexFunc(p.Command.Args, p.UpgradeRemoves); at >= 0 && !p.Options.Strict {
		p.add(finding.UpgradeRemovesFlag.At(p.Command.Args[at].Origin, "%s", whatUpgradeRemoves).
			About(finding.Flag(start.PauseFlag)).
			Fixf("Run kubeadm upgrade on this node before you restart it with the new kubelet."))
	}
}

var whatUpgradeRemoves = fmt.Sprintf("kubelet has no --%s from 1.%d on, and kubeadm upgrade removes it by itself.",
	start.PauseFlag, start.PauseFlagRemovedIn)

// ReleaseNote says so if a start is judged by another release than the installed one.
func ReleaseNote(s *start.Start) string {
	var sentences []string
	if s.Kubelet.IsSupposed {
		sentences = append(sentences, fmt.Sprintf("This was judged by the rules of 1.%d, as kubelet_version asks; "+
			"the installed kubelet is %s.", s.Kubelet.Version.Minor(), cmp.Or(s.Kubelet.Installed, "of no known release")))
	}
	if s.Options.Strict && slices.ContainsFunc(s.Command.Args, s.UpgradeRemoves) {
		sentences = append(sentences, whatUpgradeRemoves)
	}
	return strings.Join(sentences, " ")
}
