package powershell

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

const (
	// matchTime ends a pattern that backtracks without end. We give up on the script after the first that does.
	matchTime = time.Second
	// patternCost is what one use of a pattern counts towards maxSteps.
	patternCost = 100
)

// operate applies a binary operator.
func (r *reader) operate(operator string, left, right value) value {
	// A comparison ignores case, unless it is written as in -ceq.
	ignoresCase := true
	for _, name := range []string{"eq", "ne", "replace", "split", "match", "notmatch", "contains", "notcontains"} {
		if operator == "-c"+name || operator == "-i"+name {
			operator, ignoresCase = "-"+name, operator[1] == 'i'
		}
	}
	result, isEvaluated := value(nil), false
	switch {
	case operator == "+":
		result, isEvaluated = r.add(left, right)
	case operator == "-join" && isKnown(right):
		items := r.texts(itemsOf(left))
		if len(items)*len(r.text(right)) < maxSize {
			return r.bounded(strings.Join(items, r.text(right)))
		}
	case operator == "-f":
		result, isEvaluated = r.format(r.text(left), r.texts(itemsOf(right)))
	case !isKnown(left, right):
		if slices.Contains(tests, operator) {
			return r.testUnknown(operator, left)
		}
	case slices.Contains([]string{"-replace", "-split", "-match", "-notmatch"}, operator):
		result, isEvaluated = r.applyPattern(operator, ignoresCase, left, itemsOf(right))
	default:
		result, isEvaluated = r.compare(operator, ignoresCase, left, right)
	}
	if !isEvaluated {
		r.mayRun(append(array{right}, itemsOf(right)...))
		return r.cannotEvaluate("an operator that we do not evaluate with such values")
	}
	return result
}

var tests = strings.Fields("-eq -ne -lt -le -gt -ge -like -notlike -match -notmatch -contains -notcontains -in -notin")

// testUnknown is a comparison with a value that we do not know. With an array on its left, it picks items.
func (r *reader) testUnknown(operator string, left value) value {
	if strings.HasSuffix(operator, "match") {
		r.set("matches", r.unknown("$Matches", anything))
	}
	if _, picks := left.(array); picks {
		return r.unknown("$(...)", anything)
	}
	return r.boolean(script.Maybe)
}

func (r *reader) add(left, right value) (value, bool) {
	switch left := left.(type) {
	case nil:
		return right, true
	case array:
		if right == nil {
			right = array{nil}
		}
		return slices.Concat(left, itemsOf(right)), true
	case string:
		// It might be an array, and then the sum would have more items.
		if r.isShapeless(left) {
			return r.unknown("$(...)", anything), true
		}
		return r.bounded(left + r.text(right)), true
	case int:
		number, isNumber := right.(int)
		return left + number, isNumber && left+number < math.MaxInt32 && left+number > math.MinInt32
	}
	return nil, false
}

// format applies -f, with plain items such as {0} only.
func (r *reader) format(pattern string, values []string) (value, bool) {
	parts := strings.Split(pattern, "{")
	text := parts[0]
	for _, part := range parts[1:] {
		number, rest, isClosed := strings.Cut(part, "}")
		i, isNumber := wholeNumber(number)
		if !isClosed || !isNumber || i < 0 || i >= len(values) || strings.Contains(rest, "}") {
			return nil, false
		}
		text = r.bounded(text + values[i] + rest)
	}
	return text, isKnown(pattern) && !strings.Contains(parts[0], "}")
}

func (r *reader) compare(operator string, ignoresCase bool, left, right value) (value, bool) {
	isEvaluated := true
	equals := func(item value) bool {
		text, isText := item.(string)
		other, bothAre := right.(string)
		switch {
		case isText && bothAre:
			// Windows compares text by the rules of a language, which pass over control characters.
			isEvaluated = isEvaluated && !strings.ContainsAny(text+other, "\x00\a\b")
			return text == other || ignoresCase && strings.EqualFold(text, other)
		case item == nil || right == nil:
			return item == nil && right == nil
		}
		_, isNumber := item.(int)
		_, otherIsNumber := right.(int)
		isEvaluated = isEvaluated && (same(item, right) || isNumber && otherIsNumber)
		return same(item, right)
	}
	items, isArray := left.(array)
	a, isNumber := left.(int)
	b, bothAre := right.(int)
	var result value
	switch _, isArrayRight := right.(array); {
	case operator == "-in" || operator == "-notin":
		return r.compare(strings.TrimSuffix(operator, "in")+"contains", ignoresCase, right, left)
	case isArrayRight:
		return nil, false
	case operator == "-contains" || operator == "-notcontains":
		result = slices.ContainsFunc(itemsOf(left), equals) == (operator == "-contains")
	case (operator == "-eq" || operator == "-ne") && isArray:
		result = slices.DeleteFunc(slices.Clone(items), func(item value) bool { return equals(item) != (operator == "-eq") })
	case operator == "-eq" || operator == "-ne":
		result = equals(left) == (operator == "-eq")
	case isNumber && bothAre:
		result = map[string]value{"-lt": a < b, "-le": a <= b, "-gt": a > b, "-ge": a >= b, "-": a - b}[operator]
	}
	return result, isEvaluated && result != nil
}

// applyPattern applies -replace, -split or -match to a text, or to each item of an array.
func (r *reader) applyPattern(operator string, ignoresCase bool, subject value, operands array) (value, bool) {
	var options regexp2.RegexOptions
	if ignoresCase {
		options = regexp2.IgnoreCase
	}
	const longestPattern = 1000
	if len(operands) == 0 || len(operands) > 2 || len(r.text(operands[0])) > longestPattern {
		return nil, false
	}
	pattern, err := regexp2.Compile(r.text(operands[0]), options)
	if err != nil {
		return nil, false
	}
	pattern.MatchTimeout = matchTime
	items, isArray := subject.(array)
	if !isArray {
		items = array{subject}
	}
	results := array{}
	for i, text := range r.texts(items) {
		r.spend(patternCost)
		matches, isComplete := r.findAll(pattern, text)
		switch {
		case !isComplete:
			return nil, false
		case operator == "-replace":
			replacement := r.text(collapse(operands[1:]))
			// Each $ in the replacement may stand for the whole text.
			if len(matches)*(len(replacement)+strings.Count(replacement, "$")*len(text)) > 16*maxSize {
				return nil, false
			}
			if text, err = pattern.Replace(text, replacement, -1, -1); err != nil {
				return nil, false
			}
			results = append(results, r.bounded(text))
		case operator == "-split":
			limit, isNumber := collapse(operands[1:]).(int)
			if len(operands) > 1 && (!isNumber || limit < 1) {
				return nil, false
			}
			results = append(results, split(text, matches, limit)...)
		case len(operands) > 1:
			return nil, false
		case isArray && (len(matches) > 0) == (operator == "-match"):
			results = append(results, items[i])
		case !isArray:
			if len(matches) > 0 {
				r.set("matches", groupsOf(matches[0]))
			}
			return (len(matches) > 0) == (operator == "-match"), true
		}
	}
	if !isArray && operator == "-replace" {
		return results[0], true
	}
	return results, true
}

func (r *reader) findAll(pattern *regexp2.Regexp, text string) (matches []*regexp2.Match, isComplete bool) {
	began := time.Now()
	match, err := pattern.FindStringMatch(text)
	for ; match != nil && r.flow != stopped && time.Since(began) < matchTime; match, err = pattern.FindNextMatch(match) {
		r.spend(1)
		matches = append(matches, match)
	}
	if r.matching += time.Since(began); err != nil || r.matching >= matchTime {
		r.giveUp("a pattern that takes too long")
	}
	return matches, r.flow != stopped
}

// groupsOf leaves out named groups, which $Matches holds under their names.
func groupsOf(match *regexp2.Match) captures {
	var groups captures
	for i, group := range match.Groups() {
		if group.Name != strconv.Itoa(i) {
			break
		}
		groups = append(groups, nil)
		if len(group.Captures) > 0 {
			groups[i] = group.String()
		}
	}
	return groups
}

// split keeps what a pattern's groups capture, as .NET does. A limit of 0 is none.
func split(text string, matches []*regexp2.Match, limit int) array {
	var parts array
	from := 0
	for i, match := range matches {
		if i+1 == limit {
			break
		}
		parts = append(parts, text[from:match.Index])
		for _, group := range match.Groups()[1:] {
			if len(group.Captures) > 0 {
				parts = append(parts, group.String())
			}
		}
		from = match.Index + match.Length
	}
	return append(parts, text[from:])
}
