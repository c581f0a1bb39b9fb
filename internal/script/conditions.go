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

func either(a, b Answer) Answer { return both(a.Not(), b.Not()).Not() }

// decide models test and [.
func (p *process) decide(words ...string) Answer {
	if asksIfEmpty := slices.Contains(words, "-n") || slices.Contains(words, "-z"); !asksIfEmpty {
		words = p.allSearched(words)
	}
	if slices.ContainsFunc(words, IsComputed) {
		return Maybe
	}
	// Whoever writes == means what it does in bash.
	if len(words) > 2 && words[len(words)-2] == "==" {
		words[len(words)-2] = "="
	}
	return shell.Test(words, p.testFile)
}

func (p *process) testFile(operator, operand string) Answer {
	name := p.path(operand)
	info, _ := p.Files.Stat(name)
	holds, isKnown := map[string]bool{
		"-e": true, "-r": true, "-w": true, "-s": info.Size > 0 || info.Mode.IsDir(),
		"-d": info.Mode.IsDir(), "-f": info.Mode.IsRegular(), "-x": info.Mode&0o111 != 0 || p.isRunnable(name),
	}[operator]
	if !isKnown {
		return Maybe
	}
	exists := p.Test(name)
	if exists == No || exists == Yes && operator == "-s" && !holds {
		p.lacked = name
	}
	if exists != Yes {
		return exists
	}
	return AnswerOf(holds)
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
			return p.bashTest(test.X).Not()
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
			return p.matches(p.text(left), right).Not()
		}
		return p.decide(p.text(left), test.Op.String(), p.text(right))
	}
	return Maybe
}

func (p *process) matches(subject string, word *syntax.Word) Answer {
	subject = p.Searched(subject)
	pattern := p.Searched(p.expanded(word, expand.Pattern))
	// To path.Match a slash is special, and to a shell it is not.
	plain := strings.NewReplacer("/", "\x00", "[!", "[^")
	matched, err := path.Match(plain.Replace(pattern), strings.ReplaceAll(subject, "/", "\x00"))
	if err != nil || IsComputed(subject+pattern) && pattern != "*" {
		return Maybe
	}
	return AnswerOf(matched)
}
