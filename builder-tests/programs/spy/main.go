// Command spy stands in for the agent. It appends all else that was uploaded with it to /lab/uploads, and then runs
// the real program.
package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	self, _ := os.Executable()
	lab := filepath.VolumeName(self) + "/lab"
	record, err := os.OpenFile(lab+"/uploads", os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		log.Fatal(err)
	}
	uploads, _ := filepath.Glob(filepath.Join(filepath.Dir(self), "*"))
	for _, name := range uploads {
		if content, err := os.ReadFile(name); err == nil && name != self {
			_, _ = record.Write(content)
		}
	}
	_, _ = record.WriteString(strings.Join(os.Args, " "))

	agent := exec.Command(lab+"/kubeletsvc", os.Args[1:]...)
	agent.Stdout, agent.Stderr = os.Stdout, os.Stderr
	if err := agent.Run(); agent.ProcessState == nil {
		log.Fatal(err)
	}
	os.Exit(agent.ProcessState.ExitCode())
}
