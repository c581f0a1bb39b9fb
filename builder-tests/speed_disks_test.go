//go:build bench

package buildertests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

// TestSpeedOfDisks prints the rows for disk images. It needs about 45 GB of disk.
func TestSpeedOfDisks(t *testing.T) {
	lab.Require(t)
	small, large := filledDisk(t, 2), filledDisk(t, 20)
	verify := func(image string) contender {
		return func() time.Duration {
			return timed(func() { lab.Run(t, lab.Repo("bin/kubeletsvc"), "verify", "--root", image).OK(t) })
		}
	}
	convert := func() time.Duration {
		raw := filepath.Join(t.TempDir(), "raw")
		defer os.Remove(raw)
		return timed(func() { lab.Run(t, "qemu-img", "convert", "-O", "raw", small, raw).OK(t) })
	}
	require.Equal(t, "v1.34.3", verifyImage(t, small).KubeletVersion)
	times := medians(5, convert, verify(small), verify(large))
	peakBytes := peakMemory(t, lab.Repo("bin/kubeletsvc"), "verify", "--root", small)
	growth := ratio(times[2], times[1])
	fmt.Printf("\n%s\n%s\n%s\n\n",
		fasterRow("Verify a compressed qcow2 of 2 GB, against qemu-img convert", times[0], times[1], 10),
		row{work: "Its memory", ours: fmt.Sprint(peakBytes/1e6, " MB"), target: "under 150 MB", met: peakBytes < 150e6},
		row{
			work: "The same with ten times the data", baseline: milliseconds(times[1]), ours: milliseconds(times[2]),
			figure: fmt.Sprintf("%.2f times", growth), target: "under 1.5 times", met: growth < 1.5,
		})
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

// filledDisk returns a compressed qcow2 with the real kubelet and kubeadm. Its first 2 GB of other files are pieces
// of a program. The rest, which qemu-img is not timed on, is text that is quick to compress.
func filledDisk(t *testing.T, gigabytes int) string {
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
	output, err := exec.Command("qemu-img", "convert", "-c", "-O", "qcow2", raw, image).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return image
}
