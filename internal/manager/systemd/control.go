package systemd

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
)

type controller struct{ g *guest.Guest }

func (Manager) Control(g *guest.Guest) manager.Controller { return controller{g} }

func (c controller) systemctl(args ...string) error {
	_, err := c.g.Command("systemctl", args...)
	return err
}

func (c controller) Reload() error { return c.systemctl("daemon-reload") }

// Start does not wait, because a Type=notify unit would wait for a real kubelet.
func (c controller) Start(service string) error {
	return c.systemctl("start", "--no-block", "--", service)
}

func (c controller) Stop(service string) error {
	err := c.systemctl("stop", "--job-mode=ignore-dependencies", "--", service)
	status, statusErr := c.Status(service)
	switch {
	case statusErr != nil:
		return statusErr
	case status.Active:
		return fmt.Errorf("%s is still active: %w", service, err)
	case status.Failure != "":
		// A unit that did not load has nothing to reset, and says so by failing.
		_ = c.systemctl("reset-failed", "--", service)
	}
	return nil
}

// execFailed is the exit status of a process that systemd could not execute.
const execFailed = "203"

func (c controller) Status(service string) (manager.Status, error) {
	units, err := c.show("ActiveState,Job,Result,ExecMainStatus", service)
	if err != nil {
		return manager.Status{}, err
	}
	properties := units[0]
	status := manager.Status{Active: !isIdle(properties) || properties["Job"] != "" && properties["Job"] != "0"}
	if result := properties["Result"]; result != "" && result != "success" {
		if code := properties["ExecMainStatus"]; code != "0" {
			result += ", status " + code
		}
		status.Failure = fmt.Sprintf("systemd reports %s; see journalctl -u %s", result, service)
		status.Denied = properties["ExecMainStatus"] == execFailed
	}
	return status, nil
}

func isIdle(properties map[string]string) bool {
	return properties["ActiveState"] == "inactive" || properties["ActiveState"] == "failed"
}

func (c controller) IdleDependencies() ([]string, error) {
	var idle []string
	seen := map[string]bool{unitName: true}
	for pending, isKubelet := []string{unitName}, true; len(pending) > 0; isKubelet = false {
		units, err := c.show("Id,LoadState,ActiveState,Wants,Requires,BindsTo", pending...)
		if err != nil {
			return nil, err
		}
		pending = nil
		for _, properties := range units {
			if !isKubelet {
				if !isIdle(properties) || properties["LoadState"] != "loaded" {
					continue
				}
				idle = append(idle, properties["Id"])
			}
			for name := range strings.FieldsSeq(properties["Wants"] + " " + properties["Requires"] + " " + properties["BindsTo"]) {
				// systemctl quotes names with escapes in them: mounts and devices, which we leave be.
				if !seen[name] && !strings.HasPrefix(name, `"`) {
					seen[name], pending = true, append(pending, name)
				}
			}
		}
	}
	return idle, nil
}

func (c controller) IsMount(name string) bool { return strings.HasSuffix(name, ".mount") }

func (c controller) Mount(name string) error { return c.systemctl("start", "--", name) }

// show returns the properties of each unit.
func (c controller) show(properties string, units ...string) ([]map[string]string, error) {
	output, err := c.g.Command("systemctl", append([]string{"show", "--property=" + properties, "--"}, units...)...)
	var shown []map[string]string
	for block := range strings.SplitSeq(output, "\n\n") {
		values := map[string]string{}
		for line := range strings.Lines(block) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			values[key] = value
		}
		shown = append(shown, values)
	}
	return shown, err
}
