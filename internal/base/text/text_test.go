package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDecode(t *testing.T) {
	for name, c := range map[string]struct{ data, text, oddity string }{
		"empty":                {"", "", ""},
		"one byte":             {"a", "a", ""},
		"line ends":            {"a\r\nb\rc\n", "a\nb\nc\n", ""},
		"UTF-8 with a mark":    {"\ufeffé", "é", "byte-order mark"},
		"UTF-16 little-endian": {"\xff\xfe\xe9\x00\r\x00\n\x00", "é\n", "UTF-16 encoding"},
		"UTF-16 big-endian":    {"\xfe\xff\x00\xe9", "é", "UTF-16 encoding"},
	} {
		decoded, err := Decode([]byte(c.data))
		assert.NoError(t, err, name)
		assert.Equal(t, c.text, decoded, name)
		assert.Equal(t, c.oddity, Oddity([]byte(c.data)), name)
	}
}

func TestDecodeRefuses(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"Latin-1":               {"a\n\xe9", "line 2 is not valid UTF-8; save the file as UTF-8"},
		"Latin-1 after a mark":  {"\ufeff\xe9", "line 1 is not valid UTF-8; save the file as UTF-8"},
		"UTF-16 without a mark": {"a\x00b\x00", "line 1 holds a NUL byte; save the file as UTF-8 text"},
	} {
		_, err := Decode([]byte(c.data))
		assert.EqualError(t, err, c.want, name)
	}
}

func TestClosest(t *testing.T) {
	candidates := []string{"port", "maxPods", "extra_args"}
	for word, want := range map[string]string{"maxpods": "maxPods", "extra-arg": "extra_args", "address": ""} {
		assert.Equal(t, want, Closest(word, candidates), word)
	}
}
