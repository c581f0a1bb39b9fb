// Package agent is the start-up that kubeletsvc-agent and kubeletsvc share. It works out which job the process was
// started for: the live probe's recorder, an Ansible module, or a command such as verify or launch.
package agent

import (
	ansiblemodule "github.com/kubeletsvc/packer-plugin-kubelet/ansible-module"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/probe"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
)

// Run does the job, and returns the exit status. The arguments come without the program's name.
func Run(program cli.Program, args []string, streams cli.Streams) int {
	if probe.ServeSandbox() {
		return 0
	}
	// The recorder comes early, because its arguments are meant for kubelet and could look like anything.
	if status, isRecorder := probe.Record(args, streams.Out, streams.Err); isRecorder {
		return status
	}
	if task, isModule := ansiblemodule.ReadTask(args); isModule {
		return task.Run(streams.Out, program.Engine)
	}
	return program.Run(args, streams)
}
