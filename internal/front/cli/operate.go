package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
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
	c := &call{Request: engine.Request{Operation: o.Name, Agent: process.OwnProgram}, format: "text"}
	options := append(c.Spec.Options(o.Name, registry.Names()), c.ownOptions()...)
	// Install's other options are accepted unseen, so that Decode can explain why they do not apply.
	unseen := slices.DeleteFunc(c.Spec.Options(spec.Install, nil), func(other spec.Option) bool {
		return slices.ContainsFunc(options, func(option spec.Option) bool { return option.Name == other.Name })
	})
	options = append(options, unseen...)
	given := AddFlags(command, options...)
	for _, option := range unseen {
		command.Flag(flagName(option)).Hidden = true
	}

	perform := func(mistake error) error {
		values, repeated := given.Values(options...)
		invalid := c.decode(values)
		return c.perform(command, run, cmp.Or(mistake, repeated, invalid))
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

// call is one run of an operation.
type call struct {
	engine.Request
	format, optionsFile string
	reportFiles         []string
	isVerbose           bool
}

func (c *call) ownOptions() []spec.Option {
	options := []spec.Option{
		{Name: "format", Help: "how to print the result", Value: spec.Choice(&c.format, report.Formats...)},
		{
			Name:  "options",
			Help:  "a JSON file of options, which keeps secrets off the command line",
			Value: spec.Text(&c.optionsFile),
		},
		{
			Name:  "report_file",
			Help:  "also write the result here: JUnit for .xml, SARIF for .sarif, text for .txt, otherwise JSON",
			Value: spec.Texts(&c.reportFiles),
		},
		{
			Name:  "verbose",
			Help:  "show each command line, and name each file that is read and each command that is run",
			Value: spec.Bool(&c.isVerbose),
		},
	}
	if c.Operation == spec.Install || c.Operation == spec.Remove {
		options = append(options, spec.Option{
			Name:  "dry_run",
			Help:  "show what would change, and change nothing",
			Value: spec.Bool(&c.DryRun),
		})
	}
	return options
}

// decode takes in the command line's values, and those of the options file that they do not override.
func (c *call) decode(given map[string]any) error {
	values, unreadable := readOptions(given["options"])
	// With a root the path is one inside it, where the working folder means nothing.
	if path, _ := given["kubelet_path"].(string); path != "" && given["root"] == nil && values["root"] == nil {
		given["kubelet_path"] = fromWorkingFolder(path)
	}
	for name, value := range values {
		if _, overridden := given[name]; !overridden {
			given[name] = value
		}
	}
	var invalid error
	c.Options = given
	c.Spec, invalid = spec.Decode(c.Operation, registry.Names(), given, c.ownOptions()...)
	problems := []error{unreadable, invalid}
	c.reportFiles = slices.DeleteFunc(c.reportFiles, func(path string) bool {
		refusal := spec.CheckReportFile(path, given)
		problems = append(problems, refusal)
		return refusal != nil
	})
	return errors.Join(problems...)
}

// perform runs the engine, unless the command line has a mistake, and prints the result.
func (c *call) perform(command *cobra.Command, run engine.Runner, mistake error) error {
	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	var result report.Result
	if mistake != nil {
		result = report.Failure(mistake)
	} else {
		ctx, stop := process.UntilInterrupted()
		defer stop()
		c.Stdin = command.InOrStdin()
		if c.isVerbose {
			c.Verbose = stderr
		}
		result = run(ctx, c.Request)
	}
	for _, path := range c.reportFiles {
		if err := result.Save(path); err != nil {
			result.Error = strings.TrimSpace(result.Error + "\n" + err.Error())
		}
	}
	if result.Error != "" && c.format == "text" {
		stdout = stderr
	} else if result.Error != "" {
		printError(stderr, result.Error)
	}
	printed := result.Render(c.format, wantsColour(stdout))
	if c.isVerbose && c.format == "text" {
		printed = []byte(result.VerboseText(wantsColour(stdout)))
	}
	if _, err := stdout.Write(printed); err != nil {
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
		return nil, fmt.Errorf("options: %w", err)
	}
	if err := json.Unmarshal([]byte(source), &values); err != nil {
		return nil, fmt.Errorf("options: %s must hold one JSON object of options: %w", name, err)
	}
	// Unmarshal keeps only the last of a repeated key. It has shown that these tokens can be read.
	decoder := json.NewDecoder(strings.NewReader(source))
	_, _ = decoder.Token()
	for seen := map[json.Token]bool{}; decoder.More(); {
		key, _ := decoder.Token()
		if seen[key] {
			return values, fmt.Errorf("options: %s has %s twice; give it once", name, key)
		}
		seen[key] = true
		_ = decoder.Decode(new(json.RawMessage))
	}
	return values, nil
}
