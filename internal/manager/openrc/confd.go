package openrc

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// inert matches what cannot change the shell that reads it: comments, quoted text and substitutions.
var inert = regexp.MustCompile(`(?s)(?:^|[ \t\n])#[^\n]*|\\.|"(?:[^"\\]|\\.)*"|'[^']*'|\$\([^()]*\)`)

// mayExit matches ${NAME:?}, which ends the shell if the variable is unset.
var mayExit = regexp.MustCompile(`\$\{\w+:?\?`)

// onlyAssigns reports whether a file does no more than set variables, to whatever
// values, and source the flags file if it is there.
func onlyAssigns(source, flagsFile string) bool {
	touchesFlags := false
	bare := inert.ReplaceAllStringFunc(strings.ReplaceAll(source, `"`+flagsFile+`"`, flagsFile), func(match string) string {
		if strings.HasPrefix(strings.TrimSpace(match), "#") {
			return "\n"
		}
		touchesFlags = touchesFlags || strings.Contains(match, path.Base(flagsFile))
		return "_"
	})
	statements := strings.FieldsFunc(bare, func(r rune) bool { return strings.ContainsRune("\n;&|", r) })
	count := func(keyword string) int {
		return len(slices.DeleteFunc(slices.Clone(statements), func(s string) bool { return !strings.HasPrefix(strings.TrimSpace(s)+" ", keyword+" ") }))
	}
	balanced := count("if") == count("then") && count("if") == count("fi")
	return !touchesFlags && balanced && !mayExit.MatchString(source) && !slices.ContainsFunc(statements, func(statement string) bool { return !isHarmless(strings.Fields(statement), flagsFile) })
}

func isHarmless(words []string, flagsFile string) bool {
	if len(words) == 0 {
		return true
	}
	name, _, assigns := strings.Cut(words[0], "=")
	switch statement := strings.Join(words, " "); {
	case strings.ContainsAny(statement, "`()<>\"'"):
		return false
	case assigns && isName(name) && name != "chroot", slices.Contains([]string{"export", "if", "then", "else", "fi"}, words[0]):
		return isHarmless(words[1:], flagsFile)
	default:
		return words[0] == "[" || slices.Contains([]string{". " + flagsFile, "source " + flagsFile, "set -a", "set +a"}, statement)
	}
}

// noteIgnoredFlags warns of flags in conf.d, where OpenRC's users put them and our script does not look.
func noteIgnoredFlags(d *manager.Definition, ignored manager.Scripts) {
	given := flags.Meaning(flags.Texts(d.Args))
	lost := slices.DeleteFunc(ignored.Flags(), func(word flags.Word) bool {
		flag := flags.Parse([]string{word.Text})[0]
		return given.Includes(flag) || given.Has(flag.Name) && (word.Computed || flag.LacksValue())
	})
	if len(lost) > 0 && d.Reach == manager.Kubelet {
		d.Note(report.ExtraArgsUnread.Warnf(lost[0].Origin, "The init script takes no arguments from this file, so kubelet never gets %s.", report.Show(flags.Texts(lost)...)).
			Fixf("Move them to extra_args."))
	}
}
