package openrc

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
)

// findAccount looks up "user" or "user:group". OpenRC needs an entry even for a number.
func (r *run) findAccount(account string) shell.Status {
	user, group, hasGroup := strings.Cut(account, ":")
	if status := r.findEntry("user", "/etc/passwd", user); status != shell.Success || !hasGroup {
		return status
	}
	return r.findEntry("group", "/etc/group", group)
}

// remoteAccounts matches a line of nsswitch.conf that takes users or groups from a directory service.
var remoteAccounts = lazy.Regexp(`(?m)^(passwd|group):.*\b(db|extrausers|ldap|nis|sss|winbind)\b`)

func (r *run) findEntry(kind, file, name string) shell.Status {
	if isRoot(name) {
		return shell.Success
	}
	if name == "" {
		return shell.Unsure
	}
	content, _ := r.t.Files.ReadFile(file)
	r.sh.Charge(len(content))
	for line := range strings.Lines(string(content)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && (fields[0] == name || fields[2] == name) {
			return shell.Success
		}
	}
	sources, _ := r.t.Files.ReadFile("/etc/nsswitch.conf")
	r.sh.Charge(len(sources))
	if remoteAccounts().Match(sources) {
		return shell.Unsure
	}
	return r.sh.Fail("there is no %s %q", kind, name)
}

func isRoot(name string) bool { return name == "root" || name == "0" }
