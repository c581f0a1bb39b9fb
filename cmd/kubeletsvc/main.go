// Command kubeletsvc is the guest program: a command-line tool, an Ansible
// module, the launcher, and the live probe's recorder.
package main

import (
	"os"

	ansiblemodule "github.com/kubeletsvc/packer-plugin-kubelet/ansible-module"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/probe"
)

func main() {
	args := os.Args[1:]
	if status, isRecorder := probe.Record(args, os.Stdout, os.Stderr); isRecorder {
		os.Exit(status)
	}
	if task, isModule := ansiblemodule.ReadTask(args); isModule {
		os.Exit(task.Run(os.Stdout))
	}
	os.Exit(cli.Run(args, os.Stdout, os.Stderr))
}
