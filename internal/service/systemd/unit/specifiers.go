package unit

import (
	"errors"
	"path"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

var errSpecifier = errors.New("it has an unknown % specifier; write %% for a percent sign")

// nodeSpecifiers are the letters of the specifiers whose values only the booted node knows, such as %H.
const nodeSpecifiers = "aAbBcHlmMoqrRvwW"

// fixedSpecifiers have the same value in every system service.
var fixedSpecifiers = map[byte]string{
	'%': "%", 'i': "", 'I': "",
	'C': "/var/cache", 'D': "/usr/share", 'E': "/etc", 'L': "/var/log", 'S': "/var/lib",
	't': "/run", 'T': "/tmp", 'V': "/var/tmp",
	'u': "root", 'U': "0", 'g': "root", 'G': "0", 'h': "/root", 's': "/bin/sh",
}

// specifierForm leaves out a percent sign before other punctuation, which is ordinary text.
var specifierForm = lazy.Regexp(`%[%[:alnum:]]`)

// expandSpecifiers replaces specifiers such as %n. It leaves those that depend on the booted node as written, and
// then marks the word as computed.
func (s *Service) expandSpecifiers(text string, origin pos.Origin) (word flags.Word, err error) {
	word.Origin = origin
	word.Text = specifierForm().ReplaceAllStringFunc(text, func(form string) string {
		if value, known := s.specifier(form[1]); known {
			return value
		}
		if !isOneOf(form[1], nodeSpecifiers) {
			err = errSpecifier
		}
		word.Computed = true
		return form
	})
	return word, err
}

// specifier returns the value of a specifier that the files alone decide. systemd.unit(5) lists them.
func (s *Service) specifier(letter byte) (value string, known bool) {
	name := strings.TrimSuffix(s.id, ".service")
	switch letter {
	case 'n':
		return s.id, true
	case 'N', 'p':
		return name, true
	case 'P':
		return strings.ReplaceAll(name, "-", "/"), true
	case 'f':
		return "/" + strings.ReplaceAll(name, "-", "/"), true
	case 'j', 'J':
		return name[strings.LastIndex(name, "-")+1:], true
	case 'd':
		return "/run/credentials/" + s.id, true
	case 'y':
		return s.resolvedFragment(), true
	case 'Y':
		return path.Dir(s.resolvedFragment()), true
	}
	value, known = fixedSpecifiers[letter]
	return value, known
}

func (s *Service) resolvedFragment() string {
	file, _ := s.Index.files.Resolve(s.Fragment)
	return file
}
