package windows

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

const helloPath = "/Folder A/Folder B/Hello world text document.txt"

// realVolume returns a small volume that Windows formatted, filled and dismounted.
func realVolume(t *testing.T) []byte {
	return libraryFile(t, "go-ntfs", "parser/test_data/test.ntfs.dd")
}

func openVolume(content []byte) (tree.Source, error) {
	return NTFS(bytes.NewReader(content), int64(len(content)))
}

func readAll(source tree.Source, name string) (string, error) {
	file, err := source.Open(name)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(io.LimitReader(file, 64<<20))
	return string(content), err
}

// storedRecord returns the bytes of a file's record within a volume's, from the first attribute of a type on.
// The record must be in the first piece of the master file table. A type of 0 stands for the whole record.
func storedRecord(t *testing.T, content []byte, name string, kind uint64) []byte {
	t.Helper()
	source, err := openVolume(content)
	require.NoError(t, err)
	v := source.(*volume)
	file, err := v.find(name)
	require.NoError(t, err)
	table := int64(binary.LittleEndian.Uint64(content[48:])) * v.context.ClusterSize
	stored := content[table+file.number*1024:][:1024]
	for _, attribute := range file.attributes {
		if attribute.Type().Value == kind {
			return stored[attribute.Offset:]
		}
	}
	require.Zero(t, kind, "there is no such attribute")
	return stored
}

// An attribute without a name has its content at this offset, if that fits into the record.
const residentContent = 24

func TestAVolumeThatWindowsWrote(t *testing.T) {
	source, err := openVolume(realVolume(t))
	require.NoError(t, err)
	assert.Empty(t, source.(*volume).blindSpots)
	assert.False(t, IsSystemDrive(source))

	entries, err := tree.FromSource(tree.Style{}, source).ReadDir("/")
	require.NoError(t, err)
	assert.Equal(t, []tree.Entry{
		{Name: "$RECYCLE.BIN", Type: fs.ModeDir}, {Name: "Folder A", Type: fs.ModeDir},
		{Name: "System Volume Information", Type: fs.ModeDir}, {Name: "ones.bin"},
	}, entries)

	// The second file is compressed by NTFS.
	for name, want := range map[string]string{
		strings.ToUpper(helloPath): "Hello world!", "/ones.bin": strings.Repeat("ONES", 737280),
	} {
		content, err := readAll(source, name)
		require.NoError(t, err)
		assert.True(t, want == content, name)
		info, err := source.Lstat(name)
		require.NoError(t, err)
		assert.EqualValues(t, len(want), info.Size)
	}
	for _, name := range []string{"/absent", "/Folder A/absent", "/ones.bin/below"} {
		_, err := source.Lstat(name)
		assert.True(t, tree.IsAbsent(err), "%s: %v", name, err)
	}
}

func TestAVolumeThatWasNotDismounted(t *testing.T) {
	sound := realVolume(t)
	journal := bytes.Index(sound, []byte("RSTR"))
	const version, sequence, flags, secondPage = 28, 48, 62, 4096
	for _, c := range []struct {
		name, want string
		change     func(content []byte)
	}{
		{"dirty", "marked dirty", func(content []byte) {
			storedRecord(t, content, "/$Volume", volumeInformationAttribute)[residentContent+10] |= 1
		}},
		{"in use", "journal", func(content []byte) { content[journal+flags] = 0 }},
		{"still at version 2", "journal", func(content []byte) { content[journal+version] = 2 }},
		{"in use on the later page", "journal", func(content []byte) {
			content[journal+secondPage+sequence+7] = 1
			content[journal+secondPage+flags] = 0
		}},
		{"in use on the earlier page", "", func(content []byte) {
			content[journal+secondPage+sequence+7] = 1
			content[journal+flags] = 0
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			content := bytes.Clone(sound)
			c.change(content)
			source, err := openVolume(content)
			require.NoError(t, err)
			blindSpots := source.(*volume).blindSpots
			if c.want == "" {
				assert.Empty(t, blindSpots)
				return
			}
			require.Len(t, blindSpots, 1)
			assert.Contains(t, blindSpots[0].Reason, c.want)
		})
	}
}

func TestAFileThatCannotBeReadIsNotMissing(t *testing.T) {
	const standardInformation, indexAllocation = 0x10, 0xA0
	sound := realVolume(t)
	for _, c := range []struct {
		name, file, want string
		change           func(content []byte)
	}{
		{"encrypted", helloPath, "EFS", func(content []byte) {
			storedRecord(t, content, helloPath, standardInformation)[residentContent+33] |= isEncrypted >> 8
		}},
		{"a lost reparse point", helloPath, "damaged", func(content []byte) {
			storedRecord(t, content, helloPath, standardInformation)[residentContent+33] |= hasReparsePoint >> 8
		}},
		{"a free record", helloPath, "damaged", func(content []byte) { storedRecord(t, content, helloPath, 0)[22] = 0 }},
		{"a reused record", helloPath, "damaged", func(content []byte) { storedRecord(t, content, helloPath, 0)[16]++ }},
		{"a torn record", helloPath, "damaged", func(content []byte) { storedRecord(t, content, helloPath, 0)[510]++ }},
		{"a folder marked as a file", helloPath, "damaged", func(content []byte) {
			storedRecord(t, content, "/Folder A", 0)[22] = 1
		}},
		{"a lost index", helloPath, "damaged", func(content []byte) {
			storedRecord(t, content, "/", indexAllocation)[48+1] = 0
		}},
		{"a compression that never ends", "/ones.bin", "impossible compression", func(content []byte) {
			// The list of runs begins at offset 72 only in a compressed attribute. The size of its unit follows.
			copy(content, bytes.ReplaceAll(content, pack([]uint16{72, 4, 0, 0}), pack([]uint16{72, 63, 0, 0})))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			content := bytes.Clone(sound)
			c.change(content)
			source, err := openVolume(content)
			if err == nil {
				_, err = readAll(source, c.file)
			}
			assert.ErrorContains(t, err, c.want)
			assert.False(t, tree.IsAbsent(err))
		})
	}
	_, err := openVolume(sound[:len(sound)/2])
	assert.ErrorContains(t, err, "cut short")
}

func TestReparsePoints(t *testing.T) {
	names := wide(`\??\C:\etcC:\etc`)
	for name, c := range map[string]struct {
		data      []byte
		wantLink  string
		wantError string
	}{
		"junction":   {data: pack(uint32(junctionTag), []uint16{0, 0, 0, 20, 20, 12}, names), wantLink: `\??\C:\etc`},
		"link":       {data: pack(uint32(symlinkTag), []uint16{0, 0, 20, 12, 0, 20, 0, 0}, names), wantLink: `C:\etc`},
		"CompactOS":  {data: pack(uint32(compactOSTag), uint32(0)), wantError: "CompactOS"},
		"cloud file": {data: pack(uint32(0x9000001A), uint32(0)), wantError: "reparse tag 0x9000001a"},
		"cut short":  {data: pack(uint32(junctionTag), []uint16{0, 0, 0, 99, 0, 0}, names), wantError: "damaged"},
	} {
		point, err := parseReparsePoint(c.data)
		assert.Equal(t, c.wantLink, point.link, name)
		if c.wantError == "" {
			continue
		}
		if err == nil {
			err = point.whyUnreadable()
		}
		assert.ErrorContains(t, err, c.wantError, name)
	}
}

// readEverything reads the start of each file, down to a depth, and returns the first error.
func readEverything(source tree.Source, folder string, depth int) error {
	entries, err := tree.FromSource(tree.Style{}, source).ReadDir(folder)
	if err != nil || depth == 0 {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name)
		if entry.Type.IsDir() {
			err = readEverything(source, name, depth-1)
		} else {
			err = readStart(source, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readStart(source tree.Source, name string) error {
	if _, err := source.Lstat(name); err != nil {
		return err
	}
	file, err := source.Open(name)
	if err != nil {
		return err
	}
	_, err = io.ReadAll(io.LimitReader(file, 512))
	return err
}

// readLog notes where a volume is read, so that damage can be put where it matters.
type readLog struct {
	io.ReaderAt
	offsets []int
}

func (l *readLog) ReadAt(buffer []byte, offset int64) (int, error) {
	for i := range min(len(buffer), 512) {
		l.offsets = append(l.offsets, int(offset)+i)
	}
	return l.ReaderAt.ReadAt(buffer, offset)
}

func TestRandomlyDamagedVolumes(t *testing.T) {
	content := realVolume(t)
	log := &readLog{ReaderAt: bytes.NewReader(content)}
	source, err := NTFS(log, int64(len(content)))
	require.NoError(t, err)
	require.NoError(t, readEverything(source, "/", 4))

	random := rand.New(rand.NewPCG(3, 4))
	refused := 0
	const rounds = 300
	for range rounds {
		var repairs []func()
		for range 1 + random.IntN(20) {
			at := log.offsets[random.IntN(len(log.offsets))]
			original := content[at]
			repairs = append(repairs, func() { content[at] = original })
			content[at] = []byte{0, 0xFF, byte(random.Uint32())}[random.IntN(3)]
		}
		source, err := openVolume(content)
		if err == nil {
			err = readEverything(source, "/", 4)
		}
		if err != nil {
			refused++
		}
		for _, repair := range slices.Backward(repairs) {
			repair()
		}
	}
	assert.Greater(t, refused, rounds/4)
}
