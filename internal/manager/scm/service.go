package scm

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

func init() {
	plan.Register[Service]()
	plan.Register[Recovery]()
	plan.Register[Key]()
}

// Service is a service's configuration, or with no Config its absence.
type Service struct {
	Service string          `json:"service"`
	Config  *winsys.Service `json:"config,omitempty"`
}

func (s Service) Kind() string { return "service" }
func (s Service) Name() string { return s.Service }

func (s Service) Observe(g *guest.Guest) (plan.Item, error) {
	config, err := g.Windows.Service(s.Service)
	return Service{s.Service, config}, err
}

func (s Service) Apply(g *guest.Guest) error { return g.Windows.SetService(s.Service, s.Config) }

func (s Service) Matches(actual plan.Item) bool {
	return strings.EqualFold(s.Describe(), actual.Describe())
}

func (s Service) IsForeign(g *guest.Guest) bool {
	return s.Config != nil && !runsLauncher(g, s.Config.BinPath)
}

// runsLauncher looks through nssm, whose own binPath says nothing.
func runsLauncher(g *guest.Guest, command string) bool {
	if program, _ := splitBinPath(g, command); isNSSM(g, program) {
		parameters, _ := g.Windows.Values(ParametersKey)
		command = parameters["Application"].Text
	}
	return strings.Contains(strings.ToLower(command), version.Program)
}

func (s Service) Describe() string {
	if s.Config == nil {
		return ""
	}
	return fmt.Sprintf("binPath: %s\nstart: %s\ndepends on: %s\n",
		s.Config.BinPath, s.Config.Start, strings.Join(slices.Sorted(slices.Values(s.Config.Dependencies)), ", "))
}

// Recovery is a service's recovery actions.
type Recovery struct {
	Service string          `json:"service"`
	Policy  winsys.Recovery `json:"policy"`
}

var restartForever = Recovery{guest.Service, winsys.Recovery{
	Actions:      slices.Repeat([]winsys.Action{{Type: winsys.Restart, Delay: 10 * time.Second}}, 3),
	ResetSeconds: 24 * 60 * 60,
}}

func (r Recovery) Kind() string { return "recovery actions" }
func (r Recovery) Name() string { return r.Service }

func (r Recovery) Observe(g *guest.Guest) (plan.Item, error) {
	policy, err := g.Windows.Recovery(r.Service)
	return Recovery{r.Service, policy}, err
}

func (r Recovery) Apply(g *guest.Guest) error { return g.Windows.SetRecovery(r.Service, r.Policy) }

func (r Recovery) Describe() string {
	var out strings.Builder
	for _, action := range r.Policy.Actions {
		what := map[int]string{0: "nothing", winsys.Restart: "restart", 2: "reboot", 3: "run a command"}[action.Type]
		fmt.Fprintf(&out, "%s after %s\n", what, action.Delay)
	}
	return out.String()
}

// Key is a registry key with exactly these values, or with none its absence.
type Key struct {
	Path   string        `json:"path"`
	Values winsys.Values `json:"values"`
}

func (k Key) Kind() string { return "registry key" }
func (k Key) Name() string { return `HKLM\` + k.Path }

func (k Key) Observe(g *guest.Guest) (plan.Item, error) {
	values, err := g.Windows.Values(k.Path)
	return Key{k.Path, values}, err
}

func (k Key) Apply(g *guest.Guest) error { return g.Windows.SetValues(k.Path, k.Values) }

// Matches ignores the case of text, which is paths and keywords.
func (k Key) Matches(actual plan.Item) bool {
	other, _ := actual.(Key)
	return (k.Values == nil) == (other.Values == nil) && maps.EqualFunc(k.Values, other.Values, func(a, b winsys.Value) bool {
		same := strings.EqualFold(a.Text, b.Text)
		a.Text = b.Text
		return same && reflect.DeepEqual(a, b)
	})
}

// IsForeign goes by the service, whose settings these are.
func (k Key) IsForeign(g *guest.Guest) bool {
	config, _ := g.Windows.Service(guest.Service)
	return Service{Config: config}.IsForeign(g)
}

func (k Key) Describe() string {
	if k.Values == nil {
		return ""
	}
	out := "[" + k.Name() + "]\n"
	for _, name := range slices.Sorted(maps.Keys(k.Values)) {
		switch value := k.Values[name]; value.Type {
		case winsys.String, winsys.ExpandString:
			out += fmt.Sprintf("%s = %s\n", name, value.Text)
		case winsys.DWord, winsys.QWord:
			out += fmt.Sprintf("%s = %d\n", name, value.Number)
		default:
			out += name + " = (hidden)\n" // Lists hold environments.
		}
	}
	return out
}

func equalFold(a string) func(string) bool {
	return func(b string) bool { return strings.EqualFold(a, b) }
}
