package systemd

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

type controller struct{ w *target.Writable }

func (Manager) Control(w *target.Writable) manager.Controller { return controller{w} }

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

func (c controller) Status(ctx context.Context, service string) (manager.Status, error) {
	units, err := c.show(ctx, "ActiveState,Job,Result,ExecMainStatus,NRestarts", service)
	if err != nil {
		return manager.Status{}, err
	}
	shown := units[0]
	status := manager.Status{Active: !shown.isIdle()}
	status.Restarts, _ = strconv.Atoi(shown["NRestarts"]) // systemd before 235 does not count them.
	if result := shown["Result"]; result != "" && result != "success" {
		if code := shown["ExecMainStatus"]; code != "0" && code != "" {
			result += ", status " + code
		}
		status.Failure = fmt.Sprintf("systemd reports %s; see journalctl -u %s", result, service)
		status.Denied = shown["ExecMainStatus"] == execFailed
	}
	return status, nil
}

func (c controller) RecentOutput(ctx context.Context) string {
	// A journal that cannot be read has no complaint to show.
	output, _ := c.w.Command(ctx, "journalctl", "--unit="+unitName, "--boot", "--lines=200", "--output=cat", "--no-pager")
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

// show returns the named properties of each unit.
func (c controller) show(ctx context.Context, names string, units ...string) ([]properties, error) {
	output, err := c.w.Command(ctx, "systemctl", append([]string{"show", "--property=" + names, "--"}, units...)...)
	var shown []properties
	for block := range strings.SplitSeq(output, "\n\n") {
		values := properties{}
		for line := range strings.Lines(block) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			values[key] = value
		}
		shown = append(shown, values)
	}
	return shown, err
}
