package text

import "strings"

// Files gives the lines of text files, and reads each file only once.
type Files struct {
	read  func(name string) ([]byte, error)
	lines map[string][]string
}

// NewFiles returns the Files that read supplies.
func NewFiles(read func(name string) ([]byte, error)) Files {
	return Files{read, map[string][]string{}}
}

// Lines returns a file's lines. One that cannot be read, or is not text, has a single empty line.
func (f Files) Lines(name string) []string {
	if f.lines[name] == nil {
		content, _ := f.read(name)
		decoded, _ := Decode(content)
		f.lines[name] = strings.Split(decoded, "\n")
	}
	return f.lines[name]
}

// Line returns a line by its number from 1, without its indentation, or "" if there is no such line.
func (f Files) Line(name string, number int) string {
	if number < 1 || number > len(f.Lines(name)) {
		return ""
	}
	return strings.TrimSpace(f.Lines(name)[number-1])
}
