// Command barewrapper runs its arguments as a command and does nothing else. No launcher written in Go can add less to
// a start, so make bench compares ours with it.
package main

import (
	"os"
	"os/exec"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if cmd.Run() != nil {
		os.Exit(1)
	}
}
