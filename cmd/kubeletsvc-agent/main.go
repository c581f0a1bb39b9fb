// Command kubeletsvc-agent is the program that goes into guests. It is the Ansible module, what Packer uploads, the
// launcher and the live probe's recorder. Every byte of it crosses WinRM, so it links only what a guest needs.
package main

import (
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/agent"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
)

func main() {
	streams := cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(agent.Run(cli.Program{Engine: engine.Run}, os.Args[1:], streams))
}
