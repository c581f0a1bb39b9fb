package preflight

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/accounts"
)

// checkAccounts checks that the unit's user and groups exist, and that the user may run kubelet.
func (c *startCheck) checkAccounts() {
	c.requireAccount(accounts.Users, c.Settings["User"])
	for _, group := range append([]flags.Word{c.Settings["Group"]}, c.Lists["SupplementaryGroups"]...) {
		c.requireAccount(accounts.Groups, group)
	}
	if c.runsAsRoot() {
		return
	}
	user := c.Settings["User"]
	workingDir := strings.TrimPrefix(c.Settings["WorkingDirectory"].Text, "-")
	for _, name := range []string{unit.ProgramPath(c.t, c.Main), c.d.Program, workingDir} {
		if path.IsAbs(name) && !c.anyoneMayExecute(name) {
			c.dependsOn(user.Origin, "whether the user %s has access to %s", user.Text, name)
		}
	}
}

func (c *startCheck) runsAsRoot() bool {
	user := c.Settings["User"].Text
	return user == "" || accounts.IsRoot(user)
}

// anyoneMayExecute reports whether a path and all folders above it have the execute permission for other users.
func (c *startCheck) anyoneMayExecute(name string) bool {
	resolved, err := c.t.Files.Resolve(name)
	if err != nil {
		return false
	}
	for ; resolved != "/"; resolved = path.Dir(resolved) {
		if info, err := c.t.Files.Stat(resolved); err == nil && info.Mode&0o001 == 0 {
			return false
		}
	}
	return true
}

func (c *startCheck) requireAccount(kind accounts.Kind, account flags.Word) {
	if account.Text == "" || kind.Has(c.t.Files, account.Text) {
		return
	}
	if c.accountMayAppear(kind, account.Text) {
		c.dependsOn(account.Origin, "the %s %s, missing from %s so far", kind.Noun, account.Text, kind.File())
		return
	}
	c.fail(account.Origin, fmt.Sprintf("there is no %s %s", kind.Noun, account.Text),
		fmt.Sprintf("Create the %s, or remove it from this line.", kind.Noun))
}

var plainAccountName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_.-]*$`)

// accountTools are the words by which we recognise a command that may create an account.
var accountTools = []string{"useradd", "adduser", "groupadd", "addgroup", "/etc/passwd", "/etc/group"}

// accountMayAppear reports whether systemd may find an account at the start, though /etc does not list it now.
func (c *startCheck) accountMayAppear(kind accounts.Kind, name string) bool {
	switch {
	case !plainAccountName().MatchString(name):
		return true // Releases differ in what they make of numbers and odd names.
	case name == "nobody" || name == "nogroup" || unit.IsOn(c.Settings["DynamicUser"].Text):
		return true // systemd makes up these accounts itself.
	case !c.t.Files.Exists(kind.File()) || kind.HasOtherSource(c.t.Files) || c.anythingMayAppear():
		return true
	}
	for _, fields := range c.configLines("sysusers.d") {
		if slices.Contains(fields[1:], name) {
			return true
		}
	}
	for _, dir := range []string{"/etc/userdb", "/run/userdb", "/usr/lib/userdb"} {
		if c.t.Files.Exists(path.Join(dir, name+"."+kind.Noun)) {
			return true
		}
	}
	return slices.ContainsFunc(c.otherServices(), func(other otherService) bool {
		return other.names(name) && other.names(accountTools...)
	})
}
