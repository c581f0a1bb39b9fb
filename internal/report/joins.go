package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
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

func (r Result) hasJoin(verdict Verdict) bool {
	return slices.ContainsFunc(r.Joins, func(join Join) bool { return join.Verdict == verdict })
}

// joinsClause is the headline's answer to the third question.
func (r Result) joinsClause() string {
	var failed, unknown []string
	for _, join := range r.Joins {
		// A finding that is ignored no longer fails the run, but kubelet would still refuse to start.
		if join.Failed || join.Startup == Refused {
			failed = append(failed, join.Name)
		} else if join.Verdict == Unknown {
			unknown = append(unknown, join.Name)
		}
	}
	switch {
	case r.Startup == Refused:
		return r.startupClause()
	case len(failed) > 0:
		return "; will not join as written: " + text.Some(failed)
	case len(unknown) > 0:
		return "; cannot be predicted: " + text.Some(unknown)
	case len(r.Joins) == 1:
		return "; no known fault in 1 pool"
	}
	return fmt.Sprintf("; no known fault in %d pools", len(r.Joins))
}

func (p *textPage) joins(r Result) {
	var imageArgs []string
	for _, argument := range r.Arguments {
		if argument.File != r.FlagsFile {
			imageArgs = append(imageArgs, argument.Value)
		}
	}
	for _, join := range r.Joins {
		state := p.paint(green, "no known fault")
		switch {
		case join.Verdict == NotWired:
			state = p.paint(red, "not wired")
		case join.Startup == Refused:
			state = p.paint(red, "kubelet will not start")
		case join.Failed:
			state = p.paint(red, "has errors")
		case join.Verdict == Unknown:
			state = p.paint(yellow, "unknown")
		}
		where := join.Kind + " " + pos.Origin{File: join.File, Line: join.Line}.String()
		p.line("\nPool %s: %s  %s", text.Printable(join.Name), state, p.paint(faint, text.Printable(where)))
		first := describeNode(join.Node, imageArgs)
		for _, line := range first {
			p.line("  %s", line)
		}
		if join.Later == nil {
			continue
		}
		if later := describeNode(*join.Later, imageArgs); !slices.Equal(later, first) {
			p.line("  Machines after the first:")
			for _, line := range later {
				p.line("    %s", line)
			}
		}
	}
}

// describeNode leaves out the image's own arguments, which are shown above.
func describeNode(node Node, imageArgs []string) []string {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		labels = append(labels, key+"="+node.Labels[key])
	}
	isImages := func(arg string) bool { return slices.Contains(imageArgs, arg) }
	added := slices.DeleteFunc(slices.Clone(node.Argv), isImages)
	var lines []string
	add := func(title string, items ...string) {
		if strings.Join(items, "") != "" {
			lines = append(lines, fmt.Sprintf("%-13s%s", title, text.Show(items...)))
		}
	}
	add("Added flags:", added...)
	add("Labels:", labels...)
	add("Taints:", node.Taints...)
	add("Provider ID:", node.ProviderID)
	return lines
}
