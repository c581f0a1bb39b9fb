package winsvc

import (
	"time"

	"golang.org/x/sys/windows/svc"
)

// replyTime lets the dispatcher acknowledge a stop. A process that exits first
// makes the stop fail, and kubeadm then skips its start.
const replyTime = 100 * time.Millisecond

// Serve connects this process to the SCM, reports Running, and starts work in
// the background. It returns when the service is told to stop.
func Serve(name string, work func()) error { return svc.Run(name, handler(work)) }

type handler func()

func (work handler) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	go work()
	for request := range requests {
		if request.Cmd == svc.Stop || request.Cmd == svc.Shutdown {
			break
		}
		status <- request.CurrentStatus
	}
	status <- svc.Status{State: svc.StopPending}
	time.Sleep(replyTime)
	return false, 0
}
