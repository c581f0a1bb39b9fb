package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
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
