package buildertests

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/psscript"
)

func compareWithPowerShell(t *testing.T, shell psscript.Shell, count int, seed uint64) {
	g := lab.NewWindows(t)
	batch := shell.NewBatch(t, g.Path("/cases"), count, seed)
	printed := g.RunPowerShell(t, 2*time.Minute+time.Duration(count)*3*time.Second, psscript.Driver)
	batch.Compare(t, lab.Get(t, g.Path("/lab/argv")), printed)
}

func TestOurReaderAgreesWithPowerShell(t *testing.T) {
	t.Parallel()
	compareWithPowerShell(t, psscript.Legacy, 20, 1)
}

func TestNoScriptOutsideTheSubsetIsDecided(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 0))
	for range 10 {
		for _, statement := range psscript.Outside {
			text, flagsFile := psscript.New(random)
			// The first two lines set the variables.
			text = strings.Join(slices.Insert(strings.Split(text, "\n"), 2, statement), "\n")
			assert.NotEmpty(t, psscript.Desktop.Read(t, text, flagsFile).Unknown.Text, text)
		}
	}
}
