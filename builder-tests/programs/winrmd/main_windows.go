// Command winrmd is enough of a WinRM server for Packer and Ansible, with SSH on the next port.
//
//	winrmd PORT USER PASSWORD PWSH
package main

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/kubeletsvc/packer-plugin-kubelet/examples/demo/sshd"
)

const (
	shellURI    = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"
	maxEnvelope = 500 << 10 // the default since Windows Server 2012
)

var (
	user, password, pwsh string
	requests             atomic.Int64
	commands             sync.Map
)

func main() {
	// ansible-core 2.14 calls PowerShell from within PowerShell, and finds a copy of us by that name.
	if strings.HasSuffix(strings.ToLower(os.Args[0]), "powershell.exe") {
		cmd := exec.Command(os.Getenv("LAB_PWSH"), os.Args[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		_ = cmd.Run()
		os.Exit(cmd.ProcessState.ExitCode())
	}
	port, _ := strconv.Atoi(os.Args[1])
	user, password, pwsh = os.Args[2], os.Args[3], os.Args[4]
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port+1))
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(sshd.Serve(listener, password, shell)) }()
	http.HandleFunc("/requests", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, requests.Load()) })
	http.HandleFunc("/wsman", serve)
	log.Fatal(http.ListenAndServe(fmt.Sprint("127.0.0.1:", port), nil))
}

// shell runs PowerShell 7 in place of Wine's own, which does nothing. It needs a console.
func shell(line string) *exec.Cmd {
	line = strings.TrimSpace(line)
	cmd := exec.Command(`C:\windows\system32\cmd.exe`)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW, CmdLine: "cmd.exe /c " + line}
	if program, rest, _ := strings.Cut(line, " "); strings.HasPrefix(strings.ToLower(program), "powershell") {
		cmd.Path, cmd.SysProcAttr.CmdLine = pwsh, `"`+pwsh+`" `+rest
	}
	cmd.Dir, cmd.Env = `C:\`, append(os.Environ(), "LAB_PWSH="+pwsh, `PATH=C:\lab;`+os.Getenv("PATH"))
	return cmd
}

type request struct {
	Action    string   `xml:"Header>Action"`
	MessageID string   `xml:"Header>MessageID"`
	Command   string   `xml:"Body>CommandLine>Command"`
	Arguments []string `xml:"Body>CommandLine>Arguments"`
	Send      stream   `xml:"Body>Send>Stream"`
	Receive   stream   `xml:"Body>Receive>DesiredStream"`
	Signal    stream   `xml:"Body>Signal"`
}

type stream struct {
	ID   string `xml:"CommandId,attr"`
	End  string `xml:"End,attr"`
	Data string `xml:",chardata"`
}

func serve(w http.ResponseWriter, r *http.Request) {
	requests.Add(1)
	if givenUser, givenPassword, _ := r.BasicAuth(); givenUser != user || givenPassword != password {
		http.Error(w, "unauthorized", http.StatusUnauthorized)
		return
	}
	var in request
	if err := xml.NewDecoder(http.MaxBytesReader(w, r.Body, maxEnvelope)).Decode(&in); err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	w.Header().Set("Content-Type", "application/soap+xml;charset=UTF-8")
	fmt.Fprintf(w, `<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing" `+
		`xmlns:x="http://schemas.xmlsoap.org/ws/2004/09/transfer" xmlns:w="http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd" xmlns:rsp="%s">`+
		`<s:Header><a:Action>%sResponse</a:Action><a:RelatesTo>%s</a:RelatesTo></s:Header><s:Body>%s</s:Body></s:Envelope>`,
		shellURI, in.Action, in.MessageID, answer(in))
}

func answer(in request) string {
	id := rand.Text()
	found, _ := commands.Load(in.Send.ID + in.Receive.ID + in.Signal.ID)
	c, _ := found.(*command)
	switch action := path.Base(in.Action); {
	case action == "Create":
		return `<x:ResourceCreated><a:ReferenceParameters><w:SelectorSet><w:Selector Name="ShellId">` + id +
			`</w:Selector></w:SelectorSet></a:ReferenceParameters></x:ResourceCreated><rsp:Shell><rsp:ShellId>` + id + `</rsp:ShellId></rsp:Shell>`
	case action == "Command":
		commands.Store(id, start(strings.Join(append([]string{in.Command}, in.Arguments...), " ")))
		return "<rsp:CommandResponse><rsp:CommandId>" + id + "</rsp:CommandId></rsp:CommandResponse>"
	case c == nil:
	case action == "Send":
		data, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(in.Send.Data))
		if _, _ = c.stdin.Write(data); strings.EqualFold(in.Send.End, "true") {
			_ = c.stdin.Close()
		}
		return "<rsp:SendResponse/>"
	case action == "Receive":
		return "<rsp:ReceiveResponse>" + c.receive(in.Receive.ID) + "</rsp:ReceiveResponse>"
	case action == "Signal":
		_ = c.stdin.Close()
		return "<rsp:SignalResponse/>"
	}
	return ""
}

type command struct {
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr strings.Builder
	done           chan struct{}
}

func start(line string) *command {
	c := &command{cmd: shell(line), done: make(chan struct{})}
	c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = &c.stdout, &c.stderr, time.Second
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
		return fmt.Sprintf(`<rsp:Stream Name=%q CommandId=%q>%s</rsp:Stream>`, name, id, base64.StdEncoding.EncodeToString([]byte(text.String())))
	}
	return encode("stdout", &c.stdout) + encode("stderr", &c.stderr) + fmt.Sprintf(
		`<rsp:CommandState CommandId=%q State="%s/CommandState/Done"><rsp:ExitCode>%d</rsp:ExitCode></rsp:CommandState>`, id, shellURI, c.cmd.ProcessState.ExitCode())
}
