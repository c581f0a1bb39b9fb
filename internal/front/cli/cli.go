// Package cli is the command line of both programs.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const about = `kubeletsvc installs the kubelet service, and answers three questions about a machine or an image:
do kubeadm's flags reach kubelet, will kubelet start, and does the image fit a Cluster API template?

Exit status: 0 passed, 1 not wired or an error finding, 2 could not run, 3 unknown.`

// Program is the agent, or the full program.
type Program struct {
	// Engine performs the operations.
	Engine engine.Runner
	// Operations and Commands are those that the program has beyond the agent's.
	Operations []Operation
	Commands   []*cobra.Command
}

// Streams are a program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// ExitStatus is what a command returns when it has printed its outcome itself.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Run performs one command and returns its exit status. The arguments come without the program's name.
func (p Program) Run(args []string, streams Streams) int {
	// On Windows cobra would list every process, to see whether Explorer started us, and kubelet would wait for that.
	cobra.MousetrapHelpText = ""

	root := p.root(args)
	root.SetArgs(args)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	if len(args) == 0 {
		fmt.Fprint(streams.Err, about+"\n\n"+root.UsageString())
		return report.ExitCouldNotRun
	}
	err := root.Execute()
	if status, isPrinted := errors.AsType[ExitStatus](err); isPrinted || err == nil {
		return int(status)
	}
	printError(streams.Err, report.Failure(err))
	return report.ExitCouldNotRun
}

func (p Program) root(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:           version.Program,
		Long:          about,
		Example:       verifyExamples,
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra's own --version needs text/template, which keeps the linker from dropping unused methods.
		Run: printVersion,
	}
	root.Flags().Bool("version", false, "print the version")
	root.SetFlagErrorFunc(explainFlagError)
	for _, operation := range append(operations(), p.Operations...) {
		root.AddCommand(operation.command(p.Engine, args))
	}
	root.AddCommand(explainCommand(), flagsCommand())
	root.AddCommand(serviceCommand(launcher.Command, "a settings file", launch))
	root.AddCommand(serviceCommand(launcher.LogCommand, "a log policy", launcher.CopyLog))
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: printVersion})
	root.AddCommand(p.Commands...)
	return root
}

func printError(stderr io.Writer, failure report.Result) {
	fmt.Fprintln(stderr, "kubeletsvc:", report.PrintableLines(failure.Summary()))
}

// IsTerminal reports whether w is a terminal that understands escape sequences.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && os.Getenv("TERM") != "dumb" && isColourTerminal(file)
}
