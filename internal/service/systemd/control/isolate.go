package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
)

const (
	// sandboxUnits has priority over the folders of the administrator and of packages.
	sandboxUnits  = "/run/systemd/system.control/"
	sandboxTarget = "kubeletsvc-probe.target"
	sandboxOutput = "/dev/shm/kubeletsvc-probe.log"
	privateSocket = "/run/systemd/private"
	bootPatience  = 30 * time.Second

	// These units become active at once, and run nothing.
	emptyTarget  = "[Unit]\nDefaultDependencies=no\n"
	emptyService = emptyTarget + "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStop=/bin/true\n"
)

// bootTargets must never do their work in the sandbox, even if the machine has not reached them.
var bootTargets = []string{"sysinit.target", "basic.target", "multi-user.target", "network-online.target"}

// generators would add units to the boot again, such as a login prompt. What they made for the machine stays.
var generators = []string{
	"/etc/systemd/system-generators", "/run/systemd/system-generators", "/usr/local/lib/systemd/system-generators",
	"/usr/lib/systemd/system-generators", "/lib/systemd/system-generators",
}

// machineConditions come out differently in a container.
var machineConditions = []string{
	"Virtualization", "Security", "KernelCommandLine", "ControlGroupController", "Firmware",
}

func (c controller) Isolate(ctx context.Context, runtime string) (manager.Isolation, error) {
	program := c.w.FindProgram("systemd", "/usr/lib/systemd", "/lib/systemd")
	if program == "" {
		return manager.Isolation{}, errors.New("systemd's own program is not in /usr/lib/systemd")
	}
	l, err := unit.LoadKubelet(c.w.Target)
	if err != nil {
		return manager.Isolation{}, err
	}
	for _, condition := range l.Listed("Condition", "Assert") {
		if kind, _, _ := strings.Cut(condition.Text, "="); slices.Contains(machineConditions, kind) {
			return manager.Isolation{}, fmt.Errorf("the condition at %s would ask about the sandbox", condition.Origin)
		}
	}
	running, err := c.listUnits(ctx, "--type=service,target", "--state=active,activating,reloading")
	if err != nil {
		return manager.Isolation{}, err
	}
	// Tools such as hostnamectl need a real bus. It starts only if one of them is run.
	staysReal := []string{
		unit.KubeletName, unit.RuntimeName(runtime),
		"dbus.service", "dbus-broker.service", "systemd-hostnamed.service", "systemd-timedated.service",
	}
	staysReal = append(staysReal, c.usersOfFlagsFile(l)...)
	emptied := map[string]bool{}
	for _, name := range append(running, bootTargets...) {
		if !slices.Contains(staysReal, name) {
			emptied[name] = true
		}
	}

	isolation := manager.Isolation{
		Hide:        slices.Concat(c.additionsTo(emptied), generators, []string{"/run/systemd/transient", privateSocket}),
		Files:       map[string]string{},
		Init:        []string{program, "--unit=" + sandboxTarget, "--log-target=null", "--show-status=no"},
		Environment: []string{"container=kubeletsvc"},
		Output:      sandboxOutput,
		Denial:      c.findDenial(l),
	}
	boot := emptyTarget + "Wants=dbus.socket\n"
	for _, name := range slices.Sorted(maps.Keys(emptied)) {
		boot += "Wants=" + strings.ReplaceAll(name, "%", "%%") + "\n"
		isolation.Files[sandboxUnits+name] = emptyService
		if path.Ext(name) == ".target" {
			isolation.Files[sandboxUnits+name] = emptyTarget
		}
	}
	isolation.Files[sandboxUnits+sandboxTarget] = boot
	// Without an ID, systemd takes this for the first boot and enables the packages' units.
	if id, _ := c.w.Files.ReadFile("/etc/machine-id"); len(id) < 32 {
		isolation.Files["/etc/machine-id"] = strings.Repeat("1", 32) + "\n"
	}
	// The sandbox keeps no journal.
	if !strings.Contains(l.Settings["StandardOutput"].Text, ":") {
		const dropIn = sandboxUnits + unit.KubeletName + ".d/zz-probe.conf"
		isolation.Files[dropIn] = "[Service]\nStandardOutput=append:" + sandboxOutput
	}
	return isolation, nil
}

// usersOfFlagsFile lists the dependencies that name the flags file. One that has done its work on this machine will
// do it again at a node's next boot, when the file holds kubeadm's flags.
func (c controller) usersOfFlagsFile(kubelet unit.Kubelet) []string {
	var names []string
	for _, name := range flags.Texts(kubelet.Listed(unit.PullingKeys...)) {
		dependency, err := kubelet.Index.Load(name)
		if err != nil {
			continue
		}
		scripts := unit.TextOf(c.w.Target, slices.Concat(dependency.Hooks, dependency.Commands)...)
		if _, isUser := scripts.Mention("kubeadm-flags"); isUser {
			names = append(names, name)
		}
	}
	return names
}

// findDenial says what SELinux forbids the machine's systemd to do for a start. The sandbox's would be allowed to.
func (c controller) findDenial(kubelet unit.Kubelet) string {
	const systemd = 1
	for _, file := range slices.Concat([]string{kubelet.Fragment}, kubelet.DropIns, kubelet.Variables.Files) {
		if selinuxForbids(systemd, "read", file) {
			return "SELinux forbids systemd to read " + file + ", which restorecon may correct"
		}
	}
	for _, command := range slices.Concat(kubelet.Hooks, kubelet.Commands) {
		program := unit.ProgramPath(c.w.Target, command)
		if !command.MayFail() && selinuxForbids(systemd, "execute", program) {
			return "SELinux forbids systemd to run " + program + ", which restorecon may correct"
		}
	}
	return ""
}

// additionsTo lists the folders of drop-ins and dependencies that would add to some units.
func (c controller) additionsTo(units map[string]bool) []string {
	var found []string
	for _, dir := range unit.SearchPath {
		entries, _ := c.w.Files.ReadDir(dir) // What cannot be listed adds nothing.
		for _, entry := range entries {
			if units[strings.TrimSuffix(entry.Name, path.Ext(entry.Name))] {
				found = append(found, path.Join(dir, entry.Name))
			}
		}
	}
	return found
}

func (c controller) listUnits(ctx context.Context, filters ...string) ([]string, error) {
	args := append([]string{"list-units", "--plain", "--no-legend", "--full", "--no-pager"}, filters...)
	output, err := c.w.Command(ctx, "systemctl", args...)
	var names []string
	for line := range strings.Lines(output) {
		name, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		names = append(names, name)
	}
	return names, err
}

func (c controller) Boot(ctx context.Context) error {
	standInForJournal()
	var shown properties
	err := errors.New("systemd did not start")
	process.Await(ctx, bootPatience, func() bool {
		// The socket appears a moment before systemd listens on it.
		if c.w.Files.Exists(privateSocket) {
			shown, err = c.show(ctx, unit.KubeletName, "Requires,BindsTo,Wants")
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	// kubeadm writes its files onto a data disk, and not under it, so that is mounted before the flags file is written.
	isNoMount := func(name string) bool { return path.Ext(name) != ".mount" }
	mounts := slices.DeleteFunc(shown.units("Requires", "BindsTo"), isNoMount)
	if wanted := slices.DeleteFunc(shown.units("Wants"), isNoMount); len(wanted) > 0 {
		_ = c.systemctl(ctx, append([]string{"start", "--"}, wanted...)...) // kubelet starts without them too.
	}
	return c.systemctl(ctx, append([]string{"start", "--", sandboxTarget}, mounts...)...)
}

func (c controller) StartAlone(ctx context.Context) error {
	return c.systemctl(ctx, "start", "--no-block", "--job-mode=ignore-dependencies", unit.KubeletName)
}

func (c controller) FailedServices(ctx context.Context) []string {
	failed, _ := c.listUnits(ctx, "--state=failed") // A manager that has gone has none to name.
	return slices.DeleteFunc(failed, func(name string) bool { return name == unit.KubeletName })
}
