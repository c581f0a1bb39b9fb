// Command kubeletsvc is the full program. It does all that kubeletsvc-agent does, so it can stand in for the agent in
// a guest. What only a workstation needs belongs here, because this program has no size budget.
package main

import (
	"io"
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/agent"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/console"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report/fleet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
)

func main() {
	image.ServeIfReader()
	var extras cli.Extras
	extras.Commands = []cli.Command{
		{Name: "report", Arguments: "RESULT...", Help: "sum up the results of many hosts or images", Run: fleet.Run},
	}
	extras.Guide = console.Guide
	extras.Runner = image.Runner(terminal())
	os.Exit(agent.Run(os.Args[1:], os.Stdout, os.Stderr, extras))
}

// terminal is where progress is shown. It is nil in a pipeline, whose log would fill with it.
func terminal() io.Writer {
	if cli.IsTerminal(os.Stderr) {
		return os.Stderr
	}
	return nil
}
