package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// command is install, verify or remove.
type command struct {
	engine.Request
	format, optionsFile, reportFile string
	isVerbose                       bool
}

func (c *command) ownOptions() []spec.Option {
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
			Value: spec.Text(&c.reportFile),
		},
		{Name: "verbose", Help: "name each file that is read and each command that is run", Value: spec.Bool(&c.isVerbose)},
	}
	if c.Operation != spec.Verify {
		options = append(options, spec.Option{
			Name:  "dry_run",
			Help:  "show what would change, and change nothing",
			Value: spec.Bool(&c.DryRun),
		})
	}
	return options
}

// Options describes all that an operation takes on the command line.
func Options(operation spec.Operation) []spec.Option {
	c := &command{Request: engine.Request{Operation: operation}}
	return append(c.Spec.Options(operation, registry.Names()), c.ownOptions()...)
}

func operate(run engine.Runner, operation spec.Operation, args []string, stdout, stderr io.Writer) int {
	c := &command{Request: engine.Request{Operation: operation, Agent: process.OwnProgram}, format: "text"}
	c.Stdin = os.Stdin
	var result report.Result
	switch err := c.parse(args); {
	case errors.Is(err, flag.ErrHelp):
		c.printHelp(stdout)
		return report.ExitOK
	case err != nil:
		result = report.Failure(err)
	default:
		ctx, stop := process.UntilInterrupted()
		defer stop()
		if c.isVerbose {
			c.Verbose = stderr
		}
		result = run(ctx, c.Request)
	}
	if c.reportFile != "" {
		if err := os.WriteFile(c.reportFile, result.Render(report.FormatOf(c.reportFile), false), 0o644); err != nil {
			result.Error = strings.TrimSpace(result.Error + "\nreport_file: " + err.Error())
		}
	}
	if result.Error != "" && c.format == "text" {
		stdout = stderr
	} else if result.Error != "" {
		fmt.Fprintln(stderr, "kubeletsvc:", result.Error)
	}
	_, _ = stdout.Write(result.Render(c.format, wantsColour(stdout)))
	return result.ExitStatus()
}

func (c *command) parse(args []string) error {
	given := map[string]any{}
	set := flag.NewFlagSet("kubeletsvc", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	// Every operation accepts install's options here, so that Decode can explain why one does not apply.
	for _, option := range append(new(spec.Spec).Options(spec.Install, nil), c.ownOptions()...) {
		collect := func(value string) error {
			given[option.Name] = collected(option, given[option.Name], value)
			// The format takes effect at once, so that an error in a later option is printed in it.
			if option.Name == "format" && slices.Contains(report.Formats, value) {
				c.format = value
			}
			return nil
		}
		name := strings.ReplaceAll(option.Name, "_", "-")
		if option.Shape == spec.Switch {
			set.BoolFunc(name, "", collect)
		} else {
			set.Func(name, "", collect)
		}
	}
	mistake := c.parseAll(set, args)
	if errors.Is(mistake, flag.ErrHelp) {
		return mistake
	}
	values, err := readOptions(given["options"])
	if err != nil {
		mistake = cmp.Or(mistake, fmt.Errorf("options: %w", err))
	}
	// With a root the path is one inside it, where the working folder means nothing.
	if path, _ := given["kubelet_path"].(string); path != "" && given["root"] == nil && values["root"] == nil {
		given["kubelet_path"] = fromWorkingFolder(path)
	}
	for name, value := range values {
		if _, overridden := given[name]; !overridden {
			given[name] = value
		}
	}
	c.Options = given
	c.Spec, err = spec.Decode(c.Operation, registry.Names(), given, c.ownOptions()...)
	if refusal := spec.CheckReportFile(c.reportFile, given); refusal != nil {
		c.reportFile = ""
		return refusal
	}
	return cmp.Or(mistake, err)
}

// parseAll returns the first mistake. It reads on after one, so that the failure
// reaches the report file and an earlier run's pass does not stay there.
func (c *command) parseAll(set *flag.FlagSet, args []string) error {
	var mistake error
	for len(args) > 0 {
		err := set.Parse(args)
		rest := set.Args()
		switch {
		case errors.Is(err, flag.ErrHelp):
			return cmp.Or(mistake, err)
		case err != nil:
			err = fmt.Errorf("%s; see kubeletsvc %s --help", strings.Replace(err.Error(), ": -", ": --", 1), c.Operation)
		case len(rest) > 0:
			err = fmt.Errorf("unexpected argument %q; write options as --name=value, and see kubeletsvc %s --help",
				rest[0], c.Operation)
		}
		mistake = cmp.Or(mistake, err)
		if len(rest) == len(args) {
			rest = rest[1:] // The flag package stops at a word that it cannot read.
		}
		args = rest
	}
	return mistake
}

// fromWorkingFolder makes a relative path absolute. Where it cannot, the option's own check refuses the path.
func fromWorkingFolder(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || (tree.Style{Drive: "C:"}).IsAbs(path) {
		return path
	}
	return absolute
}

// collected adds one occurrence of an option to the earlier ones. Each
// occurrence of a list is one item, unless it plainly holds several flags.
func collected(option spec.Option, earlier any, value string) any {
	if option.Shape != spec.List && option.Shape != spec.Mapping {
		return value
	}
	list, _ := earlier.([]any)
	items := []string{value}
	name, _, _ := strings.Cut(value, "=")
	holdsSeveralFlags := strings.Contains(value, " --") || strings.Contains(name, " ")
	if option.Shape == spec.List && !option.Whole && holdsSeveralFlags {
		if split, err := flags.Split(value); err == nil {
			items = split
		}
	}
	for _, item := range items {
		if item != "" {
			list = append(list, item)
		}
	}
	return list
}

func readOptions(path any) (map[string]any, error) {
	values := map[string]any{}
	name, _ := path.(string)
	if name == "" {
		return values, nil
	}
	source, err := spec.ReadOptions(name)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(source), &values); err != nil {
		return nil, fmt.Errorf("%s must hold one JSON object of options: %w", name, err)
	}
	spec.EraseCarried(name, values)
	return values, nil
}

func (c *command) printHelp(w io.Writer) {
	fmt.Fprintf(w, "Usage: kubeletsvc %s [options]\n\n", c.Operation)
	for _, option := range Options(c.Operation) {
		form := "=VALUE"
		help := option.Help
		switch {
		case option.Shape == spec.Switch:
			form = "[=BOOL]"
		case option.Shape != spec.Scalar:
			help += " (repeatable)"
		case option.Choices != nil:
			help += ": " + strings.Join(option.Choices, ", ")
		}
		fmt.Fprintf(w, "  %-28s %s\n", "--"+strings.ReplaceAll(option.Name, "_", "-")+form, help)
	}
}
