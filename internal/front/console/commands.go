package console

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report/fleet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

const about = `kubeletsvc installs the kubelet service, and answers three questions about a machine or an image:
do kubeadm's flags reach kubelet, will kubelet start, and does the image fit a Cluster API template?

Exit status: 0 passed, 1 not wired or an error finding, 2 could not run, 3 unknown.`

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

const reportExamples = `  # A summary for a pipeline's page
  kubeletsvc report results --format markdown`

func describeCommands() *cobra.Command {
	root := &cobra.Command{Use: "kubeletsvc", Long: about, Example: verifyExamples}
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.AddCommand(
		operation(spec.Install, "Install or repair the service, then verify it", installExamples),
		operation(spec.Verify, "Verify the service, whoever installed it", verifyExamples),
		operation(spec.Remove, "Take away what install added", "  sudo kubeletsvc remove --dry-run"),
		reportCommand(),
		command("flags FILE", "Print a flags file's arguments as JSON",
			"  kubeletsvc flags /var/lib/kubelet/kubeadm-flags.env"),
		command("version", "Print the version", ""),
	)
	return root
}

func command(use, short, examples string) *cobra.Command {
	// Cobra lists only a command that it could run, though it is never asked to.
	return &cobra.Command{Use: use, Short: short, Example: examples, Run: func(*cobra.Command, []string) {}}
}

func operation(name spec.Operation, short, examples string) *cobra.Command {
	described := command(string(name), short, examples)
	described.ValidArgsFunction = cobra.NoFileCompletions
	for _, option := range cli.Options(name) {
		flag := strings.ReplaceAll(option.Name, "_", "-")
		switch {
		case option.Shape == spec.Switch:
			described.Flags().Bool(flag, false, option.Help)
		case option.Shape != spec.Scalar:
			described.Flags().StringArray(flag, nil, option.Help+"; repeat it for each `value`")
		case option.Choices != nil:
			described.Flags().String(flag, "", option.Help+": "+strings.Join(option.Choices, ", "))
			offerChoices(described, flag, option.Choices)
		default:
			described.Flags().String(flag, "", option.Help)
		}
	}
	return described
}

func reportCommand() *cobra.Command {
	described := command("report FILE|FOLDER...", "Sum up the results of many hosts or images", reportExamples)
	described.Long = fleet.About
	described.Flags().AddGoFlagSet(fleet.Flags())
	offerChoices(described, "format", fleet.Formats)
	return described
}

func offerChoices(command *cobra.Command, flag string, choices []string) {
	completions := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc(flag, completions) // It fails only for a flag that does not exist.
}
