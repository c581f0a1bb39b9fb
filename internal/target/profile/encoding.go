package profile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// MaxSize is about fifty times the size of a whole distribution's profile.
const MaxSize = 16 << 20

const versionKey = `"kubeletsvc_profile"`

// Encode returns the file: JSON in a stable order, with one entry a line.
func (p *Profile) Encode() (string, error) {
	body := p.body()
	encoded := fmt.Sprintf("{\n%s: %d,\n\"checksum\": %q,\n%s}\n", versionKey, Version, checksum(body), body)
	if len(encoded) > MaxSize {
		return "", fmt.Errorf("the profile would be over the limit of %d MiB", MaxSize>>20)
	}
	return encoded, nil
}

func (p *Profile) body() string {
	return fmt.Sprintf("\"system\": %s,\n\"files\": %s,\n\"settings\": %s\n",
		oneLine(p.System), entryLines(p.Files), entryLines(p.Settings))
}

func checksum(body string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(body))) }

func entryLines[T any](entries map[string]T) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		lines = append(lines, "\n"+oneLine(name)+": "+oneLine(entries[name]))
	}
	return "{" + strings.Join(lines, ",") + "\n}"
}

func oneLine(value any) string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // The format has no type that JSON cannot hold.
	// The encoder spells a byte that is not UTF-8 in one way, and the character that is read back in another.
	return strings.TrimSpace(invalidByte.Replace(line.String()))
}

var invalidByte = strings.NewReplacer(`\\`, `\\`, `\ufffd`, "\ufffd")

// Decode reads a profile. Its line ends, encoding, spacing and order may have been changed, but nothing else.
func Decode(content []byte) (*Profile, error) {
	if len(content) > MaxSize {
		return nil, fmt.Errorf("the profile is over the limit of %d MiB", MaxSize>>20)
	}
	source, err := text.Decode(content)
	if err != nil {
		return nil, damaged(err)
	}
	p := &Profile{}
	err = json.Unmarshal([]byte(source), p)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case p.Version > Version:
		return nil, fmt.Errorf("the profile has format %d, and this kubeletsvc reads up to %d; upgrade kubeletsvc",
			p.Version, Version)
	case isSyntax && strings.Contains(source, "\n<<<<<<< "):
		return nil, damaged(fmt.Errorf("line %d begins a merge conflict", text.LineOf(source, "\n<<<<<<< ")+1))
	case isSyntax:
		return nil, damaged(fmt.Errorf("line %d: %w", 1+strings.Count(source[:syntax.Offset], "\n"), err))
	case err != nil:
		return nil, damaged(err)
	case p.Version != Version || p.Checksum != checksum(p.body()):
		return nil, damaged(errors.New("its checksum does not match, as after an edit or a merge"))
	}
	return p, p.validate()
}

// validate refuses what a checksum cannot: a file that some other program made.
func (p *Profile) validate() error {
	isLinux := p.System.OS == target.Linux.Name && p.System.Drive == ""
	isWindows := p.System.OS == target.Windows.Name && len(p.System.Drive) == len("C:")
	if !isLinux && !isWindows {
		return damaged(errors.New("it is for neither Linux nor Windows"))
	}
	if slices.Contains(slices.Collect(maps.Values(p.Files)), nil) {
		return damaged(errors.New("one of its files is null"))
	}
	return nil
}

func damaged(cause error) error {
	return fmt.Errorf("the profile is damaged: %w; restore it, or write it again with profile_file", cause)
}

// Recognises reports whether a file of this machine is meant to be a profile, even one that would be refused.
func Recognises(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	start, _ := readUpTo(name, 512)
	// An editor may have saved it as UTF-16, and a formatter may have moved its keys.
	if !bytes.HasPrefix(bytes.TrimLeft(start, "\x00\ufeff\xff\xfe \t\r\n"), []byte("{")) {
		return false
	}
	content, _ := readUpTo(name, MaxSize)
	return bytes.Contains(bytes.ReplaceAll(content, []byte{0}, nil), []byte(versionKey))
}

// Read decodes a file of this machine.
func Read(name string) (*Profile, error) {
	content, err := readUpTo(name, MaxSize+1)
	if err != nil {
		return nil, err
	}
	return Decode(content)
}

func readUpTo(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
