package systemd

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// accountKind says where users, or groups, are defined.
type accountKind struct {
	// noun is "user" or "group".
	noun string
	// database names both the file under /etc and the line of nsswitch.conf.
	database string
}

var (
	users  = accountKind{noun: "user", database: "passwd"}
	groups = accountKind{noun: "group", database: "group"}
)

// checkAccounts checks that the unit's user and groups exist, and that the user may run kubelet.
func (c *startCheck) checkAccounts() {
	c.requireAccount(users, c.Settings["User"])
	c.requireAccount(groups, c.Settings["Group"])
	for _, group := range c.Lists["SupplementaryGroups"] {
		c.requireAccount(groups, group)
	}
	if c.runsAsRoot() {
		return
	}
	user := c.Settings["User"]
	workingDir := strings.TrimPrefix(c.Settings["WorkingDirectory"].Text, "-")
	for _, name := range []string{programPath(c.t, c.main), c.program, workingDir} {
		if path.IsAbs(name) && !c.anyoneMayExecute(name) {
			c.doubt(user.Origin, "whether the user %s has access to %s", user.Text, name)
		}
	}
}

func isRoot(account string) bool { return account == "root" || account == "0" }

func (l loaded) runsAsRoot() bool {
	user := l.Settings["User"].Text
	return user == "" || isRoot(user)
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

func (c *startCheck) requireAccount(kind accountKind, account flags.Word) {
	if account.Text == "" || isRoot(account.Text) || c.accountExists(kind, account.Text) {
		return
	}
	if c.accountMayAppear(kind, account.Text) {
		c.doubt(account.Origin, "the %s %s, missing from /etc/%s so far", kind.noun, account.Text, kind.database)
		return
	}
	c.fail(account.Origin, fmt.Sprintf("there is no %s %s", kind.noun, account.Text),
		fmt.Sprintf("Create the %s, or remove it from this line.", kind.noun))
}

// accountExists looks for a name or a number in /etc/passwd or /etc/group.
func (c *startCheck) accountExists(kind accountKind, account string) bool {
	content, _ := c.t.Files.ReadFile("/etc/" + kind.database)
	for line := range strings.Lines(string(content)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) > 2 && (fields[0] == account || fields[2] == account) {
			return true
		}
	}
	return false
}

var plainAccountName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_.-]*$`)

// accountTools are the words by which we recognise a command that may create an account.
var accountTools = []string{"useradd", "adduser", "groupadd", "addgroup", "/etc/passwd", "/etc/group"}

// accountMayAppear reports whether systemd may find an account at the start, though /etc does not list it now.
func (c *startCheck) accountMayAppear(kind accountKind, name string) bool {
	switch {
	case !plainAccountName().MatchString(name):
		return true // Releases differ in what they make of numbers and odd names.
	case name == "nobody" || name == "nogroup" || isOn(c.Settings["DynamicUser"].Text):
		return true // systemd makes up these accounts itself.
	case !c.t.Files.Exists("/etc/"+kind.database) || c.hasOtherAccountSource(kind) || c.anythingMayAppear():
		return true
	}
	for _, fields := range c.configLines("sysusers.d") {
		if slices.Contains(fields[1:], name) {
			return true
		}
	}
	for _, dir := range []string{"/etc/userdb", "/run/userdb", "/usr/lib/userdb"} {
		if c.t.Files.Exists(path.Join(dir, name+"."+kind.noun)) {
			return true
		}
	}
	return slices.ContainsFunc(c.servicesBeforeStart(), func(other otherService) bool {
		return other.names(name) && slices.ContainsFunc(accountTools, other.names)
	})
}

// hasOtherAccountSource reports whether nsswitch.conf names a source of accounts that we cannot read, such as LDAP.
func (c *startCheck) hasOtherAccountSource(kind accountKind) bool {
	content, _ := c.t.Files.ReadFile("/etc/nsswitch.conf")
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		database, sources, _ := strings.Cut(line, ":")
		if strings.TrimSpace(database) != kind.database {
			continue
		}
		for source := range strings.FieldsSeq(sources) {
			isAction := strings.Contains(source, "=") // An example is [NOTFOUND=return].
			if !isAction && source != "files" && source != "systemd" {
				return true
			}
		}
	}
	return false
}
