//go:build long

package buildertests

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/psscript"
)

func TestOurReaderAgreesWithPowerShellAtLength(t *testing.T) {
	t.Parallel()
	compareWithPowerShell(t, psscript.Legacy, 500, 3)
}

func TestOurReaderAgreesWithPowerShell7(t *testing.T) {
	t.Parallel()
	compareWithPowerShell(t, psscript.Core, 100, 4)
}
