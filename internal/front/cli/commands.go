package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "explain [CODE]",
		Short:             "Say what a finding means and how to fix it, or list the codes",
		Example:           "  kubeletsvc explain flags-lost",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(finding.Codes(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(command *cobra.Command, args []string) error {
			page, err := explain(args)
			if err == nil {
				_, err = io.WriteString(command.OutOrStdout(), page)
			}
			return err
		},
	}
}

func explain(args []string) (string, error) {
	if len(args) == 0 {
		return report.ListRules(), nil
	}
	code := args[0]
	if rule := finding.Lookup(finding.Code(code)); rule != nil {
		return report.Explain(rule), nil
	}
	if meant := text.Closest(code, finding.Codes()); meant != "" {
		//nolint:staticcheck // The message is a question, so it ends with a question mark.
		return "", fmt.Errorf("no finding has the code %q; did you mean %s?", code, meant)
	}
	return "", fmt.Errorf("no finding has the code %q; kubeletsvc explain lists the codes", code)
}

func flagsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "flags FILE",
		Short:   "Print a flags file's arguments as JSON",
		Example: "  kubeletsvc flags /var/lib/kubelet/kubeadm-flags.env",
		Args:    oneArgument("a flags file"),
		RunE: func(command *cobra.Command, args []string) error {
			content, err := spec.ReadInput(args[0])
			if err != nil {
				return err
			}
			file, err := flags.ParseFile(content)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			_, err = command.OutOrStdout().Write(report.ASCIIJSON(file.Args))
			return err
		},
	}
}

// serviceCommand is one that a service manager runs to start kubelet, or the launcher to keep its log.
func serviceCommand(name, argument string, run func(argument string) error) *cobra.Command {
	return &cobra.Command{
		Use:                name,
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               oneArgument(argument),
		RunE:               func(_ *cobra.Command, args []string) error { return run(args[0]) },
	}
}

func launch(settings string) error {
	status, err := launcher.Run(settings)
	return cmp.Or[error](err, ExitStatus(status))
}

func oneArgument(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("this command takes one argument: " + what)
		}
		return nil
	}
}

func printVersion(command *cobra.Command, _ []string) {
	fmt.Fprintf(command.OutOrStdout(), "kubeletsvc %s (%s)\n", version.Number, version.Signature)
}
