package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// gap sets the severity of a fault that something later could still put right. It is an error only
// where nothing comes later, and no hook or dependency of the service mentions one of the clues.
func gap(s *start.Snapshot, finding report.Finding, clues ...string) report.Finding {
	return finding.ErrorIf(s.Final && !hooksMention(s, clues...))
}

// hooksMention reports whether anything that runs before kubelet holds one of the words.
func hooksMention(s *start.Snapshot, words ...string) bool {
	earlier := slices.Concat(s.Service.Today.Hooks, s.Service.Today.Dependencies)
	return slices.ContainsFunc(words, func(word string) bool {
		_, isMentioned := earlier.Mention(word)
		return isMentioned
	})
}
