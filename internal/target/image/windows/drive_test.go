package windows

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/watch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

func TestPathsAreFoundAsOnWindows(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{
		"/etc/Kubernetes/pki/CA.crt": "certificate",
		"/links/junction":            testkit.Link(`\??\C:\ETC\kubernetes\`),
		"/links/absolute":            testkit.Link(`c:\etc\kubernetes`),
		"/links/rooted":              testkit.Link(`\etc\kubernetes`),
		"/links/slashed":             testkit.Link(`/etc/kubernetes`),
		"/links/relative":            testkit.Link(`..\etc\kubernetes`),
		"/links/climbing":            testkit.Link(`../../../etc/kubernetes`),
		"/links/mounted":             testkit.Link(filepath.Join(root, "etc/kubernetes")),
		"/links/unresolved":          testkit.Link(filepath.Join(root, ".NTFS-3G/C:/etc/kubernetes")),
		"/links/chain":               testkit.Link("JUNCTION"),
		"/links/file":                testkit.Link(`chain\pki\ca.crt`),
		"/links/dangling":            testkit.Link(`C:\absent`),
		"/links/loop":                testkit.Link("LOOP"),
		"/links/drive":               testkit.Link(`\??\D:\etc`),
		"/links/volume":              testkit.Link(`\??\Volume{0b1e}\`),
		"/links/moved":               testkit.Link("/mnt/old/etc/kubernetes"),
		"/links/compact":             testkit.Link("unsupported reparse tag 0x80000017"),
	}.Write(t, root)
	const found, absent = "found", "absent"
	for name, want := range map[string]string{
		`C:\etc\Kubernetes\pki\CA.crt`:   found,
		`c:/ETC/kubernetes/PKI/ca.CRT`:   found,
		`\etc\kubernetes\pki\ca.crt`:     found,
		`C:\links\junction\pki\ca.crt`:   found,
		`C:\links\absolute\pki\ca.crt`:   found,
		`C:\links\rooted\pki\ca.crt`:     found,
		`C:\links\slashed\pki\ca.crt`:    found,
		`C:\links\relative\pki\ca.crt`:   found,
		`C:\links\climbing\pki\ca.crt`:   found,
		`C:\links\mounted\pki\ca.crt`:    found,
		`C:\links\unresolved\pki\ca.crt`: found,
		`C:\links\chain\pki\ca.crt`:      found,
		`C:\links\file`:                  found,
		`C:\etc\absent`:                  absent,
		`C:\links\file\below`:            absent,
		`C:\links\dangling`:              absent,
		`C:\k\kubelet.exe --config=C:\x`: absent,
		`C:\links\loop`:                  "form a loop",
		`D:\etc\kubernetes\pki\ca.crt`:   "not on the system drive",
		`C:\links\drive\x`:               "not on the system drive",
		`C:\links\volume\x`:              "not on the system drive",
		`C:\links\moved\pki\ca.crt`:      "outside the drive",
		`C:\links\compact`:               "CompactOS",
	} {
		t.Run(name, func(t *testing.T) {
			image := watch.Image(target.Windows, newDrive(tree.Folder(root), root), root)
			content, err := image.Files.ReadFile(name)
			require.NoError(t, image.Damage)
			failures := len(image.BlindSpots)
			switch want {
			case found:
				require.NoError(t, err)
				assert.Equal(t, "certificate", string(content))
				assert.Zero(t, failures)
			case absent:
				assert.True(t, tree.IsAbsent(err), err)
				assert.Zero(t, failures)
			default:
				assert.ErrorContains(t, err, want)
				assert.False(t, tree.IsAbsent(err))
				assert.Equal(t, 1, failures)
			}
		})
	}
}
