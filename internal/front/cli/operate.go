package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Operation is a command that runs the engine and prints its result.
type Operation struct {
	Name spec.Operation
	// Short and Example are for the help.
	Short, Example string
	// Arguments shows the words after the command's name, as in "FILE...", and ArgumentsOption is the list option
	// that they are added to. Without them the command takes only options.
	Arguments, ArgumentsOption string
}

const verifyExamples = `  # This machine, with a real start of the service if it has not joined yet
  sudo kubeletsvc verify

  # A finished disk, against the template that will boot it
  kubeletsvc verify --root node.qcow2 --kubeadm-config cluster.yaml

  # Would this node start on the next kubelet?
  sudo kubeletsvc verify --kubelet-path /tmp/kubelet`

const installExamples = `  # See what would change
  sudo kubeletsvc install --extra-args=--max-pods=50 --dry-run

  # Bake a configuration field into an unbooted tree
  kubeletsvc install --root image --kubelet-config 'shutdownGracePeriod: 30s'`

func operations() []Operation {
	return []Operation{
		{Name: spec.Install, Short: "Install or repair the service, then verify it", Example: installExamples},
		{Name: spec.Verify, Short: "Verify the service, whoever installed it", Example: verifyExamples},
		{Name: spec.Remove, Short: "Take away what install added", Example: "  sudo kubeletsvc remove --dry-run"},
	}
}

// command is given the whole command line, to read it again after a mistake.
func (o Operation) command(run engine.Runner, commandLine []string) *cobra.Command {
	use := strings.TrimSpace(string(o.Name) + " " + o.Arguments)
	command := &cobra.Command{Use: use, Short: o.Short, Example: o.Example}
	if o.Arguments == "" {
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	c := &call{operation: o.Name, format: "text"}
	// Every option of an install is accepted, if unseen, so that Decode can explain why it does not apply.
	options := append(new(spec.Spec).Options(spec.Install, registry.Names()), c.ownOptions()...)
	given := AddFlags(command, options...)
	for _, option := range new(spec.Spec).Options(spec.Install, nil) {
		command.Flag(flagName(option)).Hidden = !option.AppliesTo(o.Name)
	}

	perform := func(mistake error) error {
		values, repeated := given.Values(options...)
		request, invalid := c.decode(values)
		return c.perform(command, run, request, cmp.Or(mistake, repeated, invalid))
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		if o.ArgumentsOption != "" {
			given[o.ArgumentsOption] = append(args, given[o.ArgumentsOption]...)
		} else if len(args) > 0 {
			return perform(fmt.Errorf("unexpected argument %q; write options as --name=value, and see %s --help",
				args[0], command.CommandPath()))
		}
		return perform(nil)
	}
	// The options after a mistake still count, so that the failure is printed in the format
	// that was asked for, and an earlier run's pass does not stay in the report file.
	command.SetFlagErrorFunc(func(_ *cobra.Command, mistake error) error {
		clear(given)
		command.Flags().ParseErrorsAllowlist.UnknownFlags = true
		isMalformed := func(word string) bool { return strings.HasPrefix(word, "---") }
		_ = command.Flags().Parse(slices.DeleteFunc(slices.Clone(commandLine), isMalformed))
		return perform(explainFlagError(command, mistake))
	})
	return command
}

// call is one run of an operation, with the options that only the command line has.
type call struct {
	operation           spec.Operation
	format              string
	isVerbose, isDryRun bool
}

func (c *call) ownOptions() []spec.Option {
	const (
		optionsHelp = "a JSON file of options, which keeps secrets off the command line"
		verboseHelp = "show each command line, and name each file that is read and each command that is run"
		dryRunHelp  = "show what would change, and change nothing"
	)
	options := []spec.Option{
		{Name: "format", Help: "how to print the result", Value: spec.Choice(&c.format, report.Formats...)},
		{Name: "options", Help: optionsHelp, Value: spec.Text(new(string))},
		{Name: "verbose", Help: verboseHelp, Value: spec.Bool(&c.isVerbose)},
	}
	if c.operation == spec.Install || c.operation == spec.Remove {
		options = append(options, spec.Option{Name: "dry_run", Help: dryRunHelp, Value: spec.Bool(&c.isDryRun)})
	}
	return options
}

// decode takes in the command line's values, and those of the options file that they do not override.
func (c *call) decode(given map[string]any) (engine.Request, error) {
	values, unreadable := readOptions(given["options"])
	maps.Copy(values, given)
	// With a root the path is one inside it, where the working folder means nothing.
	if path, _ := given["kubelet_path"].(string); path != "" && values["root"] == nil {
		values["kubelet_path"] = fromWorkingFolder(path)
	}
	request, invalid := engine.NewRequest(c.operation, values, c.ownOptions()...)
	request.DryRun = c.isDryRun
	return request, errors.Join(unreadable, invalid)
}

// perform runs the engine, unless the command line has a mistake, and prints the result.
func (c *call) perform(command *cobra.Command, run engine.Runner, request engine.Request, mistake error) error {
	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	ctx, stop := process.UntilInterrupted()
	defer stop()
	request.Stdin = command.InOrStdin()
	if c.isVerbose {
		request.Verbose = stderr
	}
	var result report.Result
	if mistake != nil {
		result = report.Failure(mistake)
	} else {
		result = run(ctx, request)
	}
	result = result.WithError(result.Save(request.Spec.ReportFiles))
	if result.Error != "" && c.format == "text" {
		stdout = stderr
	} else if result.Error != "" {
		printError(stderr, result)
	}
	if c.isVerbose && c.format == "text" {
		c.format = report.VerboseText
	}
	colour := os.Getenv("NO_COLOR") == "" && IsTerminal(stdout)
	if _, err := stdout.Write(result.Render(c.format, colour)); err != nil {
		return fmt.Errorf("cannot print the result: %w", err)
	}
	return ExitStatus(result.ExitStatus())
}

// fromWorkingFolder makes a relative path absolute. Where it cannot, the option's own check refuses the path.
func fromWorkingFolder(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || (tree.Style{Drive: "C:"}).IsAbs(path) {
		return path
	}
	return absolute
}

func readOptions(path any) (map[string]any, error) {
	values := map[string]any{}
	name, _ := path.(string)
	if name == "" {
		return values, nil
	}
	source, err := spec.ReadText(name)
	if err != nil {
		return values, fmt.Errorf("options: %w", err)
	}
	var inFile map[string]any
	if err := json.Unmarshal([]byte(source), &inFile); err != nil {
		return values, fmt.Errorf("options: %s must hold one JSON object of options: %w", name, err)
	}
	maps.Copy(values, inFile)
	// Unmarshal keeps only the last of a repeated key.
	documents, err := yamltree.Parse(source, yamltree.InFile(name))
	if key, again := yamltree.FirstOf(documents...).FirstRepeated(); again != nil {
		return values, fmt.Errorf("options: %s has %s twice; give it once", name, key)
	}
	return values, err
}
