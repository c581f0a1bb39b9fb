package unit

import (
	"errors"
	"path"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
)

var errSpecifier = errors.New("it has an unknown % specifier; write %% for a percent sign")

// expandSpecifiers leaves those that depend on the booted node as written, and
// marks the word as computed.
func (s *Service) expandSpecifiers(text string, origin flags.Origin) (flags.Word, error) {
	word := flags.Word{Origin: origin}
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(text, "%")
		if after == "" {
			word.Text = out.String() + text
			return word, nil
		}
		value, known := s.specifier(after[0])
		if !known {
			value = "%" + after[:1]
			if strings.ContainsAny(after[:1], "aAbBcHlmMoqrRvwW") {
				word.Computed = true
			} else if IsVariableName("_"+after[:1]) && after[0] != '_' {
				return word, errSpecifier
			}
		}
		out.WriteString(before + value)
		text = after[1:]
	}
}

func (s *Service) specifier(letter byte) (string, bool) {
	name := strings.TrimSuffix(s.id, ".service")
	last := name[strings.LastIndex(name, "-")+1:]
	file, _ := s.index.files.Resolve(s.Fragment)
	value, known := map[byte]string{
		'%': "%", 'n': s.id, 'N': name, 'p': name, 'P': strings.ReplaceAll(name, "-", "/"), 'j': last, 'J': last, 'i': "", 'I': "",
		'f': "/" + strings.ReplaceAll(name, "-", "/"), 'y': file, 'Y': path.Dir(file), 'd': "/run/credentials/" + s.id,
		'C': "/var/cache", 'D': "/usr/share", 'E': "/etc", 'L': "/var/log", 'S': "/var/lib", 't': "/run", 'T': "/tmp", 'V': "/var/tmp",
		'u': "root", 'U': "0", 'g': "root", 'G': "0", 'h': "/root", 's': "/bin/sh",
	}[letter]
	return value, known
}
