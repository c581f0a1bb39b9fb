package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
)

// Extras is what the full program adds to the agent. The agent's own is the zero value.
type Extras struct {
	// Runner takes the place of engine.Run, so that root may name more than a folder.
	Runner   engine.Runner
	Commands []Command
	// Guide sees the arguments first, and answers those that ask for help or for completion.
	Guide func(args []string, stdout, stderr io.Writer) (status int, isAnswered bool)
}

// Command is a command that only the full program has.
type Command struct {
	Name string
	// Arguments and Help make the command's line in the usage text, as in "FILE" and "print a file".
	Arguments, Help string
	// Run is given the arguments after the name, and returns the exit status.
	Run func(args []string, stdout, stderr io.Writer) int
}

// Engine returns the function that performs install, verify and remove.
func (e Extras) Engine() engine.Runner {
	if e.Runner == nil {
		return engine.Run
	}
	return e.Runner
}

func (e Extras) usageLines() string {
	var lines strings.Builder
	for _, command := range e.Commands {
		fmt.Fprintf(&lines, "  kubeletsvc %-19s %s\n", command.Name+" "+command.Arguments, command.Help)
	}
	return lines.String()
}

// names lists the commands, each after a comma.
func (e Extras) names() string {
	var names strings.Builder
	for _, command := range e.Commands {
		names.WriteString(", " + command.Name)
	}
	return names.String()
}
