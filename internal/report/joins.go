package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// Join is the prediction for one object of kubeadm_config.
type Join struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// File and Line say where the object is written.
	File string `json:"file"`
	Line int    `json:"line"`
	// Verdict and Startup are the worst of all the machines that boot from the object.
	Verdict Verdict `json:"verdict"`
	Startup Startup `json:"startup,omitempty"`
	// Failed means that the join is not wired, or has an error finding.
	Failed bool `json:"failed"`
	// Node describes a worker, or the first machine of a control plane. Later describes its other machines.
	Node
	Later *Node `json:"later,omitempty"`
}

// Node is how a machine starts kubelet, and what it registers as. All is empty if the command line is unknown.
type Node struct {
	Argv []string `json:"argv"`
	// Labels leaves out those that kubelet gives every Node, such as kubernetes.io/os.
	Labels map[string]string `json:"labels"`
	// Taints are written as key=value:Effect.
	Taints     []string `json:"taints"`
	ProviderID string   `json:"provider_id"`
}

// joinOf returns the join that a finding belongs to, or nil.
func (r Result) joinOf(f Finding) *Join {
	if f.JoinNumber < 1 || f.JoinNumber > len(r.Joins) {
		return nil
	}
	return &r.Joins[f.JoinNumber-1]
}

// joins has a row for each pool, with what its machines register as.
func (p *textPage) joins(r Result) {
	if len(r.Joins) == 0 {
		return
	}
	p.line("\nPools:")
	width := 0
	for _, join := range r.Joins {
		width = max(width, utf8.RuneCountInString(text.Printable(join.Name)))
	}
	causes := r.earlyStops()
	for i, join := range r.Joins {
		row := fmt.Sprintf("  %-*s  %s", width, text.Printable(join.Name), p.paint(join.state(causes[i+1])))
		if !p.isVerbose {
			p.line("%s", row+join.registration())
			continue
		}
		where := join.Kind + " " + pos.Origin{File: join.File, Line: join.Line}.String()
		p.line("%s  %s", row, p.paint(faint, text.Printable(where)))
		first := join.details(r)
		p.WriteString(first)
		if join.Later != nil && join.Later.details(r) != first {
			p.line("    Machines after the first:")
			p.WriteString(join.Later.details(r))
		}
	}
}

// earlyStops says, by the number of a join, what stops its machines before they get as far as kubelet.
func (r Result) earlyStops() map[int]string {
	causes := map[int]string{}
	for _, f := range r.With(finding.Error) {
		switch f.Code {
		case finding.TemplateInvalid.Code:
			causes[f.JoinNumber] = "template will be refused"
		case finding.PatchInvalid.Code, finding.PreflightFails.Code:
			causes[f.JoinNumber] = cmp.Or(causes[f.JoinNumber], "kubeadm will stop")
		}
	}
	return causes
}

func (j Join) state(earlyStop string) (style, words string) {
	switch {
	case j.Verdict == NotWired:
		return red, "not wired"
	case j.Startup == Refused:
		return red, cmp.Or(earlyStop, "kubelet will not start")
	case j.Failed:
		return red, "has errors"
	case j.Verdict == Unknown:
		return yellow, "unknown"
	}
	return green, "no known fault"
}

func (n Node) labelList() []string {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		labels = append(labels, key+"="+n.Labels[key])
	}
	return labels
}

func (n Node) registration() string {
	row := ""
	if len(n.Labels) > 0 {
		row += "  labels: " + text.Some(n.labelList())
	}
	if len(n.Taints) > 0 {
		row += "  taints: " + text.Some(n.Taints)
	}
	return row
}

// details leaves out the image's own arguments, which are shown above.
func (n Node) details(r Result) string {
	isImages := func(arg string) bool {
		return slices.ContainsFunc(r.Arguments, func(a Argument) bool { return a.Value == arg && a.File != r.FlagsFile })
	}
	var lines strings.Builder
	add := func(title string, items ...string) {
		if strings.Join(items, "") != "" {
			fmt.Fprintf(&lines, "    %-13s%s\n", title, text.Show(items...))
		}
	}
	add("Added flags:", slices.DeleteFunc(slices.Clone(n.Argv), isImages)...)
	add("Labels:", n.labelList()...)
	add("Taints:", n.Taints...)
	add("Provider ID:", n.ProviderID)
	return lines.String()
}
