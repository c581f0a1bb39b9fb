package launcher

import (
	"os"
	"time"

	"golang.org/x/sys/windows/svc"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const serviceName = "kubelet"

func (l *launcher) asService() service {
	return service{
		launcher:     l,
		scm:          windowsSCM{},
		limits:       serviceLimits{connect: 25 * time.Second, handOver: 30 * time.Second, linger: 6 * time.Second},
		startKubelet: l.start,
	}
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
