package provisioner

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// parseResult believes only a whole result that agrees with the exit status.
// Around it there may be a login banner, or with a terminal, standard error.
func parseResult(out output, step spec.Step) (report.Result, error) {
	var result report.Result
	stdout := "\n" + strings.ReplaceAll(out.stdout, "\r", "")
	start := strings.Index(stdout, "\n{\n")
	isWhole := start >= 0 && json.NewDecoder(strings.NewReader(stdout[start:])).Decode(&result) == nil
	// These steps verify nothing, and so have no verdict.
	if isWhole && result.SchemaVersion != 0 && (step == spec.Keep || step == spec.Undo) {
		return result, nil
	}
	if !isWhole || result.Verdict == "" {
		return result, fmt.Errorf("the guest program gave no result: %w", out.failure())
	}
	isPassingVerdict := result.Verdict == report.Wired || result.Verdict == report.NotJudged
	if result.ExitStatus() == report.ExitOK && (out.status != 0 || !isPassingVerdict) {
		return result, fmt.Errorf("the guest program's result cannot be trusted: %w", out.failure())
	}
	return result, nil
}

// show prints a result, and returns an error if it fails the build. Packer prints
// that error twice, so it is only the first line, and the details are printed here.
func show(ui packersdk.Ui, result report.Result) error {
	text := strings.TrimSpace(result.Text(false))
	if result.ExitStatus() == report.ExitOK {
		ui.Say(text)
		return nil
	}
	headline, details, _ := strings.Cut(text, "\n")
	headline = strings.TrimPrefix(headline, "error: ")
	if details == "" {
		return errors.New(headline)
	}
	ui.Say(text)
	return fmt.Errorf("%s; the details are above", strings.TrimSuffix(headline, ":"))
}

// withoutSecrets is for an error that Packer prints, and that has not been through a result.
func withoutSecrets(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(report.Failure(err).Summary())
}
