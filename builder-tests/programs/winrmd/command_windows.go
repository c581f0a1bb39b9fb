package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// shell runs PowerShell 7 in place of Wine's own, which does nothing. It needs a console.
func shell(line string) *exec.Cmd {
	line = strings.TrimSpace(line)
	cmd := exec.Command(`C:\windows\system32\cmd.exe`)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW, CmdLine: "cmd.exe /c " + line}
	if program, rest, _ := strings.Cut(line, " "); strings.HasPrefix(strings.ToLower(program), "powershell") {
		cmd.Path = pwsh
		cmd.SysProcAttr.CmdLine = `"` + pwsh + `" ` + rest
	}
	cmd.Dir = `C:\`
	cmd.Env = append(os.Environ(), "LAB_PWSH="+pwsh, `PATH=C:\lab;`+os.Getenv("PATH"))
	return cmd
}

type command struct {
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr strings.Builder
	done           chan struct{}
}

func start(line string) *command {
	c := &command{cmd: shell(line), done: make(chan struct{})}
	c.cmd.Stdout = &c.stdout
	c.cmd.Stderr = &c.stderr
	c.cmd.WaitDelay = time.Second
	c.stdin, _ = c.cmd.StdinPipe()
	go func() {
		_ = c.cmd.Run()
		close(c.done)
	}()
	return c
}

// receive waits, as the real server does, and hands over the output in one piece at the end.
func (c *command) receive(id string) string {
	select {
	case <-c.done:
	case <-time.After(15 * time.Second):
		return `<rsp:CommandState CommandId="` + id + `" State="` + shellURI + `/CommandState/Running"/>`
	}
	encode := func(name string, text *strings.Builder) string {
		data := base64.StdEncoding.EncodeToString([]byte(text.String()))
		return fmt.Sprintf(`<rsp:Stream Name=%q CommandId=%q>%s</rsp:Stream>`, name, id, data)
	}
	return encode("stdout", &c.stdout) + encode("stderr", &c.stderr) + fmt.Sprintf(
		`<rsp:CommandState CommandId=%q State="%s/CommandState/Done">`+
			`<rsp:ExitCode>%d</rsp:ExitCode></rsp:CommandState>`,
		id, shellURI, c.cmd.ProcessState.ExitCode())
}
