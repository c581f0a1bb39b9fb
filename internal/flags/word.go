package flags

import "fmt"

// Origin is the place that something was read from. For what lives in the
// Windows registry, File names the value and Line is 0.
type Origin struct {
	File string
	Line int
}

func (o Origin) String() string {
	if o.Line == 0 {
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

// Word is one argument and its origin.
type Word struct {
	Text string
	Origin
	// Computed marks text that is worked out at each start, such as the host name.
	Computed bool
}

// Words gives every argument the same origin.
func Words(origin Origin, args ...string) []Word {
	words := make([]Word, len(args))
	for i, arg := range args {
		words[i] = Word{Text: arg, Origin: origin}
	}
	return words
}

// Texts drops the origins.
func Texts(words []Word) []string {
	args := make([]string, len(words))
	for i, word := range words {
		args[i] = word.Text
	}
	return args
}
