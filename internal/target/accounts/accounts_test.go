package accounts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

func system(t *testing.T, files testkit.Tree) *tree.Tree {
	root := t.TempDir()
	files.Write(t, root)
	return tree.New(tree.Style{}, root)
}

func TestAnAccountIsFoundByNameOrNumber(t *testing.T) {
	files := system(t, testkit.Tree{"/etc/passwd": "kube:x:990:991::/:/bin/sh\r\n", "/etc/group": "adm:x:4:kube"})
	for account, exists := range map[string]bool{"root": true, "kube": true, "990": true, "991": false, "adm": false} {
		assert.Equal(t, exists, Users.Has(files, account), account)
	}
	assert.True(t, Groups.Has(files, "adm"))
	assert.False(t, Groups.Has(files, "kube"))
}

func TestOtherSourcesOfAccounts(t *testing.T) {
	for _, c := range []struct {
		services, passwd string
		isOther          bool
	}{
		{"passwd: files [NOTFOUND=return] systemd # ldap\ngroup: sss", "", false},
		{"  passwd : files sss", "", true},
		{"passwd: compat", "root:x:0:0\n", false},
		{"passwd: compat", "root:x:0:0\n+::::::\n", true},
	} {
		files := system(t, testkit.Tree{NameServices: c.services, "/etc/passwd": c.passwd})
		assert.Equal(t, c.isOther, Users.HasOtherSource(files), c)
	}
}
