package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
)

func both(a, b Answer) Answer {
	if a == No || b == No {
		return No
	}
	return max(a, b)
}

func either(a, b Answer) Answer { return both(a.not(), b.not()).not() }

// decide models test and [, which go by the number of their arguments.
func (p *process) decide(words ...string) Answer {
	switch {
	case slices.ContainsFunc(words, IsComputed):
		return Maybe
	case len(words) < 2:
		return answer(len(words) == 1 && words[0] != "")
	case words[0] == "!" && len(words) <= 4:
		return p.decide(words[1:]...).not()
	case len(words) == 2:
		return p.decideUnary(words[0], words[1])
	case len(words) > 3:
		return Maybe
	case words[1] == "=" || words[1] == "==" || words[1] == "!=":
		return answer((words[0] == words[2]) == (words[1] != "!="))
	}
	if holds, isComparison := shell.CompareNumbers(words[0], words[1], words[2]); isComparison {
		return answer(holds)
	}
	return Maybe
}

func (p *process) decideUnary(operator, operand string) Answer {
	if operator == "-n" || operator == "-z" {
		return answer((operand == "") == (operator == "-z"))
	}
	name := p.path(operand)
	info, _ := p.Files.Stat(name)
	holds, isKnown := map[string]bool{
		"-e": true, "-r": true, "-w": true, "-s": info.Size > 0 || info.Mode.IsDir(),
		"-d": info.Mode.IsDir(), "-f": info.Mode.IsRegular(), "-x": info.Mode&0o111 != 0,
	}[operator]
	if !isKnown {
		return Maybe
	}
	exists := p.Has(name)
	if exists == No {
		p.lacked = name
	}
	if exists != Yes {
		return exists
	}
	return answer(holds)
}

// bashTest models [[ ... ]].
func (p *process) bashTest(expression syntax.TestExpr) Answer {
	switch test := expression.(type) {
	case *syntax.Word:
		return p.decide(p.text(test))
	case *syntax.ParenTest:
		return p.bashTest(test.X)
	case *syntax.UnaryTest:
		if operand, isWord := test.X.(*syntax.Word); isWord {
			return p.decide(test.Op.String(), p.text(operand))
		}
		// The parser lets ! take in a following && or ||, which bash does not.
		if _, isBinary := test.X.(*syntax.BinaryTest); !isBinary {
			return p.bashTest(test.X).not()
		}
	case *syntax.BinaryTest:
		left, _ := test.X.(*syntax.Word)
		right, _ := test.Y.(*syntax.Word)
		switch test.Op {
		case syntax.AndTest:
			return both(p.bashTest(test.X), p.bashTest(test.Y))
		case syntax.OrTest:
			return either(p.bashTest(test.X), p.bashTest(test.Y))
		case syntax.TsMatch, syntax.TsMatchShort:
			return p.matches(p.text(left), right)
		case syntax.TsNoMatch:
			return p.matches(p.text(left), right).not()
		}
		return p.decide(p.text(left), test.Op.String(), p.text(right))
	}
	return Maybe
}

func (p *process) matches(subject string, word *syntax.Word) Answer {
	pattern := p.expanded(word, expand.Pattern)
	// To path.Match a slash is special, and to a shell it is not.
	plain := strings.NewReplacer("/", "\x00", "[!", "[^")
	matched, err := path.Match(plain.Replace(pattern), strings.ReplaceAll(subject, "/", "\x00"))
	if err != nil || IsComputed(subject+pattern) && pattern != "*" {
		return Maybe
	}
	return answer(matched)
}
