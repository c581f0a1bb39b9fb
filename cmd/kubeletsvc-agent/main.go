// Command kubeletsvc-agent is the program that goes into guests. It is the Ansible module, what Packer uploads, the
// launcher and the live probe's recorder. Every byte of it crosses WinRM, so it links only what a guest needs.
package main

import (
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/agent"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
)

func main() {
	os.Exit(agent.Run(os.Args[1:], os.Stdout, os.Stderr, cli.Extras{}))
}
