package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// prefixOptions lists the programs that replace themselves with the command in their arguments. Each has a pattern
// for the options that cannot keep it from doing so, with a space after each word.
var prefixOptions = map[string]lazy.Pattern{
	"env":    lazy.Regexp(`^$`),
	"ionice": lazy.Regexp(`^(-c ?[23] |-n ?[0-7] |-t )*$`),
	"nice":   lazy.Regexp(`^((-n ?|-|--adjustment=)[-+]?\d{1,2} )?$`),
	"nohup":  lazy.Regexp(`^$`),
}

// optionWord matches an option or its number.
var optionWord = lazy.Regexp(`^[-+\d]`)

// PrefixLength returns how many words stand before the real command, as the first three do in "nice -n 5 kubelet".
func PrefixLength(argv []string) int {
	allowed := prefixOptions[path.Base(argv[0])]
	if allowed == nil || !slices.Contains([]string{"/bin", "/usr/bin"}, path.Dir(argv[0])) {
		return 0
	}
	length := slices.IndexFunc(argv[1:], func(word string) bool { return !optionWord().MatchString(word) }) + 1
	// To env, a word with "=" is an assignment.
	if length == 0 || strings.Contains(argv[length], "=") {
		return 0
	}
	var options strings.Builder
	for _, option := range argv[1:length] {
		options.WriteString(option + " ")
	}
	if !allowed().MatchString(options.String()) {
		return 0
	}
	return length
}
