package buildertests

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/archive"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/disk"
)

func openFile(t *testing.T, path string) disk.File {
	file, closer, err := disk.OpenFile(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = closer.Close() })
	return file
}

func openDisk(t *testing.T, file disk.File) *disk.Disk {
	whole, err := disk.Open(file, func(int64) {})
	require.NoError(t, err)
	t.Cleanup(func() { _ = whole.Close() })
	return whole
}

func requireSameBytes(t *testing.T, raw string, whole *disk.Disk) {
	expected := openFile(t, raw)
	require.Equal(t, expected.Size(), whole.Size())
	// The odd size makes reads straddle grains and extents.
	wanted, found := make([]byte, 1<<20+13), make([]byte, 1<<20+13)
	for offset := int64(0); offset < whole.Size(); offset += int64(len(found)) {
		count, _ := io.ReadFull(expected, wanted)
		_, err := whole.ReadAt(found[:count], offset)
		require.NoError(t, err)
		require.True(t, bytes.Equal(wanted[:count], found[:count]), "the MiB from byte %d differs", offset)
	}
}

// scatteredDisk has data here and there, and ends in the middle of a grain.
func scatteredDisk(t *testing.T, size int64) string {
	raw := gptDisk(t, lab.BlankFile(t, 1<<20))
	require.NoError(t, os.Truncate(raw, size+3*512))
	for i, offset := range []int64{1<<20 + 1, size / 7, size - 8<<20 - 70_000, size - 198_464} {
		lab.Overwrite(t, raw, offset, randomBytes(byte(i), 200_000))
	}
	return raw
}

func TestEveryFormatReadsBackAsQemuConvertsIt(t *testing.T) {
	t.Parallel()
	raw := scatteredDisk(t, 40<<20)
	pieces := filepath.Join(t.TempDir(), "disk.vmdk")
	lab.Put(t, pieces, "# Disk DescriptorFile\nCID=1\nparentCID=ffffffff\ncreateType=\"twoGbMaxExtentFlat\"\n"+
		"RW 3001 FLAT \"one flat.vmdk\" 7\nRW 5000 FLAT \"one flat.vmdk\" 0\n")
	lab.Put(t, filepath.Dir(pieces)+"/one flat.vmdk", string(randomBytes(9, 5000*512)))
	vmdks := map[string]string{
		"sparse":         lab.VMDK(t, raw, "monolithicSparse"),
		"zeroed grains":  lab.VMDK(t, raw, "monolithicSparse,zeroed_grain=on"),
		"flat":           lab.VMDK(t, raw, "monolithicFlat"),
		"split sparse":   lab.VMDK(t, scatteredDisk(t, int64(size(40, 2056))<<20), "twoGbMaxExtentSparse"),
		"pieces":         pieces,
		"stream":         lab.VMDK(t, raw, "streamOptimized"),
		"stream, footer": lab.StreamedVMDK(t, raw),
	}
	lab.Run(t, "qemu-io", "-f", "vmdk", "-c", "write -z 1088k 64k", vmdks["zeroed grains"]).OK(t)
	for name, image := range vmdks {
		t.Run(name, func(t *testing.T) {
			converted := filepath.Join(t.TempDir(), "raw")
			lab.Run(t, "qemu-img", "convert", "-f", "vmdk", "-O", "raw", image, converted).OK(t)
			requireSameBytes(t, converted, openDisk(t, openFile(t, image)))
		})
	}
	for _, command := range []string{"gzip -1", "xz -0 -T2", "zstd", "zstd --long", "pzstd"} {
		t.Run(command, func(t *testing.T) {
			requireSameBytes(t, raw, openDisk(t, openFile(t, lab.Compressed(t, raw, strings.Fields(command)...))))
		})
	}
	t.Run("OVA", func(t *testing.T) {
		files, err := archive.Open(openFile(t, lab.OVA(t, vmdks["stream, footer"])).SectionReader, func(int64) {})
		require.NoError(t, err)
		disks, err := files.Disks()
		require.NoError(t, err)
		require.Len(t, disks, 1)
		requireSameBytes(t, raw, openDisk(t, disk.File{SectionReader: disks[0].Content}))
	})
}

func TestAnOVAIsReadInPlaceAndAcrossItsDisks(t *testing.T) {
	t.Parallel()
	root := unwiredFolder(t)
	expected := verifyImage(t, root)
	lab.Put(t, root+"/etc/fstab", "LABEL=var /var ext4\n/dev/sda2 /usr ext4\n")
	parts := split(t, root, "usr", "var")
	image := lab.OVA(t, lab.StreamedVMDK(t, gptDisk(t, lab.Ext4(t, root, 4), parts["usr"])),
		lab.VMDK(t, gptDisk(t, lab.BlankFile(t, 1<<20), parts["var"]), "streamOptimized"))
	out := lab.Command{
		Args: []string{lab.Repo("bin/kubeletsvc"), "verify", "--format=json", "--root", image},
		Env:  []string{"TMPDIR=/no/such/folder"},
	}.Run(t)
	assert.Equal(t, expected, imageResult(t, out))
}

// The checks read only the first part of these disks, so nothing but the tables shows what is missing.
func TestAnImageThatIsCutShortNeverPasses(t *testing.T) {
	t.Parallel()
	unread := filepath.Join(t.TempDir(), "unread")
	lab.Put(t, unread, string(randomBytes(1, 3<<20)))
	ext4 := lab.Ext4(t, nodeFolder(t, nil), 4)
	raw := gptDisk(t, ext4, unread)
	// Without the copy of the partition table at the disk's end, no read comes near that end.
	quiet := lab.Disk(t, "label: dos", lab.Partition{Content: ext4}, lab.Partition{Content: unread})
	base := lab.Convert(t, quiet, "-O", "qcow2")
	overlay := filepath.Join(filepath.Dir(base), "overlay")
	lab.Run(t, "qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", "image", overlay).OK(t)
	flat, pieces := lab.VMDK(t, quiet, "monolithicFlat"), lab.VMDK(t, quiet, "twoGbMaxExtentSparse")
	fileToCut := map[string]string{overlay: base, flat: flat + "-flat", pieces: pieces + "-s001"}
	for name, image := range map[string]string{
		"raw":              gptDisk(t, ext4, unread),
		"fixed VHD":        lab.Convert(t, raw, "-O", "vpc", "-o", "subformat=fixed,force_size"),
		"qcow2":            lab.Convert(t, quiet, "-O", "qcow2"),
		"compressed qcow2": lab.Convert(t, lab.Ext4(t, nodeFolder(t, compressibleFiller()), 8), "-c", "-O", "qcow2"),
		"subclusters":      lab.Convert(t, quiet, "-O", "qcow2", "-o", "extended_l2=on"),
		"backing file":     overlay,
		"sparse VMDK":      lab.VMDK(t, quiet, "monolithicSparse"),
		"stream VMDK":      lab.VMDK(t, quiet, "streamOptimized"),
		"VMDK with footer": lab.StreamedVMDK(t, quiet),
		"flat VMDK":        flat,
		"split VMDK":       pieces,
		"OVA":              lab.OVA(t, lab.VMDK(t, quiet, "streamOptimized")),
		"gzip":             lab.Compressed(t, quiet, "gzip", "-1"),
		"xz":               lab.Compressed(t, quiet, "xz", "-0"),
		"zstd":             lab.Compressed(t, quiet, "zstd"),
	} {
		t.Run(name, func(t *testing.T) {
			requireWired(t, verifyImage(t, image), report.Static)
			file := cmp.Or(fileToCut[image], image)
			whole := openFile(t, file).Size()
			for _, percent := range []int64{90, 50, 3} {
				require.NoError(t, os.Truncate(file, whole*percent/100))
				result := verifyImage(t, image)
				assert.Contains(t, result.Error, "cut short", "with %d%% left", percent)
				assert.Equal(t, report.ExitCouldNotRun, result.ExitStatus())
			}
		})
	}
}

func compressibleFiller() testkit.Tree {
	return testkit.Tree{"/var/zzz": fmt.Sprintf("%x", randomBytes(2, 2<<20))}
}

func TestADescriptorCannotLeadOutsideItsFolder(t *testing.T) {
	t.Parallel()
	outside := lab.Ext4(t, nodeFolder(t, nil), 4)
	descriptorOf := func(extent string) string {
		folder := t.TempDir()
		require.NoError(t, os.Symlink(outside, folder+"/link"))
		require.NoError(t, os.Link(outside, folder+"/inside"))
		lab.Put(t, folder+"/disk.vmdk", fmt.Sprintf("# Disk DescriptorFile\r\nRW 8192 VMFS %q\r\n", extent))
		return folder + "/disk.vmdk"
	}
	requireWired(t, verifyImage(t, descriptorOf("inside")), report.Static)
	relative, err := filepath.Rel(t.TempDir(), outside)
	require.NoError(t, err)
	for _, extent := range []string{outside, relative, "link", "absent", "."} {
		assert.Contains(t, verifyImage(t, descriptorOf(extent)).Error, "not a file in the image's own folder", extent)
	}
	assert.Contains(t, verifyImage(t, lab.OVA(t, descriptorOf(outside))).Error, "in an archive that has the extent")

	folder := t.TempDir()
	lab.Put(t, folder+"/node.ovf", fmt.Sprintf(`<Envelope><References><File href=%q/></References></Envelope>`, outside))
	assert.Contains(t, verifyImage(t, lab.Tar(t, folder)).Error, "which is not in the OVA")
}

func TestASoundFileThatWeDoNotReadIsNotCalledDamaged(t *testing.T) {
	t.Parallel()
	root := nodeFolder(t, nil)
	ext4 := lab.Ext4(t, root, 4)
	parent := lab.VMDK(t, ext4, "monolithicSparse")
	lab.Run(t, "qemu-img", "create", "-f", "vmdk", "-F", "vmdk", "-b", parent, parent+"-child").OK(t)
	for image, says := range map[string]string{
		lab.Compressed(t, lab.Tar(t, root), "zstd", "--long=31"):     "window.*zstd -d --long=31",
		lab.Compressed(t, ext4, "xz", "--x86", "--lzma2=preset=0"):   "filter.*xz -d",
		lab.Compressed(t, lab.Convert(t, ext4, "-O", "vdi"), "gzip"): "holds a VDI disk; decompress it",
		parent + "-child": "snapshot.*qemu-img convert",
		lab.VMDK(t, ext4, "twoGbMaxExtentSparse") + "-s001": "one piece of a disk",
	} {
		refusal := verifyImage(t, image).Error
		assert.Regexp(t, says, refusal)
		assert.NotContains(t, refusal, "cut short")
	}
}

func TestEveryFormatGivesTheProfileOfItsFolder(t *testing.T) {
	t.Parallel()
	root := unwiredFolder(t)
	templates := "--kubeadm-config=" + lab.Repo("examples/demo/workers.yaml")
	expected := verifyImage(t, root, templates)
	raw := gptDisk(t, lab.Ext4(t, root, 4))
	for name, image := range map[string]string{
		"OVA":    lab.OVA(t, lab.StreamedVMDK(t, raw)),
		"VMDK":   lab.VMDK(t, raw, "monolithicFlat"),
		"raw.gz": lab.Compressed(t, raw, "gzip"),
	} {
		profile := filepath.Join(t.TempDir(), "profile.json")
		verifyImage(t, image, "--profile-file", profile)
		found := verifyImage(t, profile, templates)
		assert.Equal(t, expected.Findings, found.Findings, name)
		assert.Equal(t, expected.Joins, found.Joins, name)
	}
}
