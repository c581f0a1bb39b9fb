// Package cli is the guest program's command line.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

const usage = `kubeletsvc installs the kubelet service, and proves that kubeadm's flags reach kubelet.

Usage:
  kubeletsvc install [options]   install or repair the service, then verify it
  kubeletsvc verify [options]    verify the service, whoever installed it
  kubeletsvc remove [options]    take away what install added
  kubeletsvc flags FILE          print a flags file's arguments as JSON
%s  kubeletsvc version

"kubeletsvc install --help" lists the options.
Exit status: 0 wired, 1 not wired or an error finding, 2 could not run, 3 unknown.
`

// Run performs one of the agent's commands and returns its exit status.
func Run(args []string, stdout, stderr io.Writer) int { return Extras{}.Run(args, stdout, stderr) }

// Run performs one command, of the agent or of the extras, and returns its exit status.
func (e Extras) Run(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		fmt.Fprintf(stderr, usage, e.usageLines())
		return report.ExitCouldNotRun
	}
	if e.Guide != nil {
		if status, isAnswered := e.Guide(args, stdout, stderr); isAnswered {
			return status
		}
	}
	var status int
	var err error
	command := args[0]
	rest := args[1:]
	for _, extra := range e.Commands {
		if extra.Name == command {
			return extra.Run(rest, stdout, stderr)
		}
	}
	switch command {
	case string(spec.Install), string(spec.Verify), string(spec.Remove):
		return operate(e.Engine(), spec.Operation(command), rest, stdout, stderr)
	case "flags":
		err = withOne(rest, "a flags file", func(path string) error { return printFlags(path, stdout) })
	case launcher.Command:
		err = withOne(rest, "a settings file", func(path string) (err error) {
			status, err = launcher.Run(path)
			return err
		})
	case launcher.LogCommand:
		err = withOne(rest, "a log policy", launcher.CopyLog)
	case "version", "--version":
		fmt.Fprintf(stdout, "kubeletsvc %s (%s)\n", version.Number, version.Signature)
	case "help", "--help", "-h":
		fmt.Fprintf(stdout, usage, e.usageLines())
	default:
		err = fmt.Errorf("unknown command %q; the commands are install, verify, remove, flags%s and version",
			command, e.names())
	}
	if err != nil {
		fmt.Fprintln(stderr, "kubeletsvc:", err)
		return report.ExitCouldNotRun
	}
	return status
}

func withOne(args []string, what string, use func(string) error) error {
	if len(args) != 1 {
		return errors.New("this command takes one argument: " + what)
	}
	return use(args[0])
}

func printFlags(path string, stdout io.Writer) error {
	content, err := spec.ReadInput(path)
	if err != nil {
		return err
	}
	file, err := flags.ParseFile(content)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	_, err = stdout.Write(report.ASCIIJSON(file.Args))
	return err
}

func wantsColour(w io.Writer) bool {
	return os.Getenv("NO_COLOR") == "" && IsTerminal(w)
}

// IsTerminal reports whether w is a terminal that understands escape sequences.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && os.Getenv("TERM") != "dumb" && isColourTerminal(file)
}
