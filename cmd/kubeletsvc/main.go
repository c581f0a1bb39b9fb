// Command kubeletsvc is the full program. It does all that kubeletsvc-agent does, so it can stand in for the agent in
// a guest. What only a workstation needs belongs here, because this program has no size budget.
package main

import (
	"os"
	"runtime/debug"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/full"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/isolate"
)

func main() {
	isolate.ServeIfReader()
	// A run keeps little and discards much, so Go's default would spend a fifth of its time on collecting.
	debug.SetGCPercent(400)
	os.Exit(full.Run(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
