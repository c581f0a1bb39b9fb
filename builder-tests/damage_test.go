package buildertests

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// usedSectors returns the sectors of a file that are not blank, by their offsets. Damage elsewhere would test little.
func usedSectors(t *testing.T, path string) map[int64][]byte {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	sectors := map[int64][]byte{}
	chunk, blank := make([]byte, 1<<20), make([]byte, 512)
	for offset := int64(0); ; {
		count, _ := io.ReadFull(file, chunk)
		if count == 0 {
			return sectors
		}
		for sector := range slices.Chunk(chunk[:count], len(blank)) {
			if !bytes.Equal(sector, blank[:len(sector)]) {
				sectors[offset] = slices.Clone(sector)
			}
			offset += int64(len(sector))
		}
	}
}

func spoil(random *rand.Rand, sector []byte) []byte {
	spoilt := slices.Clone(sector)
	switch random.IntN(4) {
	case 0:
		clear(spoilt)
	case 1:
		copy(spoilt[random.IntN(len(spoilt)):], "\xff\xff\xff\x7f\xff\xff\xff\xff")
	default:
		for range 1 + random.IntN(8) {
			// Headers are at the start of a sector.
			spoilt[random.IntN(1+random.IntN(len(spoilt)))] ^= byte(1 + random.IntN(255))
		}
	}
	return spoilt
}

func TestRandomDamageGivesNoPanicHangOrWrite(t *testing.T) {
	t.Parallel()
	root := unwiredFolder(t)
	raw := gptDisk(t, lab.Ext4(t, root, 4))
	images := map[string]string{
		"ext4": raw,
		// Without checksums the damage gets through to the library.
		"plain ext4": lab.Disk(t, "label: dos", lab.Partition{Content: lab.Ext4(t, root, 4, "-O", "^metadata_csum")}),
		"ext3":       lab.Ext4(t, root, 4, "-O", "^extent,^64bit,^metadata_csum"),
		"XFS":        lab.XFS(t, root),
		"qcow2":      lab.Convert(t, raw, "-O", "qcow2"),
		"zlib qcow2": lab.Convert(t, raw, "-c", "-O", "qcow2"),
		"VMDK":       lab.VMDK(t, raw, "monolithicSparse"),
		"descriptor": lab.VMDK(t, raw, "monolithicFlat"),
		"OVA":        lab.OVA(t, lab.StreamedVMDK(t, raw)),
		"raw.gz":     lab.Compressed(t, raw, "gzip"),
		"raw.zst":    lab.Compressed(t, raw, "zstd"),
		"tar":        lab.Tar(t, root),
		"tar.xz":     lab.Tar(t, root, "--xz"),
	}
	for name, image := range images {
		hasChecksums := slices.Contains([]string{"ext4", "XFS", "raw.gz", "raw.zst", "tar", "tar.xz"}, name)
		t.Run(name, func(t *testing.T) { damageAtRandom(t, image, hasChecksums) })
	}
}

// damageAtRandom verifies an image that is not wired many times, each time with other damage.
func damageAtRandom(t *testing.T, image string, hasChecksums bool) {
	random := rand.New(rand.NewPCG(12, uint64(len(t.Name()))))
	sectors := usedSectors(t, image)
	offsets := slices.Sorted(maps.Keys(sectors))
	outcomes := map[string]int{}
	for range size(4, 125) {
		var spoilt []int64
		for range 1 + random.IntN(1+len(offsets)/16) {
			offset := offsets[random.IntN(len(offsets))]
			lab.Overwrite(t, image, offset, spoil(random, sectors[offset]))
			spoilt = append(spoilt, offset)
		}
		outcome := verifyDamaged(t, image)
		outcomes[outcome]++
		if outcome == string(report.Wired) && hasChecksums {
			holdsUnit := func(offset int64) bool { return bytes.Contains(sectors[offset], []byte("ExecStart=")) }
			assert.True(t, slices.ContainsFunc(spoilt, holdsUnit), "only a file's content has no checksum")
		}
		for _, offset := range spoilt {
			lab.Overwrite(t, image, offset, sectors[offset])
		}
	}
	t.Log(outcomes)
	assert.Equal(t, sectors, usedSectors(t, image))
}

// verifyDamaged requires a proper result in good time, with the image untouched. It names the outcome.
func verifyDamaged(t *testing.T, image string) string {
	longAgo := time.Unix(1e9, 0)
	require.NoError(t, os.Chtimes(image, longAgo, longAgo))
	require.NoError(t, os.Chtimes(filepath.Dir(image), longAgo, longAgo))
	began := time.Now()
	result := verifyImage(t, image)
	require.Less(t, time.Since(began), 2*time.Minute)
	for _, path := range []string{image, filepath.Dir(image)} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.True(t, info.ModTime().Equal(longAgo), "%s was written to", path)
	}
	for _, outcome := range []string{"crash", "no progress", "of memory", "damaged", "cannot read"} {
		if strings.Contains(result.Error, outcome) {
			return outcome
		}
	}
	return string(result.Verdict)
}

// The drop-in that unwires these images must never just seem to be absent.
func TestDamageThatHidesAFileIsAnError(t *testing.T) {
	t.Parallel()
	root := unwiredFolder(t)
	name := []byte(filepath.Base(lastDropIn))
	// XFS keeps a small folder in its inode, and a larger one in blocks.
	crowded := unwiredFolder(t)
	for i := range 30 {
		lab.Put(t, filepath.Join(crowded, filepath.Dir(lastDropIn), fmt.Sprintf("%02d-other.conf", i)), "")
	}
	require.Equal(t, report.NotWired, verifyImage(t, lab.XFS(t, crowded)).Verdict)
	for kind, image := range map[string]string{
		"ext4": lab.Ext4(t, root, 4), "XFS": lab.XFS(t, root), "tar": lab.Tar(t, root), "crowded XFS": lab.XFS(t, crowded),
	} {
		for offset, sector := range usedSectors(t, image) {
			if bytes.Contains(sector, name) {
				lab.Overwrite(t, image, offset, bytes.ReplaceAll(sector, name, bytes.ToUpper(name)))
			}
		}
		assert.Contains(t, verifyImage(t, image).Error, "is damaged", kind)
	}

	// Without checksums, only the sizes of a folder's entries show damage.
	unchecked := lab.Ext4(t, root, 4, "-O", "^metadata_csum")
	for offset, sector := range usedSectors(t, unchecked) {
		if at := bytes.Index(sector, name); at >= 4 {
			lab.Overwrite(t, unchecked, offset+int64(at)-4, []byte{1, 0})
		}
	}
	assert.Contains(t, verifyImage(t, unchecked).Error, "impossible size")

	for kind, image := range map[string]string{
		"ext4": lab.Ext4(t, root, 4), "XFS": lab.XFS(t, root),
		"tar": lab.Tar(t, root), "gzip": lab.Tar(t, root, "--gzip"),
	} {
		info, err := os.Stat(image)
		require.NoError(t, err)
		require.NoError(t, os.Truncate(image, info.Size()/2))
		result := verifyImage(t, image)
		assert.Contains(t, result.Error, "cut short", kind)
		assert.Equal(t, report.Unknown, result.Verdict)
	}
}
