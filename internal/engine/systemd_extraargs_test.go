package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

const overrideFile = unitFile + ".d/99-kubeletsvc.conf"

func TestAnOpenLastLineDoesNotSwallowExtraArgs(t *testing.T) {
	for name, content := range map[string]string{
		"backslash in a comment":    "#KUBELET_EXTRA_ARGS=--v=2 \\\n",
		"backslash after a value":   "A=1 \\\n",
		"backslash with no newline": "A=1 \\",
		"open double quote":         "A=\"1\n",
		"open single quote":         "A='1\n",
	} {
		t.Run(name, func(t *testing.T) {
			i := soundImage(t, testkit.Tree{extraFile: content})
			ours := options{"extra_args": "--max-pods=60"}
			assert.Contains(t, i.install(ours).Argv, "--max-pods=60")
			assert.Equal(t, "KUBELET_EXTRA_ARGS=--max-pods=60\n"+content, i.snapshot()[extraFile])
			assert.False(t, i.install(ours).Changed)
			i.succeed(spec.Remove, nil)
			assert.Equal(t, content, i.snapshot()[extraFile])
		})
	}
}

func TestExtraArgsGoInTheOverrideIfTheirFileIsSpecial(t *testing.T) {
	for name, files := range map[string]testkit.Tree{
		"link to /dev/null":      {extraFile: testkit.Link("/dev/null")},
		"link to another device": {extraFile: testkit.Link("/dev/console")},
		"folder":                 {extraFile + "/file": ""},
	} {
		t.Run(name, func(t *testing.T) {
			i := soundImage(t, files)
			before := i.snapshot()
			ours := options{"extra_args": "--max-pods=60"}
			assert.Contains(t, i.install(ours).Argv, "--max-pods=60")
			after := i.snapshot()
			assert.Contains(t, after[overrideFile], "\nEnvironment=KUBELET_EXTRA_ARGS=--max-pods=60\n")
			assert.Equal(t, before[extraFile], after[extraFile])
			assert.NotContains(t, after, "/dev")
			assert.False(t, i.install(ours).Changed)
		})
	}
}

func TestTheOverrideExtendsOthersArgumentsInOneWord(t *testing.T) {
	for name, c := range map[string]struct{ theirs, want string }{
		"plain":      {"--v=2", `"KUBELET_EXTRA_ARGS=--v=2 --eviction-hard=pid.available<5%%"`},
		"specifier":  {"--node-labels=h=%H", `"KUBELET_EXTRA_ARGS=--node-labels=h=%H --eviction-hard=pid.available<5%%"`},
		"open quote": {`--v=\"2`, `"KUBELET_EXTRA_ARGS=--v=2 --eviction-hard=pid.available<5%%"`},
	} {
		t.Run(name, func(t *testing.T) {
			i := soundImage(t, serviceLines("Environment=KUBELET_EXTRA_ARGS="+c.theirs))
			const threshold = "--eviction-hard=pid.available<5%"
			assert.Contains(t, i.install(options{"extra_args": threshold}).Argv, threshold)
			assert.Contains(t, i.snapshot()[overrideFile], "\nEnvironment="+c.want+"\n")
		})
	}
}
