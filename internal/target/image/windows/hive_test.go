package windows

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"www.velocidex.com/golang/regparser"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

func TestValuesComeBackAsWindowsGivesThem(t *testing.T) {
	want := winsys.Values{
		"":                   {Type: winsys.String, Text: "Restart"},
		"empty":              text(""),
		"in the value":       text("a"),
		"in segments":        text(strings.Repeat("--v=2 ", 5000)),
		"begins with db":     text("扤 is stored as the letters d and b"),
		"größe":              number(2),
		"名前":                 {Type: winsys.QWord, Number: 1 << 40},
		"list":               list("containerd", "+Network"),
		"empty list":         list(),
		"binary":             binaryValue(1, 2, 3),
		"three binary bytes": {Type: 3, Bytes: []byte{1, 2, 3}},
	}
	h, err := parseHive(keys{`Größe\名前`: want, `A`: nil, `B`: nil}.hive())
	require.NoError(t, err)
	assert.False(t, h.isDirty)
	for path, want := range map[string]winsys.Values{
		`gRÖße\名前`: want, `a`: {}, `Größe`: nil, `absent`: nil, `A\absent`: nil,
	} {
		got, err := h.values(path)
		require.NoError(t, err, path)
		assert.Equal(t, want, got, path)
	}
}

func TestAHiveThatWindowsWrote(t *testing.T) {
	h, err := parseHive(libraryFile(t, "regparser", "testdata/NTUSER.DAT"))
	require.NoError(t, err)
	assert.Equal(t, headerChecksum(h.content), h.BaseBlock.CheckSum())
	environment, err := h.values("ENVIRONMENT")
	require.NoError(t, err)
	assert.Equal(t, text(`%USERPROFILE%\Local Settings\Temp`), environment.Get("temp"))

	// None of our checks may take any of its keys for damaged.
	keyCount := 0
	var walk func(path string, key *regparser.CM_KEY_NODE)
	walk = func(path string, key *regparser.CM_KEY_NODE) {
		keyCount++
		values, err := h.values(path)
		require.NoError(t, err, path)
		require.Len(t, values, int(key.ValueList().Count()), path)
		for _, subkey := range key.Subkeys() {
			walk(path+`\`+decodeName(subkey.Name(), subkey.Flags()&keyHasShortCharacters != 0), subkey)
		}
	}
	walk("", h.OpenKey(""))
	assert.Greater(t, keyCount, 1000)
}

func openRegistry(content []byte) (*registry, error) {
	h, err := parseHive(content)
	if err != nil {
		return nil, err
	}
	return newRegistry(h, &target.Target{})
}

func TestServicesComeFromTheDefaultControlSet(t *testing.T) {
	r, err := openRegistry(keys{
		`Select`:                         {"Current": number(1), "Default": number(2)},
		`ControlSet001\Services\kubelet`: {"ImagePath": text("old.exe")},
		`ControlSet002\services\Kubelet`: {
			"imagepath": text("new.exe"), "Start": number(3), "DependOnService": list("containerd"),
			"FailureActions": binaryValue(86400, 0, 0, 2, 20, 1, 10000, 0, 0),
		},
		`ControlSet002\services\cut`: {"FailureActions": binaryValue(86400, 0, 0, 2, 20, 1, 10000)},
	}.hive())
	require.NoError(t, err)

	service, err := r.Service("kubelet")
	require.NoError(t, err)
	want := winsys.Service{BinPath: "new.exe", Start: winsys.Manual, Dependencies: []string{"containerd"}}
	assert.Equal(t, &want, service)
	for name, want := range map[string]winsys.Recovery{
		"kubelet": {ResetSeconds: 86400, Actions: []winsys.Action{{Type: winsys.Restart, Delay: 10 * time.Second}, {}}},
		"cut":     {},
		"absent":  {},
	} {
		recovery, err := r.Recovery(name)
		require.NoError(t, err)
		assert.Equal(t, want, recovery, name)
	}
	service, err = r.Service("absent")
	require.NoError(t, err)
	assert.Nil(t, service)
}

func readKubeletService(content []byte) (*winsys.Service, error) {
	r, err := openRegistry(content)
	if err != nil {
		return nil, err
	}
	return r.Service("kubelet")
}

func TestDamageIsNeverAMissingService(t *testing.T) {
	const keyNameOffset, valueNameOffset = 80, 24
	// Each of these returns the cell in which a name stands.
	key := func(hive []byte, name string) []byte { return hive[bytes.Index(hive, []byte(name))-keyNameOffset:] }
	value := func(hive []byte, name string) []byte { return hive[bytes.Index(hive, []byte(name))-valueNameOffset:] }
	put := binary.LittleEndian.PutUint32
	for name, damage := range map[string]func(hive []byte){
		"no signature":       func(hive []byte) { hive[0] = 0 },
		"cut short":          func(hive []byte) { put(hive[40:], 1<<20); seal(hive) },
		"no control set":     func(hive []byte) { put(value(hive, "Default")[12:], 7) },
		"a free key":         func(hive []byte) { put(key(hive, "kubelet"), 88) },
		"a key that is none": func(hive []byte) { key(hive, "kubelet")[4] = 'x' },
		"too few subkeys":    func(hive []byte) { put(key(hive, "Services")[24:], 9) },
		"endless values":     func(hive []byte) { put(key(hive, "kubelet")[40:], 0xFFFFFFFF) },
		"a lost value":       func(hive []byte) { value(hive, "DependOnService")[4] = 'x' },
		"endless data":       func(hive []byte) { put(value(hive, "DependOnService")[8:], 0x7FFFFFFF) },
		"data past the end":  func(hive []byte) { put(value(hive, "DependOnService")[12:], 1<<20) },
		"a list in itself": func(hive []byte) {
			offset := binary.LittleEndian.Uint32(key(hive, "Services")[32:])
			put(hive[hiveHeaderSize+offset+8:], offset)
		},
	} {
		t.Run(name, func(t *testing.T) {
			content := machineKeys(launcherBinPath).hive()
			damage(content)
			_, err := readKubeletService(content)
			assert.ErrorContains(t, err, "the registry hive is damaged")
		})
	}
}

func TestRandomlyDamagedHives(t *testing.T) {
	sound := machineKeys(launcherBinPath).hive()
	random := rand.New(rand.NewPCG(1, 2))
	refused := 0
	const rounds = 5000
	for range rounds {
		content := bytes.Clone(sound)
		for range 1 + random.IntN(8) {
			at := hiveHeaderSize + random.IntN(len(content)-hiveHeaderSize-4)&^3
			word := []uint32{0, 0xFFFFFFFF, random.Uint32(), uint32(random.IntN(len(content)) &^ 7)}[random.IntN(4)]
			binary.LittleEndian.PutUint32(content[at:], word)
		}
		if _, err := readKubeletService(content); err != nil {
			require.ErrorContains(t, err, "the registry hive is damaged")
			require.NotContains(t, err.Error(), "runtime error", "our checks must come before the library's panic")
			refused++
		}
	}
	assert.Greater(t, refused, rounds/4)
}
