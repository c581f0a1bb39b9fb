package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestUnreadDropIns(t *testing.T) {
	const unit = "[Service]\nExecStart=\nExecStart=/usr/bin/kubelet --config-dir=/i.d $KUBELET_KUBEADM_ARGS\n"
	image := machineCase{files: testkit.Tree{siteDropIn: unit, "/i.d/a.conf": dropInHeader}}
	runJoinCases(t, []joinCase{
		{name: "both in one folder", image: image, spec: fileOf("/i.d/b.conf", dropInHeader)},
		{
			name: "the wrong suffix", image: image, spec: fileOf("/i.d/b.yaml", dropInHeader),
			want: warnsAt(DropInUnread, line5),
		},
		{name: "no --config-dir", spec: fileOf("/t.d/b.conf", dropInHeader), want: warnsAt(DropInUnread, line5)},
		{
			name: "the template's folder replaces the image's", image: image,
			spec: fileOf("/t.d/b.conf", dropInHeader) + extraArgsOf("config-dir: /t.d"),
			want: warnsAt(DropInUnread, line6), says: "/i.d/a.conf",
		},
	})
}
