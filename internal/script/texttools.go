package script

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

var (
	// fancyFormat matches a format of printf with more than %s, %d and %%. A width could make its output huge.
	fancyFormat = lazy.Regexp(`%[^sd%]`)
	awkWrites   = lazy.Regexp(`inplace|system *\(|print.*>`)
)

// textTool models the programs whose output is often written to a file or run.
func (p *process) textTool(name string, args []string) (status Answer, isKnown bool) {
	options := parse(args, "")
	switch {
	case name == "printf" && len(args) > 0 && args[0] == "--":
		return p.textTool(name, args[1:])
	case name == "printf" && len(args) > 1 && args[0] == "-v":
		p.assign(args[1], Computed)
	case name == "printf" && len(args) > 0 && !fancyFormat().MatchString(args[0]):
		p.printf(args[0], args[1:])
	case name == "cat" && len(options.given) == 0:
		p.print(p.input(options.operands))
	case name == "sort" && len(options.given) == 0:
		p.print(strings.Join(slices.Sorted(strings.Lines(p.input(options.operands))), ""))
	case name == "dirname" && len(args) == 1 && !IsComputed(args[0]):
		p.print(path.Dir(args[0]) + "\n")
	case name == "basename" && len(args) == 1 && !IsComputed(args[0]):
		p.print(path.Base(args[0]) + "\n")
	case name == "mktemp":
		p.print(fmt.Sprintf("/tmp/tmp.%d\n", p.work))
	case name == "envsubst":
		// Only exported variables are filled in, and we do not track which those are.
		p.print(os.Expand(p.stdin, func(string) string { return Computed }))
	case name == "tee":
		write := p.Put
		if options.has("-a", "--append") {
			write = p.Append
		}
		p.each(options.operands, func(file string) { write(file, p.stdin) })
		p.print(p.stdin)
	case name == "sed":
		p.sed(p.allSearched(args))
	case name == "find":
		p.find(p.allSearched(args))
	case (name == "awk" || name == "gawk") && slices.ContainsFunc(args, awkWrites().MatchString):
		return p.runUnknown(args), true
	default:
		return Maybe, false
	}
	return Yes, true
}

// input returns the text of some files, or the standard input if there are none.
func (p *process) input(files []string) string {
	if len(files) == 0 {
		return p.stdin
	}
	var text strings.Builder
	for _, file := range files {
		if file == "-" {
			text.WriteString(p.stdin)
		} else if content := p.Read(p.path(file)); content == Computed {
			p.requires(p.Has(p.path(file)) == Yes)
			text.WriteString(Computed + "\n")
		} else {
			text.WriteString(content)
		}
	}
	return text.String()
}

func (p *process) echo(args []string) {
	option := ""
	if len(args) > 0 && slices.Contains([]string{"-n", "-e", "-ne", "-en"}, args[0]) {
		option, args = args[0], args[1:]
	}
	text := strings.Join(args, " ")
	if !strings.Contains(option, "n") {
		text += "\n"
	}
	// bash leaves a backslash alone without -e. dash does not, but nobody who writes \n there wants it left.
	if strings.Contains(option, "e") || strings.Contains(text, `\n`) {
		p.printf(strings.ReplaceAll(text, "%", "%%"), nil)
		return
	}
	p.print(text)
}

func (p *process) printf(format string, args []string) {
	for p.spend(len(format)) {
		text, used, err := expand.Format(&expand.Config{}, format, append([]string{}, args...))
		if err != nil || strings.Contains(format, "%d") && slices.ContainsFunc(args, IsComputed) {
			text = Computed + "\n"
		}
		p.print(text)
		args = args[used:]
		if used == 0 || len(args) == 0 {
			return
		}
	}
}

// find models the usual searches of a folder. Under any other test, a file only may match.
func (p *process) find(args []string) {
	isTest := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	count := slices.IndexFunc(append(slices.Clip(args), "-"), isTest)
	tests, command := args[count:], []string(nil)
	if start := slices.Index(tests, "-exec"); start >= 0 && start+1 < len(tests) {
		tests, command = tests[:start], tests[start+1:len(tests)-1]
	} else if start := slices.Index(tests, "-delete"); start >= 0 {
		tests, command = tests[:start], []string{"rm", "{}"}
	}
	for _, root := range args[:count] {
		pending := []string{p.path(root)}
		if !p.IsSettled(pending[0]) {
			pending[0] += "/" + Computed
		}
		for ; len(pending) > 0; pending = pending[1:] {
			file := pending[0]
			info, err := p.Files.Lstat(file)
			if info.Mode.IsDir() || strings.HasSuffix(file, "/") {
				pending = append(pending, p.Children(file)...)
			}
			if err == nil || IsComputed(file) {
				p.when(p.passes(file, tests), func() Answer { return p.found(file, command) })
			}
		}
	}
}

func (p *process) passes(file string, tests []string) Answer {
	passes := Yes
	for test := range slices.Chunk(tests, 2) {
		operand := test[len(test)-1]
		switch {
		case IsComputed(file) || slices.Contains(tests, "-o") || slices.Contains(tests, "!"):
			return Maybe
		case test[0] == "-name" && !IsComputed(operand):
			matched, _ := path.Match(operand, path.Base(file))
			passes = both(passes, AnswerOf(matched))
		case test[0] == "-type":
			passes = both(passes, p.decide("-"+operand, file))
		case test[0] != "-print":
			passes = both(passes, Maybe)
		}
	}
	return passes
}

func (p *process) found(file string, command []string) Answer {
	if command == nil {
		p.print(file + "\n")
	}
	var argv []string
	for _, word := range command {
		argv = append(argv, strings.ReplaceAll(word, "{}", file))
	}
	return p.fork().call(argv)
}
