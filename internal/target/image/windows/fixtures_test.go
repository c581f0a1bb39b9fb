package windows

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit/hivetest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// libraryFile reads a file from the test data of a library that we depend on.
func libraryFile(t *testing.T, module, name string) []byte {
	t.Helper()
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "www.velocidex.com/golang/"+module).Output()
	require.NoError(t, err)
	content, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), name))
	require.NoError(t, err)
	return content
}

// keys is the content of a hive, by path. Parents need not be listed.
type keys map[string]winsys.Values

func text(value string) winsys.Value   { return winsys.Value{Type: winsys.ExpandString, Text: value} }
func number(value uint64) winsys.Value { return winsys.Value{Type: winsys.DWord, Number: value} }
func list(items ...string) winsys.Value {
	return winsys.Value{Type: winsys.MultiString, List: items}
}

func binaryValue(words ...uint32) winsys.Value { return winsys.Value{Type: 3, Bytes: pack(words)} }

func (k keys) hive() []byte { return hivetest.Write(k) }

var (
	pack = hivetest.Pack
	wide = hivetest.Wide
	seal = hivetest.Seal
)
