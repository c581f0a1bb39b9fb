package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// source is text that the shell reads: a file, or a value that was given to eval.
type source struct {
	text      string
	file      string
	evaluated Value
}

func (s *source) originAt(position syntax.Pos) pos.Origin {
	if s.file == "" {
		return s.evaluated.originAt(int(position.Offset()))
	}
	return pos.Origin{File: s.file, Line: int(position.Line())}
}

// quote returns a node as the script spells it.
func (s *source) quote(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.text))
	return s.text[min(int(node.Pos().Offset()), end):end]
}

// cuttingComment matches what follows a command whose lines were meant to go on past a comment.
var cuttingComment = lazy.Regexp(`^(([ \t]*\\\n)+[ \t]*#|[ \t]+#.*\\\n)`)

// commentAfter returns the place of a comment that cuts a command short, if there is one.
func (s *source) commentAfter(command syntax.Node) pos.Origin {
	match := cuttingComment().FindString(s.text[min(int(command.End().Offset()), len(s.text)):])
	if match == "" || s.file == "" {
		return pos.Origin{}
	}
	beforeComment, _, _ := strings.Cut(match, "#")
	return pos.Origin{File: s.file, Line: int(command.End().Line()) + strings.Count(beforeComment, "\n")}
}

// The parser takes a carriage return for white space, but to a real shell it is a letter like any other.
// So the parser is shown this control character in its place.
const hiddenReturn = "\x01"

// The parser recurses for each level of nesting, and these limits keep its stack small.
const (
	maxSourceSize  = 256 << 10
	maxParentheses = 4000
)

func isTooLarge(text string) bool {
	return len(text) > maxSourceSize || strings.Count(text, "(") > maxParentheses
}

// parseCost is the work of parsing one byte, compared with copying it.
const parseCost = 16

func (sh *Shell) runSource(s *source) Status {
	if isTooLarge(s.text) {
		return sh.GiveUp("a script that is too large or too deeply nested")
	}
	if strings.ContainsAny(s.text, "\x00"+hiddenReturn) {
		return sh.GiveUp("a script that is not plain text")
	}
	if !sh.spend(parseCost * len(s.text)) {
		return Unsure
	}
	language := syntax.LangPOSIX
	if sh.isBash() {
		language = syntax.LangBash
	}
	parsed, err := Parse(strings.ReplaceAll(s.text, "\r", hiddenReturn), language)
	if err != nil {
		at := sh.at
		if s.file != "" {
			at = pos.Origin{File: s.file}
		}
		return sh.GiveUpAt(at, "shell code that we cannot parse (%v)", err)
	}
	outer := sh.source
	sh.source = s
	defer func() { sh.source = outer }()
	return sh.statements(parsed.Stmts)
}

func (sh *Shell) isBash() bool { return sh.config.Dialect == Bash || sh.config.Dialect == BashAsSh }

func (sh *Shell) evaluate(code Value) Status {
	return sh.runSource(&source{text: code.text, evaluated: code})
}

// Source reads a file into the shell, as the dot command does.
func (sh *Shell) Source(name string) Status {
	sh.Examined = append(sh.Examined, name)
	file := sh.Stat(name)
	_, wasWritten := sh.written[file.Path]
	switch {
	case file.Kind == Absent && sh.config.Dialect == Bash:
		return sh.Fail("%s does not exist", name)
	case file.Kind == Absent:
		return sh.die("%s does not exist", name)
	case file.Path == nullDevice:
		return Success
	case file.Kind != Regular || wasWritten:
		return sh.GiveUp("%s, a file that only the booted machine has", name)
	}
	text, err := sh.config.Files.Read(file.Path)
	if err != nil {
		return sh.GiveUp("%s, a file that we cannot read", name)
	}
	if !slices.Contains(sh.Read, name) {
		sh.Read = append(sh.Read, name)
	}
	return sh.untilReturn(func() Status { return sh.runSource(&source{file: name, text: text}) })
}

// untilReturn runs a function's body or a sourced file, which the return command can leave.
func (sh *Shell) untilReturn(run func() Status) Status {
	outerLoops := sh.loops
	sh.loops = 0
	sh.returnable++
	status := run()
	sh.returnable--
	sh.loops = outerLoops
	if sh.flow == returning {
		sh.flow = running
	}
	return status
}
