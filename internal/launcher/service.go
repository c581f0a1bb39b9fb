package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// serviceManager is what the launcher needs of Windows' service control manager (SCM).
type serviceManager interface {
	// connected reports whether a process has answered the SCM since the start began.
	connected() bool
	// movedOn reports whether the service has stopped, or its next start has begun.
	movedOn() bool
	// standIn answers the SCM in kubelet's place, and can be stopped at once. If work
	// returns first, the process exits without reporting Stopped, which triggers recovery.
	standIn(work func()) error
}

// child is a kubelet that the launcher has started.
type child struct {
	kill func()
	// exited is closed once kubelet has exited and its last output is logged. status is then set.
	exited chan struct{}
	status int
}

// serviceLimits are the waits of a launcher that is a service's binPath.
type serviceLimits struct {
	// connect stays under the time after which the SCM gives up.
	connect time.Duration
	// handOver leaves kubeadm time to restart the service itself.
	handOver time.Duration
	// linger stays under the 10 s that kubeadm allows the next start.
	linger time.Duration
}

// connectLimit leaves the launcher time to answer in kubelet's place. pipeTimeout is ServicesPipeTimeout, or 0.
func connectLimit(pipeTimeout time.Duration) time.Duration {
	pipeTimeout = cmp.Or(pipeTimeout, 30*time.Second)
	return pipeTimeout - min(5*time.Second, pipeTimeout/6)
}

// service is a launcher that is a Windows service's binPath.
type service struct {
	*launcher
	scm          serviceManager
	limits       serviceLimits
	startKubelet func(args []string) (*child, error)
}

// run lets kubelet answer the SCM, which graceful node shutdown needs.
// The launcher answers only when kubelet cannot.
func (s service) run() (int, error) {
	deadline := time.After(s.limits.connect)
	in, ready := s.pollInputs()
	if !ready {
		return 0, s.scm.standIn(func() {
			s.awaitSettled(s.limits.handOver)
			s.Log.Printf("kubeadm's files are there and nothing restarted the service; exiting so that recovery does")
		})
	}
	kubelet, err := s.startKubelet(in.args)
	if err == nil {
		err = s.awaitConnection(kubelet, deadline)
	}
	if err != nil {
		// Windows runs no recovery after a failed start, so turn the failure into a start and a crash.
		s.Log.Printf("%v; exiting so that recovery tries again", err)
		return 0, s.scm.standIn(func() { time.Sleep(s.pollInterval) })
	}
	return s.supervise(kubelet), nil
}

func (s service) awaitConnection(kubelet *child, deadline <-chan time.Time) error {
	for !s.scm.connected() {
		select {
		case <-kubelet.exited:
			if !s.scm.connected() {
				return errors.New("kubelet exited before it connected to the service control manager")
			}
		case <-deadline:
			kubelet.kill()
			<-kubelet.exited
			return fmt.Errorf("kubelet did not connect to the service control manager in %s", s.limits.connect)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// supervise waits for kubelet, and ends one that hangs on after its service stopped.
func (s service) supervise(kubelet *child) int {
	var overdue <-chan time.Time
	tick := time.Tick(s.pollInterval)
	for {
		select {
		case <-kubelet.exited:
			return kubelet.status
		case <-overdue:
			s.Log.Printf("kubelet is still running %s after its service stopped; ending it", s.limits.linger)
			kubelet.kill()
		case <-tick:
			if overdue == nil && s.scm.movedOn() {
				overdue = time.After(s.limits.linger)
			}
		}
	}
}
