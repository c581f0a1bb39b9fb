package scm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Service is a service's configuration. A nil Config means that there is no such service.
type Service struct {
	Service string
	Config  *winsys.Service
}

func (s Service) Kind() string { return "service" }
func (s Service) Name() string { return s.Service }

func (s Service) Observe(t *target.Target) (resource.Item, error) {
	config, err := t.Windows.Service(s.Service)
	return Service{s.Service, config}, err
}

func (s Service) Apply(ctx context.Context, w *target.Writable) error {
	return w.Configure.SetService(ctx, s.Service, s.Config)
}

func (s Service) Matches(actual resource.Item) bool {
	return strings.EqualFold(s.Describe(), actual.Describe())
}

// Fingerprint is the command alone, since Windows may read other settings back in another form.
func (s Service) Fingerprint() string {
	if s.Config == nil {
		return "absent"
	}
	return "runs " + strings.ToLower(s.Config.BinPath)
}

func (s Service) IsForeign(t *target.Target, own resource.OwnFiles) bool {
	if s.Config == nil {
		return false
	}
	command := s.Config.BinPath
	// Under nssm, the command is in the registry.
	if program, _ := t.SplitCommandLine(command); isNSSM(t, program) {
		parameters, _ := t.Windows.Values(ParametersKey)
		command = parameters.Get("Application").Text + " " + parameters.Get("AppParameters").Text
	}
	return !own.AreNamedIn(command)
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
