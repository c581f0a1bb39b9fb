// Command winrmd is enough of a WinRM server for Packer and Ansible, with SSH on the next port.
//
//	winrmd PORT USER PASSWORD PWSH
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/kubeletsvc/packer-plugin-kubelet/examples/demo/sshd"
)

var (
	user, password, pwsh string
	requests             atomic.Int64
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
