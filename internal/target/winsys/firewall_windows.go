package winsys

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/windows"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
)

const firewallRulesKey = ServicesKey + `\SharedAccess\Parameters\FirewallPolicy\FirewallRules`

// HasFirewallRule reads the rule store, because netsh answers in the machine's language.
func (n Native) HasFirewallRule(name string) (bool, error) {
	rules, err := n.Values(firewallRulesKey)
	if err == nil && rules == nil {
		err = errors.ErrUnsupported
	}
	for _, rule := range rules {
		if strings.Contains(strings.ToLower(rule.Text), "|name="+strings.ToLower(name)+"|") {
			return true, nil
		}
	}
	return false, err
}

func (Native) SetFirewallRule(ctx context.Context, name string, port int) error {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	args := []string{"advfirewall", "firewall", "delete", "rule", "name=" + name}
	if port != 0 {
		args[2] = "add"
		args = append(args, "dir=in", "action=allow", "protocol=TCP", "localport="+strconv.Itoa(port))
	}
	_, err = process.Run(ctx, filepath.Join(system, "netsh.exe"), args...)
	return err
}
