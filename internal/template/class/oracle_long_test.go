//go:build long

package class

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "record Cluster API's answers")

func TestAgreesWithClusterAPI(t *testing.T) {
	inputs := randomInputs(t)
	var reasons bytes.Buffer
	oracle := exec.Command("go", "run", "-C", "../../../scripts/oracle", ".")
	oracle.Stdin = strings.NewReader(strings.Join(inputs, "\n"))
	oracle.Stderr = &reasons
	output, err := oracle.Output()
	require.NoError(t, err, reasons.String())
	answers := strings.Split(strings.TrimSpace(string(output)), "\n")
	require.Len(t, answers, len(inputs))
	var recorded strings.Builder
	for i, input := range inputs {
		assert.Equal(t, answers[i], answerTo(t, input), input)
		recorded.WriteString(shortened(answers[i]) + "\n")
	}
	if *update {
		require.NoError(t, os.WriteFile(recordedAnswers, []byte(recorded.String()), 0o644))
	}
}
