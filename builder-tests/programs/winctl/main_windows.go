// Command winctl does in a Windows guest what tests would otherwise ask of sc.exe and kubeadm.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/winsvc"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

func main() {
	// A copy named kube-log-runner.exe stands in for that program.
	if strings.Contains(os.Args[0], "log-runner") {
		flag.String("log-file", "", "")
		flag.Parse()
		_ = exec.Command(flag.Arg(0), flag.Args()[1:]...).Run()
		return
	}
	for _, command := range strings.Split(os.Args[1], ",") {
		if err := run(command, os.Args[2:]); err != nil {
			log.Fatal(command, ": ", err)
		}
	}
}

var stateNames = map[svc.State]string{
	svc.Stopped: "Stopped", svc.Running: "Running", svc.Paused: "Paused", svc.StartPending: "StartPending",
}

func run(command string, args []string) error {
	system := winsys.Native{}
	ctx := context.Background()
	switch command {
	case "create":
		name, binPath := args[0], args[1]
		return system.SetService(ctx, name, &winsys.Service{BinPath: binPath, DisplayName: name, Start: winsys.Manual})
	case "delete":
		return system.SetService(ctx, "kubelet", nil)
	case "start":
		return transition(svc.Running, func(s *mgr.Service) error { return s.Start("is", "manual-started") })
	case "kick": // starts without waiting for Running
		return system.Start(ctx, "kubelet")
	case "stop":
		return transition(svc.Stopped, func(s *mgr.Service) error {
			_, err := s.Control(svc.Stop)
			return err
		})
	case "state":
		state, err := winsvc.State("kubelet")
		fmt.Println(stateNames[state])
		return err
	case "processes":
		for _, name := range []string{"kubelet.exe", "kubeletsvc.exe", "nssm.exe"} {
			found, _ := process.Find(name)
			for _, p := range found {
				fmt.Println(name, p.PID)
			}
		}
	case "describe":
		service, _ := system.Service("kubelet")
		running, _ := system.Running("kubelet")
		parameters, _ := system.Values(winsys.ServicesKey + `\kubelet\Parameters`)
		environment, _ := system.Values(`SYSTEM\CurrentControlSet\Control\Session Manager\Environment`)
		path := environment["PATH"].Text + environment["Path"].Text
		fmt.Printf("%+v\nrunning: %v\nparameters: %v\nPATH: %s\n", service, running, parameters, path)
	case "hold": // keeps a file open, unshared, for a time
		duration, _ := time.ParseDuration(args[1])
		name := windows.StringToUTF16Ptr(args[0])
		_, err := windows.CreateFile(name, windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, 0, 0)
		_ = os.WriteFile(`C:\lab\held`, nil, 0o644)
		time.Sleep(duration)
		return err
	case "read": // keeps a file open for a time, as a log collector does: others may write to it, but not rename it
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		duration, _ := time.ParseDuration(args[1])
		time.Sleep(duration)
		return file.Close()
	case "time": // prints when it started a command line, which it then waits for
		cmd := exec.Command(args[0], args[1:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
		fmt.Println(time.Now().Format(time.RFC3339Nano))
		_ = cmd.Run()
	default:
		return errors.ErrUnsupported
	}
	return nil
}

// transition allows the 10 s that kubeadm does.
func transition(want svc.State, ask func(*mgr.Service) error) error {
	reached := func() bool {
		state, err := winsvc.State("kubelet")
		return err == nil && state == want
	}
	if reached() {
		return nil
	}
	began := time.Now()
	scm, err := mgr.Connect()
	if err != nil {
		return err
	}
	defer scm.Disconnect()
	service, err := scm.OpenService("kubelet")
	if err != nil {
		return err
	}
	defer service.Close()
	if err := ask(service); err != nil {
		return err
	}
	if !process.Await(context.Background(), 10*time.Second, reached) || time.Since(began) > 10*time.Second {
		return errors.New("the transition took over 10 s")
	}
	return nil
}
