package launcher

import (
	"os"
	"time"

	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/winsvc"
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
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Control`, registry.QUERY_VALUE)
	if err != nil {
		return 0
	}
	defer key.Close()
	milliseconds, _, _ := key.GetIntegerValue("ServicesPipeTimeout") // What we cannot read counts as not set.
	return time.Duration(milliseconds) * time.Millisecond
}

type windowsSCM struct{}

func (windowsSCM) connected() bool {
	state, err := winsvc.State(serviceName)
	return err == nil && state != svc.StartPending
}

func (windowsSCM) movedOn() bool {
	state, _ := winsvc.State(serviceName)
	return state == svc.Stopped || state == svc.StartPending
}

func (windowsSCM) standIn(work func()) error {
	return winsvc.Serve(serviceName, func() {
		work()
		os.Exit(1)
	})
}
