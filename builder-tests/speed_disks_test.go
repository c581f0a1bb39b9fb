//go:build bench

package buildertests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

func verifying(t *testing.T, image string) contender {
	require.Equal(t, "v1.34.3", verifyImage(t, image).KubeletVersion)
	return func() time.Duration {
		return timed(func() { lab.Run(t, lab.Repo("bin/kubeletsvc"), "verify", "--root", image).OK(t) })
	}
}

// unpacking times a script that makes a raw disk of the image $1 in an empty folder.
func unpacking(t *testing.T, script, image string) contender {
	return func() time.Duration {
		folder := t.TempDir()
		defer os.RemoveAll(folder)
		return timed(func() { lab.Command{Args: []string{"sh", "-ec", script, "sh", image}, Dir: folder}.Run(t).OK(t) })
	}
}

func memoryRow(t *testing.T, image string) row {
	peakBytes := peakMemory(t, lab.Repo("bin/kubeletsvc"), "verify", "--root", image)
	return row{work: "Its memory", ours: fmt.Sprint(peakBytes/1e6, " MB"), target: "under 150 MB", met: peakBytes < 150e6}
}

// measureQcow2 needs about 45 GB of disk.
func measureQcow2(t *testing.T) []row {
	small, large := filledDisk(t, 2, "-c", "-O", "qcow2"), filledDisk(t, 20, "-c", "-O", "qcow2")
	times := medians(5, unpacking(t, `qemu-img convert -O raw "$1" raw`, small), verifying(t, small), verifying(t, large))
	growth := ratio(times[2], times[1])
	return []row{
		fasterRow("Verify a compressed qcow2 of 2 GB, against qemu-img convert", times[0], times[1], 10),
		memoryRow(t, small),
		{
			work: "The same with ten times the data", baseline: milliseconds(times[1]), ours: milliseconds(times[2]),
			figure: fmt.Sprintf("%.2f times", growth), target: "under 1.5 times", met: growth < 1.5,
		},
	}
}

func measureOVA(t *testing.T) []row {
	ova := lab.OVA(t, filledDisk(t, 2, "-O", "vmdk", "-o", "subformat=streamOptimized"))
	times := medians(5, unpacking(t, `tar -xf "$1"; qemu-img convert -O raw *.vmdk raw`, ova), verifying(t, ova))
	return []row{
		fasterRow("Verify an OVA of 2 GB, against unpacking and converting it", times[0], times[1], 10),
		memoryRow(t, ova),
	}
}

// peakMemory returns twice the peak of a verify's larger process, which is more than its two can have used together.
// Python starts it, because Linux would count this large process's own peak as its child's.
func peakMemory(t *testing.T, command ...string) int {
	const script = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)`
	kibibytes, err := strconv.Atoi(lab.Run(t, append([]string{"python3", "-c", script}, command...)...).OK(t))
	require.NoError(t, err)
	return 2 * kibibytes << 10
}

// filledDisk returns a disk with the real kubelet and kubeadm, which qemu-img has converted with the options. Its first
// 2 GB of other files are pieces of a program. The rest, which qemu-img is not timed on, is quick to compress.
func filledDisk(t *testing.T, gigabytes int, options ...string) string {
	lab.Require(t)
	const fileSize = 1_000_000
	root := nodeFolder(t, nil)
	for _, program := range []string{"kubelet", "kubeadm"} {
		lab.Run(t, "cp", filepath.Join(lab.Dir, "kube/bin", program), root+"/usr/bin").OK(t)
	}
	kubelet := lab.Get(t, root+"/usr/bin/kubelet")
	for i := range gigabytes * 1000 {
		start := i % (len(kubelet) / fileSize) * fileSize
		content := kubelet[start : start+fileSize]
		if i >= 2000 {
			content = strings.Repeat(fmt.Sprintf("%99d\n", i), fileSize/100)
		}
		lab.Put(t, fmt.Sprintf("%s/usr/lib/filler/%d/%d", root, i/100, i), content)
	}
	// Each stage is deleted once the next is made, to save room.
	ext4 := lab.Ext4(t, root, int64(gigabytes)*1100+500)
	require.NoError(t, os.RemoveAll(root))
	raw := gptDisk(t, ext4)
	require.NoError(t, os.Remove(ext4))
	defer os.Remove(raw)
	// Compressing can outlast the lab's limit for a command.
	image := filepath.Join(t.TempDir(), "image")
	output, err := exec.Command("qemu-img", slices.Concat([]string{"convert", raw, image}, options)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return image
}
