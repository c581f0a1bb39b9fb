package tree

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

// ErrNotCollected is how a profile answers about something that it does not describe.
var ErrNotCollected = errors.New("not collected in the profile")

// Question is something short that can be learned from a file, such as a program's version. A profile keeps the
// answer in place of the file, so whatever looks into a program or a secret must do it with a Question.
type Question struct {
	// Name is stored in profiles, so its meaning must never change.
	Name   string
	Answer func(content *io.SectionReader) string
}

// Examiner is a Source that can answer a Question without opening the file.
type Examiner interface {
	Examine(resolved string, question Question) (string, error)
}

// Examine answers a question about a regular file.
func (t *Tree) Examine(name string, question Question) (string, error) {
	resolved, _, err := t.findRegular(name)
	switch {
	case err != nil:
		return "", err
	case resolved == Null:
		return question.Of(nil), nil
	}
	return examine(t.source, resolved, question)
}

// Of answers the question for a file's content.
func (q Question) Of(content []byte) string { return q.Answer(sectionOf(content)) }

func examine(source Source, resolved string, question Question) (string, error) {
	if examiner, ok := source.(Examiner); ok {
		return examiner.Examine(resolved, question)
	}
	return answerByReading(source, resolved, question)
}

func answerByReading(source Source, resolved string, question Question) (string, error) {
	info, err := source.Lstat(resolved)
	if err != nil {
		return "", err
	}
	file, err := source.Open(resolved)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return question.Answer(io.NewSectionReader(file, 0, info.Size)), nil
}

// Answers to Beginning.
const (
	BeginsAsELF    = "ELF"
	BeginsAsBinary = "binary"
	BeginsAsText   = "text"
	BeginsEmpty    = "empty"
)

// Beginning asks what Linux sees when it is told to run a file. The answer is one of the constants above,
// a script's "#!" line, or the text.Oddity that comes before such a line.
var Beginning = Question{Name: "begins", Answer: func(content *io.SectionReader) string {
	const kernelsBuffer = 256
	start, _ := io.ReadAll(io.LimitReader(content, kernelsBuffer))
	line, _, _ := bytes.Cut(start, []byte("\n"))
	switch {
	case len(start) == 0:
		return BeginsEmpty
	case bytes.HasPrefix(start, []byte(elf.ELFMAG)):
		return BeginsAsELF
	case bytes.Contains(start, []byte{0}) && !text.IsUTF16(start):
		return BeginsAsBinary
	case bytes.HasPrefix(line, []byte("#!")):
		return strings.ToValidUTF8(string(line), "?")
	case text.Oddity(start) != "":
		return text.Oddity(start)
	}
	return BeginsAsText
}}
