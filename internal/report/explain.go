package report

import (
	"cmp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// Explain says what the findings of a rule mean, why they matter and how to fix them.
func Explain(rule *finding.Rule) string {
	var page textPage
	page.line("%s: %s\n", rule.Code, rule.Title)
	page.paragraph(rule.Doc)
	page.line("")
	if rule.Level == finding.Error {
		page.paragraph("It is an error when it is certain, and a warning when something later may put it right.")
	} else {
		page.paragraph("It is a warning, which fails a run only under strict.")
	}
	page.paragraph("To accept it, add " + string(rule.Code) + " to ignore_findings.")
	return page.String()
}

// ListRules has the code and the title of each rule, under its topic.
func ListRules() string {
	var page textPage
	var topic finding.Topic
	for _, rule := range rulesByTopic() {
		if rule.Topic != topic {
			topic = rule.Topic
			page.line("\n%s:", topic)
		}
		page.line("  %-33s %s", rule.Code, rule.Title)
	}
	return "kubeletsvc explain CODE says more about each of these.\n" + page.String()
}

func rulesByTopic() []*finding.Rule {
	rules := finding.Rules()
	slices.SortFunc(rules, func(a, b *finding.Rule) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Code, b.Code))
	})
	return rules
}
