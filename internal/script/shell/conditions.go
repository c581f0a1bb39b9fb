package shell

import (
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// testCommand models test and [, which go by the number of their arguments.
func (sh *Shell) testCommand(name string, args []Value) Status {
	if slices.ContainsFunc(args, Value.isUnknown) {
		return Unsure
	}
	var words []string
	for _, arg := range args {
		words = append(words, arg.text)
	}
	if name == "[" {
		if len(words) == 0 || words[len(words)-1] != "]" {
			return Failure
		}
		words = words[:len(words)-1]
	}
	return sh.test(words)
}

func (sh *Shell) test(words []string) Status {
	switch {
	case len(words) == 0:
		return Failure
	case len(words) == 1:
		return statusOf(words[0] != "")
	case len(words) == 3 && (words[1] == "=" || words[1] == "!="):
		return statusOf((words[0] == words[2]) == (words[1] == "="))
	case len(words) <= 4 && words[0] == "!":
		return sh.test(words[1:]).negated()
	case len(words) == 2:
		return sh.unaryTest(words[0], words[1])
	case len(words) == 3:
		if holds, isComparison := CompareNumbers(words[0], words[1], words[2]); isComparison {
			return statusOf(holds)
		}
	}
	return Unsure
}

func (sh *Shell) unaryTest(operator, operand string) Status {
	if operator == "-n" || operator == "-z" {
		return statusOf((operand == "") == (operator == "-z"))
	}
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
		return statusOf(file.Kind == Directory)
	case operator == "-f":
		return statusOf(file.Kind == Regular)
	case operator == "-e", operator == "-r":
		return Success
	case wasWritten || file.Kind != Regular:
		return Unsure
	case operator == "-s":
		return statusOf(!file.Empty)
	}
	return statusOf(file.Executable)
}

// CompareNumbers models a test such as "1 -lt 2", and reports whether the words are one.
func CompareNumbers(left, operator, right string) (holds, isComparison bool) {
	a, leftErr := strconv.Atoi(left)
	b, rightErr := strconv.Atoi(right)
	results := map[string]bool{"-eq": a == b, "-ne": a != b, "-lt": a < b, "-le": a <= b, "-gt": a > b, "-ge": a >= b}
	holds, isComparison = results[operator]
	return holds, isComparison && leftErr == nil && rightErr == nil
}

// bashTest models the simple forms of [[ ... ]].
func (sh *Shell) bashTest(expression syntax.TestExpr) Status {
	switch test := expression.(type) {
	case *syntax.Word:
		return sh.testCommand("test", []Value{sh.text(test)})
	case *syntax.UnaryTest:
		if _, negatesMore := test.X.(*syntax.BinaryTest); test.Op == syntax.TsNot && !negatesMore {
			return sh.bashTest(test.X).negated()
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
			return statusOf(matches(subject.text) == isMatch)
		}
	}
	return sh.GiveUp("a test that we do not follow")
}
