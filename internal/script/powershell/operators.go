package powershell

import (
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

const (
	// matchTime is how long all of a script's patterns may take. It ends one that backtracks without end.
	matchTime = 2 * time.Second
	// patternCost is what one use of a pattern counts towards maxSteps.
	patternCost = 100
)

// operate applies an operator.
func (r *reader) operate(operator string, left, right value) value {
	result, isEvaluated := value(nil), false
	switch operator {
	case "!":
		return boolean(truth(left).Not())
	case "[":
		return r.index(left, right)
	case "+":
		result, isEvaluated = r.add(left, right)
	case "-join":
		items, separator := r.texts(itemsOf(left)), r.text(right)
		if len(items)*len(separator) < maxSize {
			return r.bounded(strings.Join(items, separator))
		}
	case "-eq", "-ne":
		result, isEvaluated = compare(operator == "-eq", r.searched(left), r.searched(right))
	case "-replace", "-split":
		result, isEvaluated = r.applyPattern(operator, left, itemsOf(right))
	default:
		if strings.HasSuffix(operator, "match") {
			r.set("matches", r.unknown("$Matches", anything))
		}
	}
	if !isEvaluated {
		r.mayRun(itemsOf(right))
		return r.cannotEvaluate("the operator " + operator + " with such values")
	}
	return result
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
		if isShapeless(left) {
			return anyValue, true
		}
		return r.bounded(left + r.text(right)), true
	}
	return nil, false
}

// searched keeps a word that a profile withholds from deciding a comparison.
func (r *reader) searched(v value) value {
	if text, isText := v.(string); isText {
		return r.machine.Searched(text)
	}
	return v
}

// compare applies -eq or -ne to two texts, whose case does not count, or to null.
func compare(wantsEqual bool, left, right value) (value, bool) {
	text, isText := left.(string)
	other, bothAre := right.(string)
	switch _, picksItems := left.(array); {
	case picksItems:
		return nil, false
	case isText && right == "" && truth(text) == script.Yes:
		return !wantsEqual, true
	case isShapeless(left), isShapeless(right), isText && bothAre && !isExact(text+other):
		return boolean(script.Maybe), true
	case isText && bothAre:
		// Windows compares text by the rules of a language, which pass over control characters.
		return strings.EqualFold(text, other) == wantsEqual, !strings.ContainsAny(text+other, "\x00\a\b")
	}
	return (left == nil && right == nil) == wantsEqual, left == nil || right == nil
}

// applyPattern applies -replace or -split to a text, or to each item of an array.
func (r *reader) applyPattern(operator string, subject value, operands array) (value, bool) {
	const longestPattern = 1000
	if !isKnown(subject, operands) || len(operands) == 0 || len(operands) > 2 {
		return nil, false
	}
	source, second := r.text(operands[0]), collapse(operands[1:])
	limit, _ := second.(int)
	isWithheld := r.machine.Searched(source) != source
	if isWithheld || len(source) > longestPattern || operator == "-split" && second != nil && limit < 1 {
		return nil, false
	}
	pattern, err := regexp2.Compile(source, regexp2.IgnoreCase)
	if err != nil {
		return nil, false
	}
	pattern.MatchTimeout = matchTime
	items, isArray := subject.(array)
	if !isArray {
		items = array{subject}
	}
	results := array{}
	for _, text := range r.texts(items) {
		matches := r.findAll(pattern, text)
		// Each $ in a replacement may stand for the whole text.
		growth := len(matches) * (len(r.text(second)) + strings.Count(r.text(second), "$")*len(text))
		if r.flow == stopped || growth > 16*maxSize {
			return nil, false
		}
		if operator == "-split" {
			results = append(results, split(text, matches, limit)...)
			continue
		}
		if text, err = pattern.Replace(text, r.text(second), -1, -1); err != nil {
			return nil, false
		}
		results = append(results, r.bounded(text))
	}
	if !isArray && operator == "-replace" {
		return results[0], true
	}
	return results, true
}

func (r *reader) findAll(pattern *regexp2.Regexp, text string) []*regexp2.Match {
	var matches []*regexp2.Match
	began := time.Now()
	match, err := pattern.FindStringMatch(text)
	for ; match != nil && time.Since(began) < matchTime; match, err = pattern.FindNextMatch(match) {
		matches = append(matches, match)
	}
	if err != nil {
		r.giveUp("a pattern that takes too long")
	}
	r.spend(patternCost + len(matches) + int(maxSteps*time.Since(began)/matchTime))
	return matches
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
