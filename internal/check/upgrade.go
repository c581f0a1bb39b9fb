package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// removedByUpgrade warns that a node needs kubeadm upgrade before its new kubelet. Every stock node has that flag,
// so under strict, which would fail them all, ReleaseNote says it instead.
func removedByUpgrade(s *start.Start) []finding.Finding {
	at := slices.IndexFunc(s.Command.Args, s.UpgradeRemoves)
	if at < 0 || s.Options.Strict {
		return nil
	}
	return one(finding.UpgradeRemovesFlag.At(s.Command.Args[at].Origin, "%s", whatUpgradeRemoves).
		About(finding.Flag(start.PauseFlag)).
		Fixf("Run kubeadm upgrade on this node before you restart it with the new kubelet."))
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
