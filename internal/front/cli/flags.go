package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// Given holds each value that a command line gives for each option, by the option's name.
type Given map[string][]string

// AddFlags gives a command a flag for each of the options.
func AddFlags(command *cobra.Command, options ...spec.Option) Given {
	given := Given{}
	for _, option := range options {
		help := option.Help
		switch {
		case repeats(option):
			help += " (repeatable)"
		case option.Choices != nil:
			help += ": " + strings.Join(option.Choices, ", ")
		}
		flag := command.Flags().VarPF(flagValue{option, given}, flagName(option), "", help)
		if option.Shape == spec.Switch {
			flag.NoOptDefVal = "true"
		}
		if option.Choices != nil {
			completions := cobra.FixedCompletions(option.Choices, cobra.ShellCompDirectiveNoFileComp)
			_ = command.RegisterFlagCompletionFunc(flag.Name, completions) // It fails only for an unknown flag.
		}
	}
	return given
}

func flagName(option spec.Option) string { return strings.ReplaceAll(option.Name, "_", "-") }

func repeats(option spec.Option) bool {
	return option.Shape != spec.Scalar && option.Shape != spec.Switch
}

// flagValue only collects. Package spec judges the values afterwards, so that one message names every mistake.
type flagValue struct {
	option spec.Option
	given  Given
}

func (v flagValue) Set(value string) error {
	v.given[v.option.Name] = append(v.given[v.option.Name], value)
	return nil
}

func (v flagValue) String() string { return "" }

// Type uses pflag's names, by which cobra knows whether a flag takes a value and whether it may be repeated.
func (v flagValue) Type() string {
	switch {
	case v.option.Shape == spec.Switch:
		return "bool"
	case repeats(v.option):
		return "stringArray"
	}
	return "string"
}

// Values returns what was given, as Packer and Ansible would give it. Its error names each option that takes one
// value and was given several, because to use only the last would drop the others in silence.
func (g Given) Values(options ...spec.Option) (map[string]any, error) {
	values := map[string]any{}
	var problems []error
	for _, option := range options {
		given := g[option.Name]
		switch {
		case len(given) == 0:
		case repeats(option):
			values[option.Name] = listItems(option, given)
		case len(slices.Compact(slices.Clone(given))) > 1:
			problems = append(problems,
				fmt.Errorf("--%s takes one value, but was given %d; give it once", flagName(option), len(given)))
			fallthrough
		default:
			values[option.Name] = given[0]
		}
	}
	return values, errors.Join(problems...)
}

// listItems takes each value of a repeated flag as one item, unless it plainly holds several of kubelet's flags.
func listItems(option spec.Option, given []string) []any {
	var list []any
	for _, value := range given {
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
	}
	return list
}

// explainFlagError never shows a flag's value, which may be a secret.
func explainFlagError(command *cobra.Command, err error) error {
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if unknown, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown {
		typed := "--" + unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			typed, _, _ = strings.Cut("-"+letters, "=")
		}
		if meant := text.Closest(strings.TrimLeft(typed, "-"), names); meant != "" {
			//nolint:staticcheck // The message is a question, so it ends with a question mark.
			return fmt.Errorf("unknown option %s; did you mean --%s?", typed, meant)
		}
		err = errors.New("unknown option " + typed)
	}
	return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
}
