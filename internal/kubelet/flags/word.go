package flags

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"

// Word is one argument and its origin.
type Word struct {
	Text string
	pos.Origin
	// Computed marks text that is worked out at each start, such as the host name.
	Computed bool
}

// Words gives every argument the same origin.
func Words(origin pos.Origin, args ...string) []Word {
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
