package launcher

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/windows/svc"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

const (
	// connectPatience stays under the 30 s after which the SCM gives up.
	connectPatience = 25 * time.Second
	// handOverPatience leaves kubeadm time to restart the service itself.
	handOverPatience = 30 * time.Second
	// lingerPatience stays under the 10 s that kubeadm allows the next start.
	lingerPatience = 6 * time.Second
)

// launchAsService lets kubelet answer the SCM, which graceful node shutdown needs.
// The launcher answers only when kubelet cannot.
func (l *launcher) launchAsService() (int, error) {
	deadline := time.After(connectPatience)
	in, ready := l.readInputs()
	if !ready {
		return 0, standIn(func() {
			l.awaitSettled(handOverPatience)
			l.Log.Printf("kubeadm's files are there and nothing restarted the service; exiting so that recovery does")
		})
	}
	kubelet, err := l.start(in.args)
	if err == nil {
		if err = awaitConnection(kubelet, deadline); err == nil {
			return l.supervise(kubelet), nil
		}
	}
	// A failed start gets no recovery, so turn it into a start and a crash.
	l.Log.Printf("%v; exiting so that recovery tries again", err)
	return 0, standIn(func() { time.Sleep(time.Second) })
}

func awaitConnection(kubelet *child, deadline <-chan time.Time) error {
	for hasConnected := func() bool {
		state, err := winsys.State(guest.Service)
		return err == nil && state != svc.StartPending
	}; !hasConnected(); {
		select {
		case status := <-kubelet.exited:
			if kubelet.exited <- status; !hasConnected() {
				return errors.New("kubelet exited before it connected to the service control manager")
			}
		case <-deadline:
			_ = kubelet.process.Kill()
			<-kubelet.exited
			return fmt.Errorf("kubelet did not connect to the service control manager in %s", connectPatience)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// supervise waits for kubelet, and ends one that hangs on after its service stopped.
func (l *launcher) supervise(kubelet *child) int {
	var overdue <-chan time.Time
	for tick := time.Tick(pollInterval); ; {
		select {
		case status := <-kubelet.exited:
			return status
		case <-overdue:
			l.Log.Printf("kubelet is still running %s after its service stopped; ending it", lingerPatience)
			_ = kubelet.process.Kill()
		case <-tick:
			// StartPending now means that the next launcher is waiting for us.
			if state, _ := winsys.State(guest.Service); overdue == nil && (state == svc.Stopped || state == svc.StartPending) {
				overdue = time.After(lingerPatience)
			}
		}
	}
}

// standIn is the service: Running, and stoppable at once. If work ends first,
// the process exits without reporting Stopped, which is what triggers recovery.
func standIn(work func()) error {
	return winsys.Serve(guest.Service, func() {
		work()
		os.Exit(1)
	})
}
