package psscript

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/powershell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Shell is a PowerShell, and the way in which it passes arguments.
type Shell struct{ Program, Passing string }

// The shells. Legacy is PowerShell 7 standing in for Windows PowerShell.
var (
	Desktop = Shell{"powershell", "Legacy"}
	Legacy  = Shell{"pwsh", "Legacy"}
	Core    = Shell{"pwsh", "Windows"}
)

// Read asks our reader what a script does.
func (s Shell) Read(t *testing.T, text, flagsFile string) powershell.Start {
	drive := target.Folder(target.Windows, t.TempDir())
	drive.Windows = winsys.NewMemory(nil)
	m := script.NewMachine(drive.Overlay())
	require.NoError(t, m.Write.MkdirAll(`C:\cases`))
	m.Put(`C:\cases\start.ps1`, text)
	m.Put(`C:\cases\`+FlagsFile, flagsFile)
	return powershell.Follow(m, powershell.Service{
		Program:   s.Program,
		Arguments: "-Command $PSNativeCommandArgumentPassing = '" + s.Passing + `'; C:\cases\start.ps1`,
		IsKubelet: func(program string) bool { return program == Kubelet },
	})
}

// Driver runs a batch in one process, and prints its errors. What kubelet gets goes to Log.
const Driver, Log = `C:\cases\each.ps1`, `C:\lab\argv`

// driver gives each script a session of its own. A try block round it would change what its errors do.
const driver = `[Environment]::CurrentDirectory = 'C:\'
foreach ($i in 0..%d) {
    [IO.File]::AppendAllText('C:\lab\argv', 'script' + [char]0)
    $session = [powershell]::Create()
    $null = $session.AddScript('Set-Location C:\; $PSNativeCommandArgumentPassing = "%s"').Invoke()
    $session.Commands.Clear()
    try { $null = $session.AddCommand("C:\cases\$i\start.ps1").Invoke() } catch { "${i}: $_" -replace '\s+', ' ' }
    $session.Streams.Error | ForEach-Object { "${i}: $_" }
    $session.Dispose()
}
`

// Batch is random scripts that our reader decides, with what it says that kubelet gets.
type Batch struct{ texts, predicted []string }

// NewBatch writes the scripts and their driver to a folder, which has to become C:\cases.
func (s Shell) NewBatch(t *testing.T, folder string, count int, seed uint64) Batch {
	lab.Put(t, filepath.Join(folder, "kubelet.exe"), lab.Get(t, lab.Build(t, "windows", "builder-tests/programs/argvlog")))
	lab.Put(t, filepath.Join(folder, "each.ps1"), fmt.Sprintf(driver, count-1, s.Passing))
	random := rand.New(rand.NewPCG(seed, 0))
	var b Batch
	undecided := 0
	for len(b.texts) < count {
		text, flagsFile := New(random)
		start := s.Read(t, text, flagsFile)
		isComputed := func(word flags.Word) bool { return word.Computed }
		if start.Unknown.Text != "" || start.Launch != nil && slices.ContainsFunc(start.Launch.Argv, isComputed) {
			undecided++
			require.Less(t, undecided, count, "the reader decides too few scripts")
			continue
		}
		lab.Put(t, filepath.Join(folder, fmt.Sprint(len(b.texts)), "start.ps1"), text)
		lab.Put(t, filepath.Join(folder, fmt.Sprint(len(b.texts)), FlagsFile), flagsFile)
		record := ""
		if start.Launch != nil {
			record = strings.Join(append([]string{"ran"}, flags.Texts(start.Launch.Argv[1:])...), "\x00") + "\x00"
		}
		b.texts, b.predicted = append(b.texts, flagsFile+text), append(b.predicted, record)
	}
	t.Logf("%d scripts to compare, and %d more that are left undecided", count, undecided)
	return b
}

// Compare holds the predictions against the content of Log. printed is the driver's output.
func (b Batch) Compare(t *testing.T, log, printed string) {
	records := strings.Split(log, "script\x00")[1:]
	require.Len(t, records, len(b.texts))
	for i, record := range records {
		errors := regexp.MustCompile(fmt.Sprintf(`(?m)^%d: .*`, i)).FindAllString(printed, -1)
		assert.Equal(t, record, b.predicted[i], "script %d, with the errors %q:\n%s", i, errors, b.texts[i])
	}
}
