//go:build long

package buildertests

import "testing"

func TestOurReaderAgreesWithPowerShellAtLength(t *testing.T) {
	t.Parallel()
	compareWithPowerShell(t, "powershell", 500, 3)
}

func TestOurReaderAgreesWithPowerShell7(t *testing.T) {
	t.Parallel()
	compareWithPowerShell(t, "pwsh", 150, 4)
}
