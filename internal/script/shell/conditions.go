package shell

import (
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// testCommand models test and [.
func (sh *Shell) testCommand(name string, args []Value) Status {
	if slices.ContainsFunc(args, Value.isUnknown) {
		return Unsure
	}
	words := flags.Texts(wordsOf(args))
	if name == "[" {
		if len(words) == 0 || words[len(words)-1] != "]" {
			return Failure
		}
		words = words[:len(words)-1]
	}
	return Test(words, sh.testFile)
}

// Test decides the arguments of the test command, by their number. It leaves those about a file to the caller.
func Test(words []string, testFile func(operator, name string) Status) Status {
	switch {
	case len(words) < 2:
		return StatusOf(len(words) == 1 && words[0] != "")
	case len(words) == 3 && (words[1] == "=" || words[1] == "!="):
		return StatusOf((words[0] == words[2]) == (words[1] == "="))
	case len(words) <= 4 && words[0] == "!":
		return Test(words[1:], testFile).Not()
	case len(words) == 2 && (words[0] == "-n" || words[0] == "-z"):
		return StatusOf((words[1] == "") == (words[0] == "-z"))
	case len(words) == 2:
		return testFile(words[0], words[1])
	case len(words) > 3:
		return Unsure
	}
	a, leftErr := strconv.Atoi(words[0])
	b, rightErr := strconv.Atoi(words[2])
	results := map[string]bool{"-eq": a == b, "-ne": a != b, "-lt": a < b, "-le": a <= b, "-gt": a > b, "-ge": a >= b}
	if holds, isComparison := results[words[1]]; isComparison && leftErr == nil && rightErr == nil {
		return StatusOf(holds)
	}
	return Unsure
}

func (sh *Shell) testFile(operator, operand string) Status {
	if !slices.Contains([]string{"-d", "-e", "-f", "-r", "-s", "-x"}, operator) {
		return Unsure
	}
	sh.Examined = append(sh.Examined, operand)
	file := sh.Stat(operand)
	_, wasWritten := sh.written[file.Path]
	switch {
	case file.Kind == Undecided:
		return Unsure
	case file.Kind == Absent:
		return Failure
	case operator == "-d":
		return StatusOf(file.Kind == Directory)
	case operator == "-f":
		return StatusOf(file.Kind == Regular)
	case operator == "-e", operator == "-r":
		return Success
	case wasWritten || file.Kind != Regular:
		return Unsure
	case operator == "-s":
		return StatusOf(!file.Empty)
	}
	return StatusOf(file.Executable)
}

// bashTest models the simple forms of [[ ... ]].
func (sh *Shell) bashTest(expression syntax.TestExpr) Status {
	switch test := expression.(type) {
	case *syntax.Word:
		return sh.testCommand("test", []Value{sh.text(test)})
	case *syntax.UnaryTest:
		if _, negatesMore := test.X.(*syntax.BinaryTest); test.Op == syntax.TsNot && !negatesMore {
			return sh.bashTest(test.X).Not()
		}
		if operand, isWord := test.X.(*syntax.Word); isWord {
			return sh.testCommand("test", []Value{literal(test.Op.String(), sh.at), sh.text(operand)})
		}
	case *syntax.BinaryTest:
		left, leftIsWord := test.X.(*syntax.Word)
		right, rightIsWord := test.Y.(*syntax.Word)
		isMatch := test.Op == syntax.TsMatch || test.Op == syntax.TsMatchShort
		if leftIsWord && rightIsWord && (isMatch || test.Op == syntax.TsNoMatch) {
			subject := sh.text(left)
			matches := sh.matcher(right)
			if subject.unknown || matches == nil {
				return Unsure
			}
			return StatusOf(matches(subject.text) == isMatch)
		}
	}
	return sh.GiveUp("a test that we do not follow")
}
