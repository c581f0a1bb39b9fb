//go:build long

package buildertests

import "testing"

func TestOurReaderAgreesWithPowerShellAtLength(t *testing.T) {
	t.Parallel()
	compareWithPowerShell(t, "Legacy", 500, 3)
}

func TestOurReaderAgreesWithPowerShell7(t *testing.T) {
	t.Parallel()
	compareWithPowerShell(t, "Windows", 150, 4)
}
