// Package probe has the real service manager start the real service, with a
// canary in the flags file and a recorder in kubelet's place.
package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
)

const (
	// firstPatience allows for slow dependencies and a cold PowerShell.
	firstPatience = 45 * time.Second
	leastPatience = 3 * time.Second
	lifetime      = 10 * time.Minute
)

// ErrBlocked means that the guest would not run the recorder, so nothing was learnt.
var ErrBlocked = errors.New("the recorder was not allowed to run in kubelet's place")

// Target is the service to probe.
type Target struct {
	Manager    manager.Manager
	Definition manager.Definition
	FlagsFile  string
	// Kubelets lists every program that the service might run as kubelet.
	Kubelets []string
}

// Probe is a guest that is set up for trial starts.
type Probe struct {
	g           *guest.Guest
	journal     *plan.Journal
	control     manager.Controller
	managerName string
	kubelet     string
	flagsFile   string
	patience    time.Duration
}

// Run sets the guest up, calls use, and puts everything back. Each step is
// journalled first, so the next run can finish the job if this one is killed.
func Run(g *guest.Guest, journal *plan.Journal, target Target, use func(*Probe) error) error {
	p := &Probe{g: g, journal: journal, control: target.Manager.Control(g), managerName: target.Manager.Name(), kubelet: target.Kubelets[0], patience: firstPatience}
	before := journal.Mark()
	err := p.setUp(target)
	if err == nil {
		err = use(p)
	}
	// A failed restore outranks whatever else went wrong.
	return cmp.Or(journal.UnwindTo(before), err)
}

// setUp journals in such an order that the service and its dependencies stop, then
// files go back, then file systems, and then a paused service starts again.
func (p *Probe) setUp(target Target) error {
	if err := p.pauseService(); err != nil {
		return err
	}
	stops, err := p.prepareDependencies()
	if err != nil {
		return err
	}
	if p.flagsFile, err = p.g.Files.Resolve(target.FlagsFile); err != nil {
		return err
	}
	items, kubelets, err := p.substitutes(target)
	if err == nil {
		err = p.journal.Ensure(items...)
	}
	if err == nil {
		err = p.journal.Defer(append(stops, p.state(guest.Service, false))...)
	}
	if err != nil {
		return err
	}
	if _, err := p.g.Run(context.TODO(), kubelets[0], "--version"); err != nil {
		return fmt.Errorf("%w: %w", ErrBlocked, err)
	}
	return nil
}

func (p *Probe) state(service string, running bool) plan.Item {
	return manager.ServiceState{Manager: p.managerName, Service: service, Running: running}
}

// pauseService stops a waiting launcher or a crash loop.
func (p *Probe) pauseService() error {
	if err := p.control.Reload(); err != nil {
		return err
	}
	status, err := p.control.Status(guest.Service)
	if err == nil && status.Active {
		err = p.journal.Defer(p.state(guest.Service, true))
	}
	if err != nil || !status.Active && status.Failure == "" {
		return err
	}
	return p.stop()
}

// prepareDependencies mounts file systems now, because kubeadm writes onto a data
// disk and not under it. It returns what stops the rest, which a trial will start.
func (p *Probe) prepareDependencies() (stops []plan.Item, err error) {
	idle, err := p.control.IdleDependencies()
	if err != nil {
		return nil, err
	}
	mounter, canMount := p.control.(manager.Mounter)
	for _, dependency := range slices.Backward(idle) {
		if !canMount || !mounter.IsMount(dependency) {
			stops = append(stops, p.state(dependency, false))
			continue
		}
		if err := p.journal.Defer(p.state(dependency, false)); err != nil {
			return nil, err
		}
		_ = mounter.Mount(dependency) // If kubelet needs it, the trial fails too.
	}
	return stops, nil
}

func (p *Probe) substitutes(target Target) (items []plan.Item, kubelets []string, err error) {
	recorder, err := guest.OwnProgram()
	if err != nil {
		return nil, nil, err
	}
	for _, kubelet := range target.Kubelets {
		if resolved, err := p.g.Files.Resolve(kubelet); err == nil && !slices.ContainsFunc(kubelets, func(k string) bool { return p.g.Files.Equal(k, resolved) }) {
			kubelets = append(kubelets, resolved)
		}
	}
	b := brief{Paths: kubelets, Prober: os.Getpid(), Expires: time.Now().Add(lifetime)}
	if target.Definition.Reach == manager.Wrapper {
		b.Version, _ = p.g.Run(context.TODO(), kubelets[0], "--version")
	}
	encoded, err := json.Marshal(b)
	if err != nil {
		return nil, nil, err
	}
	files := []plan.Item{
		plan.File{Path: briefPath(p.g), Content: encoded, Mode: 0o644},
		plan.File{Path: recordPath(p.g), Absent: true},
		swap{Path: p.flagsFile, content: flags.Format("--" + mark), mode: 0o644},
	}
	// The launcher, like many wrappers, waits for kubelet's configuration file.
	config := p.g.Files.Path(cmp.Or(flags.Meaning(flags.Texts(target.Definition.Args)).Value("config"), guest.ConfigFile))
	if target.Definition.Reach != manager.Kubelet || !p.g.Files.IsAbs(config) {
		config = p.g.Files.Path(guest.ConfigFile)
	}
	for _, name := range append([]string{config}, target.Definition.JoinFiles...) {
		if !p.g.Files.Exists(name) {
			files = append(files, swap{Path: p.g.Files.Path(name), content: []byte("# " + mark + "\n"), mode: 0o644, placeholder: true})
		}
	}
	for _, log := range slices.Compact(slices.Sorted(slices.Values(target.Definition.Logs))) {
		if info, err := p.g.Files.Lstat(log); err != nil || info.Mode.IsRegular() {
			files = append(files, swap{Path: p.g.Files.Path(log), Scratch: true})
		}
	}
	for _, file := range files {
		parents, err := plan.Parents(p.g, file.Name())
		if err != nil {
			return nil, nil, err
		}
		items = append(items, parents...)
	}
	items = append(items, files...)
	for _, kubelet := range kubelets {
		items = append(items, placeRecorder(p.g, kubelet, recorder)...)
	}
	return items, kubelets, nil
}
