// Package control talks to a running systemd, on the machine or in a sandbox.
package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

type controller struct{ w *target.Writable }

// New returns the controller of a machine that systemd has booted.
func New(w *target.Writable) manager.Controller { return controller{w} }

func (c controller) systemctl(ctx context.Context, args ...string) error {
	_, err := c.w.Command(ctx, "systemctl", args...)
	return err
}

func (c controller) Reload(ctx context.Context) error { return c.systemctl(ctx, "daemon-reload") }

func (c controller) Start(ctx context.Context, service string) error {
	if service == target.Service {
		// A Type=notify unit would wait for a sign that only a working kubelet gives.
		return c.systemctl(ctx, "start", "--no-block", "--", service)
	}
	return c.systemctl(ctx, "start", "--", service)
}

func (c controller) Stop(ctx context.Context, service string) error {
	stopErr := c.systemctl(ctx, "stop", "--job-mode=ignore-dependencies", "--", service)
	status, err := c.Status(ctx, service)
	switch {
	case err != nil:
		return err
	case status.Active:
		return cmp.Or(stopErr, fmt.Errorf("something started %s again as soon as it had stopped", service))
	case status.Failure != "":
		// This fails for a unit that did not load, which has nothing to reset.
		_ = c.systemctl(ctx, "reset-failed", "--", service)
	}
	return nil
}

func (controller) ForcedStop(service string) string {
	return "systemctl kill --signal=KILL " + quote.Shell(service)
}

// execFailed is the exit status of a process that systemd could not execute.
const execFailed = "203"

// privilegeFailures are the exit statuses for a priority, limit, namespace or label that systemd could not set.
var privilegeFailures = []string{
	"201", "205", "206", "211", "214", "215", "218", "219", "225", "226", "229", "231", "237", "243",
}

// failedCommand finds, in an Exec property, the program and status of a required command that failed.
var failedCommand = lazy.Regexp(`path=(.*?) ; argv.* ignore_errors=no ;.* status=([1-9]\d*)`)

func (c controller) Status(ctx context.Context, service string) (manager.Status, error) {
	shown, err := c.show(ctx, service, "ActiveState,Job,Result,NRestarts,ExecCondition,ExecStartPre,ExecStart")
	if err != nil {
		return manager.Status{}, err
	}
	status := manager.Status{Active: !shown.isIdle()}
	status.Restarts, _ = strconv.Atoi(shown["NRestarts"]) // systemd before 235 does not count them.
	if shown["Result"] == "" || shown["Result"] == "success" {
		return status, nil
	}
	status.Failure = "systemd reports " + shown["Result"]
	commands := shown["ExecCondition"] + "\n" + shown["ExecStartPre"] + "\n" + shown["ExecStart"]
	if match := failedCommand().FindStringSubmatch(commands); match != nil {
		program, code := match[1], match[2]
		status.Failure += fmt.Sprintf(", status %s from %s", code, program)
		status.CommandFailed = true
		status.Denied = code == execFailed
		status.NeedsPrivileges = slices.Contains(privilegeFailures, code)
	}
	return status, nil
}

func (c controller) RecentOutput(ctx context.Context) string {
	// A journal that cannot be read has no complaint to show.
	output, _ := c.w.Command(ctx, "journalctl",
		"--unit="+unit.KubeletName, "--boot", "--lines=200", "--output=cat", "--no-pager")
	return output
}

// properties is what systemctl show prints for one unit.
type properties map[string]string

func (p properties) isIdle() bool {
	hasJob := p["Job"] != "" && p["Job"] != "0"
	return !hasJob && (p["ActiveState"] == "inactive" || p["ActiveState"] == "failed")
}

// units returns the names in some lists. systemctl quotes a name that holds an
// escape, such as the \x2d for a dash in a mount's path.
func (p properties) units(lists ...string) []string {
	unquote := strings.NewReplacer(`\\`, `\`, `"`, "")
	var names []string
	for _, list := range lists {
		names = append(names, strings.Fields(unquote.Replace(p[list]))...)
	}
	return names
}

// show returns the named properties of a unit. A property with several values has one on each line.
func (c controller) show(ctx context.Context, unit, names string) (properties, error) {
	output, err := c.w.Command(ctx, "systemctl", "show", "--property="+names, "--", unit)
	shown := properties{}
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		shown[key] = strings.TrimSpace(shown[key] + "\n" + value)
	}
	return shown, err
}
