// Package agent is the start-up that kubeletsvc-agent and kubeletsvc share. It works out which job the process was
// started for: the live probe's recorder, an Ansible module, or a command such as verify or launch.
package agent

import (
	"io"

	ansiblemodule "github.com/kubeletsvc/packer-plugin-kubelet/ansible-module"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/probe"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
)

// Run does the job, and returns the exit status. The arguments come without the program's name.
// The agent has no extras.
func Run(args []string, stdout, stderr io.Writer, extras cli.Extras) int {
	// The recorder comes first, because its arguments are meant for kubelet and could look like anything.
	if status, isRecorder := probe.Record(args, stdout, stderr); isRecorder {
		return status
	}
	if task, isModule := ansiblemodule.ReadTask(args); isModule {
		return task.Run(stdout, extras.Engine())
	}
	return extras.Run(args, stdout, stderr)
}
