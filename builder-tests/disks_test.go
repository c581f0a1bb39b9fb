package buildertests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const lastDropIn = "/etc/systemd/system/kubelet.service.d/90-last.conf"

// nodeFolder returns a small image that is wired, with the given files added.
func nodeFolder(t *testing.T, more testkit.Tree) string {
	root := t.TempDir()
	testkit.UnitCases(t)[0].Files.Write(t, root)
	testkit.Tree{
		"/usr/lib/systemd/system/kubelet.service.d/11-credentials.conf": "[Service]\nEnvironment=\"KUBELET_CONFIG_ARGS=" +
			"--config=" + configFile + " --kubeconfig=/etc/kubernetes/kubelet.conf " +
			"--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf\"\n",

		"/usr/bin/kubelet":                           testkit.Kubelet("v1.34.3"),
		"/usr/bin/kubeadm":                           testkit.Kubelet("v1.34.3"),
		"/usr/bin/containerd":                        testkit.Program,
		"/usr/lib/systemd/system/containerd.service": "[Service]\nExecStart=/usr/bin/containerd\n",
		"/bin": testkit.Link("usr/bin"),
		"/etc/systemd/system/multi-user.target.wants/kubelet.service": testkit.Link(
			"/usr/lib/systemd/system/kubelet.service"),
	}.Write(t, root)
	more.Write(t, root)
	return root
}

func unwiredFolder(t *testing.T) string {
	return nodeFolder(t, testkit.Tree{lastDropIn: "[Service]\nExecStart=\nExecStart=/usr/bin/kubelet --v=2\n"})
}

// verifyImage runs the full program. The result has no host, so that those of two images can be compared.
func verifyImage(t *testing.T, image string, args ...string) report.Result {
	t.Helper()
	out := lab.Run(t, append([]string{lab.Repo("bin/kubeletsvc"), "verify", "--format=json", "--root", image}, args...)...)
	return imageResult(t, out)
}

func imageResult(t *testing.T, out lab.Output) (result report.Result) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(out.Stdout), &result), out)
	require.Equal(t, result.ExitStatus(), out.Status, out)
	require.NotContains(t, out.Stderr, "goroutine ")
	result.Host = ""
	return result
}

func gptDisk(t *testing.T, contents ...string) string {
	partitions := make([]lab.Partition, len(contents))
	for i, content := range contents {
		partitions[i].Content = content
	}
	return lab.Disk(t, "label: gpt", partitions...)
}

// withSignature returns a file that begins as one of another format does.
func withSignature(t *testing.T, offset int64, signature string) string {
	path := lab.BlankFile(t, 1<<20)
	lab.Overwrite(t, path, offset, []byte(signature))
	return path
}

func TestSystemdCasesAreTheSameInEveryImage(t *testing.T) {
	t.Parallel()
	for i, c := range testkit.UnitCases(t) {
		if i%size(12, 1) != 0 {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			root := t.TempDir()
			testkit.Tree{"/usr/bin/kubelet": testkit.Kubelet("v1.34.3")}.Write(t, root)
			c.Files.Write(t, root)
			expected := verifyImage(t, root)
			require.Empty(t, expected.Error)
			assert.Equal(t, expected, verifyImage(t, lab.Tar(t, root)), "tar")
			assert.Equal(t, expected, verifyImage(t, lab.Ext4(t, root, 4)), "ext4")
			assert.Equal(t, expected, verifyImage(t, lab.XFS(t, root)), "XFS")
		})
	}
}

func TestEveryFormatGivesTheResultOfItsFolder(t *testing.T) {
	t.Parallel()
	root := unwiredFolder(t)
	templates := "--kubeadm-config=" + lab.Repo("examples/demo/workers.yaml")
	expected := verifyImage(t, root, templates)
	require.Equal(t, report.NotWired, expected.Verdict)
	require.Equal(t, "v1.34.3", expected.KubeletVersion)
	require.Len(t, expected.Joins, 1)

	ext4 := lab.Ext4(t, root, 4)
	raw := gptDisk(t, withSignature(t, 54, "FAT16"), ext4)
	base := lab.Convert(t, raw, "-c", "-O", "qcow2")
	overlay := filepath.Join(filepath.Dir(base), "overlay")
	lab.Run(t, "qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", filepath.Base(base), overlay).OK(t)
	for name, image := range map[string]string{
		"GPT":              raw,
		"MBR":              lab.Disk(t, "label: dos", lab.Partition{Content: ext4}),
		"fixed VHD":        lab.Convert(t, raw, "-O", "vpc", "-o", "subformat=fixed,force_size"),
		"compressed qcow2": base,
		"backing file":     overlay,
		"old qcow2":        lab.Convert(t, raw, "-O", "qcow2", "-o", "compat=0.10,cluster_size=512"),
		"zstd qcow2":       lab.Convert(t, raw, "-c", "-O", "qcow2", "-o", "compression_type=zstd,cluster_size=2M"),
		"subclusters":      lab.Convert(t, raw, "-O", "qcow2", "-o", "extended_l2=on"),
		"sparse VMDK":      lab.VMDK(t, raw, "monolithicSparse"),
		"flat VMDK":        lab.VMDK(t, raw, "monolithicFlat"),
		"OVA":              lab.OVA(t, lab.StreamedVMDK(t, raw)),
		"raw.gz":           lab.Compressed(t, raw, "gzip"),
		"qcow2.xz":         lab.Compressed(t, base, "xz"),
		"disk in tar.gz":   lab.Compressed(t, lab.OVA(t, raw), "gzip"),
		"gzip":             lab.Tar(t, root, "--gzip"),
		"bzip2":            lab.Tar(t, root, "--bzip2", "--format=pax"),
		"xz":               lab.Tar(t, root, "--xz"),
		"zstd":             lab.Tar(t, root, "--zstd"),
	} {
		assert.Equal(t, expected, verifyImage(t, image, templates), name)
	}
}

func TestAnOrdinaryUserVerifiesAnImage(t *testing.T) {
	t.Parallel()
	public := lab.PublicDir(t)
	lab.Run(t, "cp", lab.Ext4(t, nodeFolder(t, nil), 4), lab.Repo("bin/kubeletsvc"), public).OK(t)
	out := lab.Command{
		Args: []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
			"./kubeletsvc", "verify", "--root=image", "--format=json", "--verbose", "--kubeadm-config=-"},
		Dir:   public,
		Stdin: "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\ndiscovery: {file: {kubeConfigPath: /a}}\n",
	}.Run(t)
	assert.Len(t, requireWired(t, imageResult(t, out), report.Static).Joins, 1)
	assert.Contains(t, out.Stderr, "read "+flagsFile)
}

// split moves folders out of a tree, and returns each as an ext4 file system with its name as the label.
func split(t *testing.T, root string, folders ...string) map[string]string {
	parts := map[string]string{}
	for _, name := range folders {
		parts[name] = lab.Ext4(t, filepath.Join(root, name), 4, "-L", name, "-U", "0000aaaa-0000-0000-0000-000000"+
			fmt.Sprintf("%x", name))
		require.NoError(t, os.RemoveAll(filepath.Join(root, name)))
		require.NoError(t, os.Mkdir(filepath.Join(root, name), 0o755))
	}
	return parts
}

func TestFstabIsFollowed(t *testing.T) {
	t.Parallel()
	root := unwiredFolder(t)
	expected := verifyImage(t, root)
	parts := split(t, root, "usr", "var", "etc")
	rootWith := func(usr, variable, etc string) lab.Partition {
		lab.Put(t, root+"/etc/fstab", fmt.Sprintf("# A comment\n%s /usr ext4 ro 0 2\n%s\t/var/ auto defaults\n"+
			"%s /etc ext4 defaults\n/dev/sdb1 /data xfs nofail\nUUID=AB-CD /boot/efi vfat\n", usr, variable, etc))
		return lab.Partition{Content: lab.Ext4(t, root, 4)}
	}
	usr, variable := lab.Partition{Content: parts["usr"]}, lab.Partition{Content: parts["var"]}
	const id = "11111111-2222-3333-4444-55555555abcd"
	etc := lab.Partition{Content: parts["etc"], Fields: "name=settings,uuid=" + id}
	for name, image := range map[string]string{
		"tags": lab.Disk(t, "label: gpt", usr, variable, etc,
			rootWith("UUID=0000aaaa-0000-0000-0000-000000757372", `LABEL="var"`, "PARTUUID="+id)),
		"devices": lab.Disk(t, "label: gpt", usr, variable, etc,
			rootWith("/dev/vda1", "/dev/nvme0n1p2", "/dev/disk/by-partlabel/settings")),
		"logical": lab.Disk(t, "label: dos\nlabel-id: 0x00abcdef", rootWith("/dev/sda5", "PARTUUID=00abcdef-06", "/dev/sda7"),
			lab.Partition{}, usr, variable, lab.Partition{Content: parts["etc"]}),
	} {
		assert.Equal(t, expected, verifyImage(t, image), name)
	}
}

func TestAPartThatCannotBeReadIsNeverMissing(t *testing.T) {
	t.Parallel()
	lvm := withSignature(t, 512, "LABELONE")
	for _, c := range []struct{ folder, fstab, partition, says string }{
		{"usr", "/dev/mapper/vg-usr /usr ext4", lvm, "LVM in partition 2"},
		{"var", "/dev/sda2 /var ext4", withSignature(t, 0, "LUKS\xba\xbe"), "LUKS"},
		{"var", "LABEL=elsewhere /var ext4", withSignature(t, 54, "FAT16"), "LABEL=elsewhere"},
		{"usr", "", withSignature(t, 0x10040, "_BHRfS_M"), "fstab does not list"},
	} {
		root := nodeFolder(t, testkit.Tree{"/etc/fstab": c.fstab})
		split(t, root, c.folder)
		image := gptDisk(t, lab.Ext4(t, root, 4), c.partition)
		for _, verbose := range []string{"--verbose=false", "--verbose=true"} {
			result := verifyImage(t, image, verbose)
			assert.Equal(t, report.ExitUnknown, result.ExitStatus(), result.Text(false))
			assert.Len(t, result.Findings, 1)
			assert.Regexp(t, `\(\w[\w ]*, static check\)`, result.Summary())
			assert.Equal(t, "/"+c.folder, requireFinding(t, result, finding.ImageUnreadable.Code).File)
			assert.Contains(t, result.Findings[0].Message, c.says)
		}
	}
	unneeded := nodeFolder(t, testkit.Tree{"/etc/fstab": "/dev/mapper/vg-srv /srv ext4"})
	requireWired(t, verifyImage(t, gptDisk(t, lab.Ext4(t, unneeded, 4), lvm)), report.Static)
}

func TestARescueSystemDoesNotPassForTheOneThatBoots(t *testing.T) {
	t.Parallel()
	lvm := lab.BlankFile(t, 8<<20)
	lab.Overwrite(t, lvm, 512, []byte("LABELONE"))
	result := verifyImage(t, gptDisk(t, lab.Ext4(t, nodeFolder(t, nil), 4), lvm))
	assert.Equal(t, report.ExitUnknown, result.ExitStatus(), result.Text(false))
	assert.Contains(t, requireFinding(t, result, finding.ImageUnreadable.Code).Message, "partition 2, which has LVM")
}

func TestAJournalThatIsNotReplayedGivesUnknown(t *testing.T) {
	t.Parallel()
	requireStale := func(image string) {
		t.Helper()
		result := verifyImage(t, image)
		assert.Equal(t, report.ExitUnknown, result.ExitStatus(), result.Text(false))
		requireFinding(t, result, finding.ImageStale.Code)
	}
	root := nodeFolder(t, nil)
	ext4 := lab.Ext4(t, root, 4)
	lab.Run(t, "debugfs", "-w", "-R", "feature needs_recovery", ext4).OK(t)
	requireStale(ext4)

	// A log that has gone round several times is clean if it ends with an unmount, as xfs_repair agrees.
	xfs := lab.XFS(t, root)
	if lab.Long {
		lab.Run(t, "xfs_db", "-x", "-c", "logformat -c 7", xfs).OK(t)
		requireWired(t, verifyImage(t, xfs), report.Static)
		xfs = lab.XFS(t, root)
	}
	require.Contains(t, lab.Run(t, "xfs_logprint", "-t", xfs).Stdout, "<CLEAN>")
	var logSector int64
	_, printed, _ := strings.Cut(lab.Run(t, "xfs_logprint", "-t", xfs).Stdout, "daddr:")
	_, err := fmt.Sscan(printed, &logSector)
	require.NoError(t, err)
	const flagsOfFirstOperation = 512 + 9
	lab.Overwrite(t, xfs, logSector*512+flagsOfFirstOperation, []byte{0})
	require.Contains(t, lab.Run(t, "xfs_logprint", "-t", xfs).Stdout, "<DIRTY>")
	requireStale(xfs)
}

func TestOtherFormatsAreRefusedByName(t *testing.T) {
	t.Parallel()
	root := nodeFolder(t, nil)
	ext4 := lab.Ext4(t, root, 4)
	tarOf := func(name string) string {
		folder := t.TempDir()
		lab.Put(t, filepath.Join(folder, name), "x")
		return lab.Tar(t, folder)
	}
	overlayOf := func(folder, backing string) string {
		path := filepath.Join(folder, "overlay")
		lab.Run(t, "qemu-img", "create", "-u", "-f", "qcow2", "-F", "raw", "-b", backing, path, "4M").OK(t)
		return path
	}
	linked := t.TempDir()
	require.NoError(t, os.Symlink(ext4, filepath.Join(linked, "base")))
	encrypted := lab.Convert(t, ext4, "-O", "qcow2")
	lab.Overwrite(t, encrypted, 35, []byte{2})
	ostree := t.TempDir()
	lab.Put(t, ostree+"/ostree/deploy/fedora/x", "")
	const outside = "not a file in the image's own folder.*qemu-img convert"
	for image, says := range map[string]string{
		lab.Convert(t, ext4, "-O", "vhdx"):                 "VHDX.*qemu-img convert",
		lab.Convert(t, ext4, "-O", "vpc"):                  "dynamic VHD.*qemu-img convert",
		lab.Convert(t, ext4, "-O", "vdi"):                  "VDI.*qemu-img convert",
		tarOf("oci-layout"):                                "container image",
		tarOf("rootfs/etc/passwd"):                         "no etc, usr or Windows at its top",
		encrypted:                                          "encrypted qcow2",
		overlayOf(t.TempDir(), ext4):                       outside,
		overlayOf(linked, "base"):                          outside,
		overlayOf(t.TempDir(), "overlay"):                  "loop of backing files",
		gptDisk(t, withSignature(t, 512, "LABELONE")):      "LVM in partition 1; mount it",
		gptDisk(t, withSignature(t, 3, "-FVE-FS-")):        "BitLocker",
		gptDisk(t, ext4, ext4):                             "several systems",
		gptDisk(t, lab.Ext4(t, t.TempDir(), 4)):            "no Linux or Windows system",
		lab.Ext4(t, root, 4, "-I256", "-O", "inline_data"): "ext4 with the feature inline_data",
		lab.Ext4(t, root, 8, "-b1024", "-O", "bigalloc"):   "bigalloc and 1 KiB blocks",
		lab.Ext4(t, ostree, 4):                             "OSTree",
		filepath.Dir(ext4):                                 "holds the image",
		lab.BlankFile(t, 0):                                "is empty",
		"/dev/null":                                        "save it as a file",
	} {
		assert.Regexp(t, says, verifyImage(t, image).Error)
	}
	for _, option := range []string{"--root", "--root=$1 --expected-config"} {
		out := lab.Run(t, "bash", "-c", "$0 verify "+option+" <(true)", lab.Repo("bin/kubeletsvc"), root)
		assert.Regexp(t, "pipe.*as a file", out.Stderr)
	}
	for _, operation := range []string{"install", "remove"} {
		out := lab.Run(t, lab.Repo("bin/kubeletsvc"), operation, "--root", ext4)
		assert.Equal(t, report.ExitCouldNotRun, out.Status)
		assert.Contains(t, out.Stderr, "can only be verified")
	}
}
