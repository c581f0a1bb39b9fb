//go:build long

package buildertests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestAReleasedInstallIsVerifiedRepeatedAndRemoved(t *testing.T) {
	forEach(t, managers, func(t *testing.T, manager string) {
		const released = "/lab/released"
		g := newGuest(t, manager)
		putProgram(t, g, released, lab.Released(t, systemOf(g)))
		original := g.Listing(t)
		options := []string{"--service-manager", manager, "--extra-args=--max-pods=9", "--environment=A=b"}
		installReleased := func() { g.Kubeletsvc(t, released, nil, append([]string{"install"}, options...)...).OK(t) }

		installReleased()
		for _, method := range []report.Method{report.Static, report.Live} {
			result := requireWired(t, lab.Result(t, g, "verify", "--verify-method", string(method)), method)
			assert.Contains(t, result.Argv, "--max-pods=9")
		}
		assert.Empty(t, lab.Result(t, g, "remove").Error)
		assert.Equal(t, original, g.Listing(t), "removed as it was released")

		installReleased()
		install(t, g, options...)
		assert.False(t, install(t, g, options...).Changed)
		assert.Empty(t, lab.Result(t, g, "remove").Error)
		assert.Equal(t, original, g.Listing(t), "removed after a repeat")
	})
}
