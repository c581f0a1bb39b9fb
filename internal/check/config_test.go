package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestReadableConfig(t *testing.T) {
	const args = "--config-dir=/etc/parts"
	dangling := testkit.Tree{"/etc/parts/a.conf": testkit.Link("/gone")}
	folderForAFile := testkit.Tree{target.ConfigFile + "/file": ""}
	runMachineCases(t, readableConfig, []machineCase{
		{name: "a folder that exists", args: args, files: testkit.Tree{"/etc/parts/keep": ""}},
		{name: "no folder in an image", args: args, want: warnsAt(report.ConfigUnreadable, "/etc/parts")},
		{name: "no folder on a node", args: args, joined: true, want: failsAt(report.ConfigUnreadable, "/etc/parts")},
		{name: "a hook makes the folder", args: args, joined: true, hook: "mkdir -p /etc/parts"},
		{name: "a file that does not parse is left to the refusals", joined: true, config: "a: ["},
		{name: "a link to nothing in an image", args: args, files: dangling,
			want: warnsAt(report.ConfigUnreadable, "/etc/parts/a.conf")},
		{name: "a link to nothing on a node", args: args, files: dangling, joined: true, booted: true,
			want: failsAt(report.ConfigUnreadable, "/etc/parts/a.conf")},
		{name: "a file that cannot be read", files: folderForAFile,
			want: warnsAt(report.ConfigUnreadable, target.ConfigFile)},
	})
}
