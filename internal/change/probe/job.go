package probe

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/sandbox"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// order tells the job in a sandbox which start to make.
type order struct {
	Manager          string
	FlagsPath        string
	Flags            []byte
	Awaited          []string
	Recorders        []string
	Version          string
	OutputPath       string
	WithDependencies bool
	Patience         time.Duration
}

// outcome is what the job saw.
type outcome struct {
	canary.Start
	Status manager.Status
	// Output is what the service's commands printed.
	Output         string
	FailedServices []string
}

// described adds the last line of the output to a failure, because the sandbox leaves no log to look at.
func (o outcome) described() canary.Start {
	const longestLine = 200
	// A script under set -x prints its variables. Cutting the line first could leave a credential unrecognised.
	output := secret.HideVariables(secret.Hide(o.Output))
	lastLine := output[strings.LastIndex(output, "\n")+1:]
	if o.Failure != "" && lastLine != "" {
		o.Failure += ": " + strings.ToValidUTF8(lastLine[:min(len(lastLine), longestLine)], "")
	}
	return o.Start
}

// ServeSandbox does this process's part in a probe's sandbox, if it has one, and reports whether it had.
func ServeSandbox() bool {
	return sandbox.Serve(func(input []byte) ([]byte, error) {
		var o order
		if err := json.Unmarshal(input, &o); err != nil {
			return nil, err
		}
		seen, err := o.carryOut(context.Background(), target.ThisMachine())
		if err != nil {
			return nil, err
		}
		return json.Marshal(seen)
	})
}

func (o order) carryOut(ctx context.Context, w *target.Writable) (outcome, error) {
	m, err := registry.Named(o.Manager)
	if err != nil {
		return outcome{}, err
	}
	control := m.Control(w)
	isolator := control.(manager.Isolator)
	if err := isolator.Boot(ctx); err != nil {
		return outcome{}, err
	}
	if err := o.writeFiles(w); err != nil {
		return outcome{}, err
	}
	start := isolator.StartAlone
	if o.WithDependencies {
		start = func(ctx context.Context) error { return control.Start(ctx, target.Service) }
	}
	t := &trial{recorders: recorders{w, o.Recorders}, control: control}
	err = t.run(ctx, o.Patience, start)
	seen := outcome{Start: t.Start, Status: t.status}
	if !seen.Worked() {
		output, _ := w.Files.ReadFile(o.OutputPath) // There may be none.
		seen.Output = strings.TrimSpace(string(output))
		seen.FailedServices = isolator.FailedServices(ctx)
	}
	return seen, err
}

func (o order) writeFiles(w *target.Writable) error {
	files := map[string][]byte{briefPath(w.Target): newBrief(o.Recorders, o.Version)}
	for _, name := range o.Awaited {
		if !w.Files.Exists(name) {
			files[name] = []byte(placeholder)
		}
	}
	files[o.FlagsPath] = o.Flags
	for name, content := range files {
		resolved, err := w.Files.Resolve(name)
		if err != nil {
			return err
		}
		if err := w.Write.MkdirAll(w.Files.Dir(resolved)); err != nil {
			return err
		}
		if err := os.WriteFile(resolved, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
