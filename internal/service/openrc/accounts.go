package openrc

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/accounts"
)

// findAccount looks up "user" or "user:group". OpenRC needs an entry even for a number.
func (r *run) findAccount(account string) shell.Status {
	user, group, hasGroup := strings.Cut(account, ":")
	if status := r.findEntry(accounts.Users, user); status != shell.Success || !hasGroup {
		return status
	}
	return r.findEntry(accounts.Groups, group)
}

func (r *run) findEntry(kind accounts.Kind, name string) shell.Status {
	for _, file := range []string{kind.File(), accounts.NameServices} {
		info, _ := r.t.Files.Stat(file)
		r.sh.Charge(int(info.Size))
	}
	switch {
	case name != "" && kind.Has(r.t.Files, name):
		return shell.Success
	case name == "" || kind.HasOtherSource(r.t.Files):
		return shell.Unsure
	}
	return r.sh.Fail("there is no %s %q", kind.Noun, name)
}
