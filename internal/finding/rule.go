package finding

import "slices"

// Code names a kind of finding. Users' scripts and ignore_findings rely on codes, so they never change.
type Code string

// Rule is one kind of finding. The catalogue of rules gives docs/findings.md, explain, and SARIF's descriptions.
type Rule struct {
	Code Code
	// Title is one line. Doc says what the finding means, why it matters, and how to fix it.
	Title, Doc string
	// Level is the severity of a finding that is certain.
	Level Severity
	// Subjects are those that every finding of this rule is about.
	Subjects []Subject
	// Topic is the heading that the rule stands under.
	Topic Topic
}

// Topic groups the rules in the manual.
type Topic string

var catalogue []*Rule

// add puts a rule in the catalogue.
func (t Topic) add(rule Rule) *Rule {
	rule.Topic = t
	catalogue = append(catalogue, &rule)
	return &rule
}

// Rules returns the whole catalogue.
func Rules() []*Rule { return slices.Clone(catalogue) }

// Lookup returns the rule with a code, or nil.
func Lookup(code Code) *Rule {
	at := slices.IndexFunc(catalogue, func(rule *Rule) bool { return rule.Code == code })
	if at < 0 {
		return nil
	}
	return catalogue[at]
}

// Codes lists the code of every rule.
func Codes() []string {
	codes := make([]string, len(catalogue))
	for i, rule := range catalogue {
		codes[i] = string(rule.Code)
	}
	return codes
}
