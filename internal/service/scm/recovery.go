package scm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Recovery is a service's recovery actions.
type Recovery struct {
	Service string
	Policy  winsys.Recovery
}

var actionNames = map[int]string{0: "nothing", winsys.Restart: "restart", 2: "reboot", 3: "run a command"}

var restartForever = Recovery{target.Service, winsys.Recovery{
	Actions:      slices.Repeat([]winsys.Action{{Type: winsys.Restart, Delay: 10 * time.Second}}, 3),
	ResetSeconds: 24 * 60 * 60,
}}

func (r Recovery) Kind() string { return "recovery actions" }
func (r Recovery) Name() string { return r.Service }

func (r Recovery) Observe(t *target.Target) (resource.Item, error) {
	policy, err := t.Windows.Recovery(r.Service)
	return Recovery{r.Service, policy}, err
}

func (r Recovery) Apply(_ context.Context, w *target.Writable) error {
	return w.Configure.SetRecovery(r.Service, r.Policy)
}

func (r Recovery) Describe() string {
	var out strings.Builder
	for _, action := range r.Policy.Actions {
		fmt.Fprintf(&out, "%s after %s\n", actionNames[action.Type], action.Delay)
	}
	return out.String()
}
