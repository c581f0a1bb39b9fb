// Package full is the program kubeletsvc: the agent, and what only a workstation needs.
package full

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/agent"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/isolate"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

var lint = cli.Operation{
	Name: spec.Lint, Arguments: "TEMPLATE...", ArgumentsOption: "kubeadm_config",
	Short: "Check Cluster API templates without an image",
	Example: `  # Files and folders
  kubeletsvc lint clusters/

  # Rendered templates, as if each pool without a version ran 1.35
  kustomize build overlays/prod | kubeletsvc lint --kubelet-version 1.35 -`,
}

// Run does the job that the arguments ask for, and returns the exit status.
func Run(args []string, streams cli.Streams) int {
	// Progress is shown only on a terminal, because a pipeline's log would fill with it.
	var progress io.Writer
	if cli.IsTerminal(streams.Err) {
		progress = streams.Err
	}
	program := cli.Program{
		Engine:     isolate.Runner(progress),
		Operations: []cli.Operation{lint},
		Commands:   []*cobra.Command{reportCommand(), ansibleTaskCommand()},
	}
	return agent.Run(program, args, streams)
}

// ansibleTaskCommand is what the collection's action plugin runs on the controller.
func ansibleTaskCommand() *cobra.Command {
	return &cobra.Command{Use: "ansible-task", Hidden: true, RunE: func(command *cobra.Command, _ []string) error {
		return host.ServeAnsible(command.InOrStdin(), command.OutOrStdout())
	}}
}
