package full

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report/fleet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

const aboutReport = `Sums up the JSON results of many hosts or images. A folder is read with the folders in it.

Exit status, the worst first: 2 something could not be checked, 1 something failed,
3 something is unknown, 0 all passed.`

func reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "report FILE|FOLDER...",
		Short:   "Sum up the results of many hosts or images",
		Long:    aboutReport,
		Example: "  # A summary for a pipeline's page\n  kubeletsvc report results --format markdown",
	}
	format := "text"
	var reportFiles []string
	var showsAll bool
	options := []spec.Option{
		{Name: "format", Help: "how to print the summary", Value: spec.Choice(&format, fleet.Formats...)},
		{Name: "all", Help: "do not cut long lists short in text and Markdown", Value: spec.Bool(&showsAll)},
		{
			Name:  "report_file",
			Help:  "also write the summary here: JUnit for .xml, Markdown for .md, text for .txt, otherwise JSON",
			Value: spec.Texts(&reportFiles),
		},
	}
	given := cli.AddFlags(command, options...)
	command.RunE = func(_ *cobra.Command, paths []string) error {
		values, repeated := given.Values(options...)
		if err := errors.Join(repeated, spec.Set(options, values)); err != nil {
			return err
		}
		return sumUp(command.OutOrStdout(), paths, format, reportFiles, showsAll)
	}
	return command
}

func sumUp(out io.Writer, paths []string, format string, reportFiles []string, showsAll bool) error {
	if len(paths) == 0 {
		return errors.New("there is nothing to sum up; name the files or folders that hold the results")
	}
	for _, path := range reportFiles {
		if err := fleet.CheckReportFile(path); err != nil {
			return fmt.Errorf("report_file: %w", err)
		}
	}
	summary := fleet.Summarise(fleet.Read(paths))
	_, err := out.Write(summary.Render(format, showsAll))
	for _, path := range reportFiles {
		err = errors.Join(err, os.WriteFile(path, summary.Render(fleet.FormatOf(path), showsAll), 0o644))
	}
	if err != nil {
		return fmt.Errorf("cannot write the summary: %w", err)
	}
	return cli.ExitStatus(summary.ExitStatus)
}
