// Package accounts reads a Linux system's users and groups.
package accounts

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Kind is users or groups.
type Kind struct {
	// Noun is "user" or "group".
	Noun string
	// database names both the file under /etc and the line of nsswitch.conf.
	database string
}

// The two kinds of account.
var (
	Users  = Kind{Noun: "user", database: "passwd"}
	Groups = Kind{Noun: "group", database: "group"}
)

// NameServices is the file that says where accounts come from.
const NameServices = "/etc/nsswitch.conf"

// IsRoot reports whether a name or a number is root's, which every system has.
func IsRoot(account string) bool { return account == "root" || account == "0" }

// File is where accounts of this kind are listed.
func (k Kind) File() string { return "/etc/" + k.database }

// Has reports whether the system has an account of this name or number without asking another machine.
func (k Kind) Has(files *tree.Tree, account string) bool {
	if IsRoot(account) {
		return true
	}
	content, _ := files.ReadFile(k.File())
	for line := range strings.Lines(string(content)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) > 2 && (fields[0] == account || fields[2] == account) {
			return true
		}
	}
	return false
}

// HasOtherSource reports whether accounts also come from somewhere that we cannot read, such as LDAP.
func (k Kind) HasOtherSource(files *tree.Tree) bool {
	isOther := func(source string) bool {
		if source == "compat" {
			// This is the file itself, in which a line that begins with "+" brings in accounts from NIS.
			content, _ := files.ReadFile(k.File())
			return strings.Contains("\n"+string(content), "\n+")
		}
		isAction := strings.Contains(source, "=") // An example is [NOTFOUND=return].
		return !isAction && source != "files" && source != "systemd"
	}
	content, _ := files.ReadFile(NameServices)
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		database, sources, _ := strings.Cut(line, ":")
		if strings.TrimSpace(database) == k.database && slices.ContainsFunc(strings.Fields(sources), isOther) {
			return true
		}
	}
	return false
}
