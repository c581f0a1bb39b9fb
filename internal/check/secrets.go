package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

const hiddenText = "(hidden)"

var (
	// headerFlag allows for misspellings, because the finding about one would show the header.
	headerFlag  = lazy.Regexp(`(?i)(-manifest.?url.?headers?[= ]).*`)
	urlUser     = lazy.Regexp(`(://(?:[^/:@\s]*:)?)[^/\s]+@`)
	urlQuery    = lazy.Regexp(`(://[^?\s]*\?)\S*[^\s.,:']`)
	flagPattern = lazy.Regexp(`^--[a-z][a-z_-]*(=|$)`)
)

// shown returns a text with its placeholders as they were written, and without credentials.
func shown(s *start.Snapshot, text string) string {
	return s.Join.AsWritten(withoutCredentials(text, piecesOfHeaders(s)))
}

// HideCredentials takes HTTP headers, and the passwords and queries of URLs, out of the result for a snapshot.
func HideCredentials(s *start.Snapshot, result *report.Result) {
	pieces := piecesOfHeaders(s)
	hide := func(text *string) { *text = withoutCredentials(*text, pieces) }
	for i := range result.Argv {
		hide(&result.Argv[i])
	}
	for i := range result.Arguments {
		hide(&result.Arguments[i].Value)
		hide(&result.Arguments[i].OverriddenBy)
	}
	for i := range result.Findings {
		hide(&result.Findings[i].Message)
		hide(&result.Findings[i].Fix)
	}
	for i := range result.Drift {
		hide(&result.Drift[i].Expected)
		hide(&result.Drift[i].Actual)
		hide(&result.Drift[i].Flag)
	}
	for field, value := range result.Config {
		result.Config[field] = withoutCredentials(value, pieces)
	}
}

func withoutCredentials(text string, piecesOfHeaders []string) string {
	for _, piece := range piecesOfHeaders {
		text = withoutWord(text, piece)
	}
	if mentionsHeader(text) {
		text = headerFlag().ReplaceAllString(text, "${1}"+hiddenText)
	}
	if strings.Contains(text, "://") {
		text = urlUser().ReplaceAllString(text, "${1}"+hiddenText+"@")
		text = urlQuery().ReplaceAllString(text, "${1}"+hiddenText)
	}
	return text
}

// mentionsHeader is much faster than the pattern, and nearly every text fails it.
func mentionsHeader(text string) bool { return strings.Contains(strings.ToLower(text), "header") }

// piecesOfHeaders returns the arguments that spaces have split off from a header such as "Authorization: Bearer x".
// The longest come first, so that hiding one does not leave a part of another.
func piecesOfHeaders(s *start.Snapshot) []string {
	var pieces []string
	inHeader := false
	for _, word := range s.Command.Args {
		switch {
		case mentionsHeader(word.Text) && headerFlag().MatchString(word.Text+" "):
			inHeader = true
		case flagPattern().MatchString(word.Text):
			inHeader = false
		case inHeader && word.Text != "":
			pieces = append(pieces, word.Text)
		}
	}
	slices.SortFunc(pieces, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return pieces
}

// withoutWord hides a word. A short one is hidden only where an argument stands, because it may be part of any word.
func withoutWord(text, word string) string {
	const shortest = 6
	switch {
	case text == word:
		return hiddenText
	case len(word) < shortest:
		return strings.ReplaceAll(text, " "+word+",", " "+hiddenText+",")
	}
	// A message leaves out the dashes of what it takes for a flag.
	return strings.ReplaceAll(text, cmp.Or(strings.TrimLeft(word, "-"), word), hiddenText)
}
