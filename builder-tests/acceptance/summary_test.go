package acceptance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
)

// summary is what a tester pastes into a report. It names no address, user or password.
type summary struct {
	host     string
	steps    []string
	outcomes map[string]string
}

func newSummary(steps ...string) *summary {
	return &summary{steps: steps, outcomes: map[string]string{}}
}

// run runs a step as a subtest, and reports whether it did not fail.
func (s *summary) run(t *testing.T, step string, check func(*testing.T)) bool {
	return t.Run(step, func(t *testing.T) {
		t.Cleanup(func() { s.outcomes[step] = outcome(t) })
		check(t)
	})
}

func outcome(t *testing.T) string {
	switch {
	case t.Failed():
		return "FAILED"
	case t.Skipped():
		return "left out"
	}
	return "passed"
}

func (s *summary) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\nkubeletsvc %s on %s\n\n", version.Number, cmp.Or(s.host, "a host that did not answer"))
	text.WriteString("| Step | Outcome |\n|---|---|\n")
	for _, step := range s.steps {
		fmt.Fprintf(&text, "| %s | %s |\n", step, cmp.Or(s.outcomes[step], "not reached"))
	}
	return text.String() + "\n"
}

func TestTheSummaryHasEveryStep(t *testing.T) {
	results := newSummary("first", "second", "third")
	results.host = "Windows"
	assert.True(t, results.run(t, "first", func(*testing.T) {}))
	assert.Contains(t, results.String(), "on Windows\n")
	assert.Contains(t, results.String(), "| first | passed |\n| second | not reached |\n| third | not reached |\n")
}
