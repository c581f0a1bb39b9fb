package launcher

import (
	"os"
	"time"

	"golang.org/x/sys/windows/svc"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const serviceName = "kubelet"

func (l *launcher) asService() service {
	limits := serviceLimits{connect: connectLimit(pipeTimeout()), handOver: 30 * time.Second, linger: 6 * time.Second}
	return service{
		launcher:     l,
		scm:          windowsSCM{},
		limits:       limits,
		startKubelet: l.start,
	}
}

// pipeTimeout returns how long the SCM waits for a service to connect, or 0 if nobody has set that.
func pipeTimeout() time.Duration {
	values, _ := winsys.Native{}.Values(`SYSTEM\CurrentControlSet\Control`) // What we cannot read counts as not set.
	return time.Duration(values["ServicesPipeTimeout"].Number) * time.Millisecond
}

type windowsSCM struct{}

func (windowsSCM) connected() bool {
	state, err := winsys.State(serviceName)
	return err == nil && state != svc.StartPending
}

func (windowsSCM) movedOn() bool {
	state, _ := winsys.State(serviceName)
	return state == svc.Stopped || state == svc.StartPending
}

func (windowsSCM) standIn(work func()) error {
	return winsys.Serve(serviceName, func() {
		work()
		os.Exit(1)
	})
}
