package scm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

func init() { plan.Register[Service]() }

// Service is a service's configuration. A nil Config means that there is no such service.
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

func (s Service) Apply(_ context.Context, w *target.Writable) error {
	return w.Configure.SetService(s.Service, s.Config)
}

func (s Service) Matches(actual plan.Item) bool {
	return strings.EqualFold(s.Describe(), actual.Describe())
}

func (s Service) IsForeign(g *guest.Guest) bool {
	return s.Config != nil && !runsLauncher(g, s.Config.BinPath)
}

// runsLauncher reports whether a binPath leads to our launcher. Under nssm, the registry names the program.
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
	dependencies := strings.Join(slices.Sorted(slices.Values(s.Config.Dependencies)), ", ")
	return fmt.Sprintf("binPath: %s\nstart: %s\ndepends on: %s\n", s.Config.BinPath, s.Config.Start, dependencies)
}

func equalFold(a string) func(string) bool {
	return func(b string) bool { return strings.EqualFold(a, b) }
}
