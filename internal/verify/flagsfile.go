package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// flagsFile is the guest's own file, and what it means to say.
type flagsFile struct {
	flags.Origin
	exists  bool
	content []byte
	meant   []string
	// unreadable is set if meant is only a guess.
	unreadable error
}

func readFlagsFile(g *guest.Guest, path string) (flagsFile, error) {
	f := flagsFile{Origin: flags.Origin{File: path}}
	content, err := g.Files.ReadFile(path)
	if tree.IsAbsent(err) {
		return f, nil
	} else if err != nil {
		return f, err
	}
	parsed, err := flags.ParseFile(content)
	f.exists, f.content, f.meant, f.Line, f.unreadable = true, content, parsed.Args, parsed.Line, err
	if err != nil {
		f.meant = guessFlags(content)
	}
	return f, nil
}

// guessFlags picks the plain flags out of a file that does not parse.
func guessFlags(content []byte) []string {
	var guessed []string
	for line := range strings.Lines(strings.ToValidUTF8(strings.ReplaceAll(string(content), "\x00", ""), "\ufffd")) {
		if _, rest, found := strings.Cut(line, "--"); found && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			guessed = append(guessed, strings.Fields("--"+strings.TrimRight(rest, "\"' \r\n"))...)
		}
	}
	return slices.DeleteFunc(guessed, func(arg string) bool { return !strings.HasPrefix(arg, "--") || !flags.IsPlain(arg) })
}

func (f flagsFile) orEmpty() []byte {
	if f.exists {
		return nil
	}
	return flags.Format()
}

// trace gives arguments that were only observed the origin that fits them.
func (v *verification) trace(argv []string) []flags.Word {
	origins := map[string]flags.Origin{}
	for _, word := range v.today.Args {
		origins[word.Text] = word.Origin
	}
	for _, arg := range v.file.meant {
		origins[arg] = v.file.Origin
	}
	words := flags.Words(v.today.Origin, argv...)
	for i, word := range words {
		// A wrapper may have worked the value out, so it cannot be called baked.
		if origin, known := origins[word.Text]; known {
			words[i].Origin = origin
		} else {
			words[i].Computed = true
		}
	}
	return words
}

// judgeFile holds today's command line against today's file, on a service that
// does deliver the canary.
func (v *verification) judgeFile() {
	lost := flags.Missing(v.file.meant, flags.Texts(v.args))
	plainLost := slices.ContainsFunc(lost, flags.IsPlain)
	if plainLost {
		v.conclude(report.NotWired)
	}
	if err := v.file.unreadable; err != nil {
		v.result.Add(report.FlagsFileUnreadable.Warnf(v.file.Origin, "The flags file is malformed: %v.", err).ErrorIf(plainLost).
			Fixf("Correct the file, or have kubeadm write it again."))
	} else if len(lost) > 0 {
		cause, fix := v.file.suspect(lost)
		v.result.Add(report.FlagsFileMangled.Warnf(v.file.Origin, "%s not reach kubelet as written, because of %s.", subject(lost), cause).
			ErrorIf(plainLost).Fixf("%s", fix))
	}
}

func subject(args []string) string {
	const most = 4
	switch {
	case len(args) == 1:
		return report.Show(args...) + " does"
	case len(args) > most:
		return fmt.Sprintf("%s and %d more do", report.Show(args[:most]...), len(args)-most)
	}
	return report.Show(args...) + " do"
}

// suspect names what in the file most likely trips its reader.
func (f flagsFile) suspect(lost []string) (cause, fix string) {
	const asKubeadm = `Write it as kubeadm does, on one line: ` + flags.Variable + `="--name=value ...".`
	lines := strings.Split(string(f.content), "\n")
	line := ""
	if f.Line <= len(lines) {
		line = lines[f.Line-1]
	}
	switch {
	case text.Oddity(f.content) != "":
		return "the file's " + text.Oddity(f.content), "Save it as UTF-8 without a byte-order mark."
	case strings.HasPrefix(strings.TrimSpace(line), "export"):
		return `the word "export"`, "Remove that word."
	case f.Line > 1 && f.Line <= len(lines) && strings.HasSuffix(lines[f.Line-2], `\`):
		return "the backslash that ends the line above", "Remove that backslash."
	case slices.ContainsFunc(lost, func(arg string) bool { return strings.Contains(arg, `\`) }):
		return "its backslashes", "Use forward slashes, or put the value in kubelet's configuration file."
	case strings.Contains(line, `" #`):
		return "the comment after the value", "Move the comment to a line of its own."
	}
	return "the way that it is quoted or continued", asKubeadm
}
