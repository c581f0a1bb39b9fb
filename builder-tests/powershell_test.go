package buildertests

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/psscript"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/powershell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// runEachScript gives each script a session of its own. A try block round it would change what its errors do.
const runEachScript = `param([int]$Count, [string]$Passing)
[Environment]::CurrentDirectory = 'C:\'
foreach ($i in 0..($Count - 1)) {
    [IO.File]::AppendAllText('C:\lab\argv', "script` + "`0" + `")
    $session = [powershell]::Create()
    $null = $session.AddScript("Set-Location C:\; ` + "`$" + `PSNativeCommandArgumentPassing = '$Passing'").Invoke()
    $session.Commands.Clear()
    try { $null = $session.AddCommand("C:\cases\$i\start.ps1").Invoke() } catch { "${i}: $_" -replace '\s+', ' ' }
    $session.Streams.Error | ForEach-Object { "${i}: $_" }
    $session.Dispose()
}
`

// readScript asks our reader what a script does.
func readScript(t *testing.T, passing, text, flagsFile string) powershell.Start {
	drive := target.Folder(target.Windows, t.TempDir())
	drive.Windows = winsys.NewMemory(nil)
	m := script.NewMachine(drive.Overlay())
	require.NoError(t, m.Write.MkdirAll(`C:\cases`))
	m.Put(`C:\cases\start.ps1`, text)
	m.Put(`C:\cases\`+psscript.FlagsFile, flagsFile)
	return powershell.Follow(m, powershell.Service{
		Program: "pwsh", Arguments: "-Command $PSNativeCommandArgumentPassing = '" + passing + `'; C:\cases\start.ps1`,
		IsKubelet: func(program string) bool { return program == psscript.Kubelet },
	})
}

// compareWithPowerShell runs random scripts that our reader decides. With Legacy for its way of passing arguments,
// PowerShell 7 stands in for Windows PowerShell.
func compareWithPowerShell(t *testing.T, passing string, count int, seed uint64) {
	g := lab.NewWindows(t)
	write(t, g, "/k/kubelet.exe", lab.Get(t, lab.Build(t, "windows", "builder-tests/programs/argvlog")))
	write(t, g, "/lab/each.ps1", runEachScript)
	random := rand.New(rand.NewPCG(seed, 0))
	var texts, predicted []string
	undecided := 0
	for len(texts) < count {
		text, flagsFile := psscript.New(random)
		start := readScript(t, passing, text, flagsFile)
		if start.Unknown.Text != "" {
			undecided++
			continue
		}
		write(t, g, fmt.Sprintf("/cases/%d/start.ps1", len(texts)), text)
		write(t, g, fmt.Sprintf("/cases/%d/%s", len(texts), psscript.FlagsFile), flagsFile)
		record := ""
		if start.Launch != nil {
			record = strings.Join(append([]string{"ran"}, flags.Texts(start.Launch.Argv[1:])...), "\x00") + "\x00"
		}
		texts, predicted = append(texts, flagsFile+text), append(predicted, record)
	}
	limit := time.Minute + time.Duration(count)*3*time.Second
	errors := g.RunPowerShell(t, limit, `C:\lab\each.ps1`, fmt.Sprint(count), passing)

	records := strings.Split(lab.Get(t, g.Path("/lab/argv")), "script\x00")[1:]
	require.Len(t, records, count)
	for i, record := range records {
		if record != predicted[i] {
			said := regexp.MustCompile(fmt.Sprintf(`(?m)^%d: .*`, i)).FindAllString(errors, -1)
			t.Errorf("script %d:\n%s\nPowerShell: %q %q\nour reader: %q", i, texts[i], record, said, predicted[i])
		}
	}
	t.Logf("%d scripts compared, and %d more left undecided", count, undecided)
	assert.Less(t, undecided, count/2)
}

func TestOurReaderAgreesWithPowerShell(t *testing.T) {
	t.Parallel()
	compareWithPowerShell(t, "Legacy", 25, 1)
}

func TestNoScriptOutsideTheSubsetIsDecided(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 0))
	for range 20 {
		for _, statement := range psscript.Outside {
			text, flagsFile := psscript.New(random)
			// The first two lines set the variables.
			text = strings.Join(slices.Insert(strings.Split(text, "\n"), 2, statement), "\n")
			assert.NotEmpty(t, readScript(t, "Legacy", text, flagsFile).Unknown.Text, text)
		}
	}
}
