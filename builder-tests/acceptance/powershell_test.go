package acceptance

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/psscript"
)

// checkPowerShell holds our reader against Windows PowerShell 5.1, which the lab lacks.
func (h host) checkPowerShell(t *testing.T) {
	folder := t.TempDir()
	batch := psscript.Desktop.NewBatch(t, folder, 100, 5)
	h.build(t, fmt.Sprintf(`provisioner "file" {
		source = %q
		destination = "C:/cases"
	}`, filepath.ToSlash(folder)+"/"))
	printed := h.run(t, `powershell.exe -ExecutionPolicy Bypass -NoProfile -File `+psscript.Driver)
	encoded := h.run(t, `[Convert]::ToBase64String([IO.File]::ReadAllBytes('`+psscript.Log+`'))`)
	h.run(t, `Remove-Item -Recurse C:\cases, `+psscript.Log)
	log, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(t, err)
	batch.Compare(t, string(log), printed)
}
