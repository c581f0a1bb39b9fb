// Package console gives the full program its help with examples, and its shell completion.
//
// It only describes the commands. Package cli still parses and runs them, so
// that the full program and the agent accept exactly the same command lines.
package console

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

var (
	helpFlags   = []string{"--help", "-help", "-h"}
	ownCommands = []string{"help", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
)

// Guide answers a request for help or for completion, and reports whether the arguments were one.
func Guide(args []string, stdout, stderr io.Writer) (status int, isAnswered bool) {
	root := describeCommands()
	switch {
	case slices.Contains(ownCommands, args[0]):
	case slices.Contains(helpFlags, args[0]):
		args = []string{"help"}
	case len(args) > 1 && slices.Contains(helpFlags, args[1]) && hasCommand(root, args[0]):
		args = []string{"help", args[0]}
	default:
		return 0, false
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.Execute(); err != nil {
		fmt.Fprintln(stderr, "kubeletsvc:", err)
		return report.ExitCouldNotRun, true
	}
	return report.ExitOK, true
}

func hasCommand(root *cobra.Command, name string) bool {
	return slices.ContainsFunc(root.Commands(), func(command *cobra.Command) bool { return command.Name() == name })
}
