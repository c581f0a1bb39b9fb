// Package full is the program kubeletsvc: the agent, and what only a workstation needs.
package full

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/agent"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/isolate"
)

// Run does the job that the arguments ask for, and returns the exit status.
func Run(args []string, streams cli.Streams) int {
	// Progress is shown only on a terminal, because a pipeline's log would fill with it.
	var progress io.Writer
	if cli.IsTerminal(streams.Err) {
		progress = streams.Err
	}
	program := cli.Program{
		Engine:   isolate.Runner(progress),
		Commands: []*cobra.Command{reportCommand()},
	}
	return agent.Run(program, args, streams)
}
