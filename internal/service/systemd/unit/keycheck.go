package unit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// sections are the sections of a service's files.
var sections = []string{"Service", "Unit", "Install"}

// checkKey reports whether systemd may act on a line. If it does not, or probably does not, the reason is recorded.
func (s *Service) checkKey(d unitfile.Directive) bool {
	switch {
	case strings.HasPrefix(d.Section, "X-") || strings.HasPrefix(d.Key, "X-"):
		return false // Such names are reserved for other tools.
	case d.Key == "":
		s.ignore(d.Origin, `systemd ignores this line, because it is not of the form Key=Value.`,
			"Delete it, or end the line above in a backslash if this one continues it.")
		return false
	case s.Index.knowsKey(d.Section, d.Key):
		return true
	}
	for _, section := range sections {
		if s.Index.knowsKey(section, d.Key) {
			s.ignore(d.Origin, fmt.Sprintf("systemd ignores this %s=, because it is not under [%s].", d.Key, section),
				fmt.Sprintf("Move it under a line that reads [%s].", section))
			return false
		}
	}
	return s.checkUnlistedKey(d)
}

// checkUnlistedKey judges a key that is in none of our lists. It may be a mistake, or newer than the lists.
func (s *Service) checkUnlistedKey(d unitfile.Directive) bool {
	const problem = "systemd ignores this line, because it has no setting of that name."
	const longestKey = 50 // The limit keeps the comparison quick on a file of junk.
	if meant := text.Closest(d.Key[:min(len(d.Key), longestKey)], listedKeys[d.Section]); meant != "" {
		s.ignore(d.Origin, problem, "Write "+meant+"= if you mean that setting, or delete the line.")
		return false
	}
	release := s.Index.Release
	looksLikeKey := IsVariableName(d.Key) && !strings.Contains(d.Key, "_") && d.Key[0] >= 'A' && d.Key[0] <= 'Z'
	mayBeNew := looksLikeKey && slices.Contains(sections, d.Section) && (release == 0 || release > listedRelease)
	if !mayBeNew {
		s.ignore(d.Origin, problem, "Delete it, or end the line above in a backslash if this one continues it.")
	} else if release == 0 {
		s.ignore(d.Origin, "systemd probably ignores this line, because it names no known setting.",
			"Check the name against the manual of the image's systemd.")
	}
	return mayBeNew
}

// knowsKey reports whether this tree's systemd has a setting, as far as our lists tell.
func (x *Index) knowsKey(section, key string) bool {
	if slices.Contains(listedKeys[section], key) {
		return true
	}
	mayBeNewer := x.Release == 0 || x.Release > listedRelease
	return mayBeNewer && slices.Contains(newerKeys[section], key)
}
