// Command legacyshell stands in for Windows PowerShell 5.1. It has the PowerShell 7 that C:\lab\pwsh.txt names run its
// arguments as a command, and pass arguments to programs as 5.1 does. C:\lab\prelude.ps1 may define cmdlets that Wine
// lacks.
package main

import (
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

func main() {
	pwsh, err := os.ReadFile(`C:\lab\pwsh.txt`)
	if err != nil {
		log.Fatal(err)
	}
	options := []string{"-ExecutionPolicy", "Bypass", "-NoProfile"}
	words := slices.DeleteFunc(os.Args[1:], func(word string) bool { return slices.Contains(options, word) })
	prelude, _ := os.ReadFile(`C:\lab\prelude.ps1`)
	command := "$PSNativeCommandArgumentPassing = 'Legacy'; " + string(prelude) + "\n" + strings.Join(words, " ")
	cmd := exec.Command(string(pwsh), append(options, "-Command", command)...)
	// Without a console, PowerShell exits and does nothing.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}
