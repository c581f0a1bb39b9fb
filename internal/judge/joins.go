package judge

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// Join is the judgement of one pool: the machines that boot from the image with one object of a template.
type Join struct {
	Name, Kind string
	At         pos.Origin
	Verdict    Verdict
	Startup    Startup
	// Node describes a worker, or the first machine of a control plane. Later describes its other machines.
	Node  Node
	Later *Node
	// Findings include those that the image has by itself.
	Findings []finding.Finding
}

// Node is how a machine starts kubelet, and what it registers as. All is empty if the command line is unknown.
type Node struct {
	Argv       []string
	Labels     map[string]string
	Taints     []string
	ProviderID string
}

// Add takes in one kind of machine of the pool. A control plane has two: the first, and all later ones.
func (j *Join) Add(machine Judgement, node Node) {
	j.Findings = distinct(slices.Concat(j.Findings, machine.Findings))
	if j.Verdict == "" {
		j.Verdict = machine.Verdict
		j.Startup = machine.Startup
		j.Node = node
		return
	}
	j.Later = &node
	j.Verdict = j.Verdict.worse(machine.Verdict)
	if j.Startup != Refused && machine.Startup != NoKnownFault {
		j.Startup = machine.Startup
	}
}

// With adds a finding that has been weighed already.
func (j Join) With(f finding.Finding) Join {
	j.Findings = append(slices.Clip(j.Findings), f)
	if refusesStart(f) {
		j.Startup = Refused
	}
	return j
}

// Without judges a pool as if some of its faults were not there.
func (j Join) Without(isDropped func(finding.Finding) bool) Join {
	before := len(j.Findings)
	j.Findings = slices.DeleteFunc(slices.Clone(j.Findings), isDropped)
	if len(j.Findings) == before {
		return j
	}
	explainsVerdict := func(f finding.Finding) bool {
		return f.Rule == finding.JoinUnknown || f.Rule.Topic == finding.FlagsLost.Topic
	}
	if !slices.ContainsFunc(j.Findings, explainsVerdict) {
		j.Verdict = Wired
	}
	if j.Startup == Refused && !slices.ContainsFunc(j.Findings, refusesStart) {
		j.Startup = NoKnownFault
	}
	return j
}

// Failed reports whether the pool is not wired, or has an error.
func (j Join) Failed() bool { return j.Verdict == NotWired || slices.ContainsFunc(j.Findings, isError) }

// WithJoins adds the pools that boot from an image. Together they know better than the image alone how severe its
// faults are, since nothing comes after a join, and a template may put a fault right.
func (j Judgement) WithJoins(image *start.Start, joins []Join) Judgement {
	j.Joins = joins
	if image.IsFinal || len(joins) == 0 {
		return j
	}
	inJoins := map[finding.ID][]finding.Finding{}
	verdict := Wired
	for _, join := range joins {
		verdict = verdict.worse(join.Verdict)
		for id, worst := range worstByID(join.Findings) {
			inJoins[id] = append(inJoins[id], worst)
		}
	}

	var revised []finding.Finding
	for _, f := range j.Findings {
		if f, isKept := revise(f, inJoins[f.ID()], len(joins), verdict, image.Installing); isKept {
			revised = append(revised, f)
		}
	}
	isLowered := func(f finding.Finding) bool { return f.LoweredBy != nil }
	if j.Verdict == NotWired && slices.ContainsFunc(revised, isLowered) && !slices.ContainsFunc(revised, isError) {
		j.Verdict = verdict
	}
	if j.Startup == Refused && !slices.ContainsFunc(revised, refusesStart) {
		j.Startup = NoKnownFault
	}
	j.Findings = revised
	return j
}

var everyTemplate = finding.Unknown{What: "each template"}

// revise corrects one finding of the image by the same finding in those of the pools that have it.
func revise(
	f finding.Finding, inPools []finding.Finding, pools int, verdict Verdict, installing bool,
) (revised finding.Finding, isKept bool) {
	isErrorInAll := len(inPools) == pools && !slices.ContainsFunc(inPools, func(same finding.Finding) bool {
		return !isError(same)
	})
	isErrorInNone := !slices.ContainsFunc(inPools, isError)
	awaitsJoin := !isError(f) && f.Rule.Level == finding.Error &&
		(f.Certainty == finding.Pending || f.Certainty == finding.Possible)
	switch {
	case f.Certainty == finding.Observed:
	case isErrorInAll:
		f.Severity = finding.Error
		f.LoweredBy = nil
	case verdict == Wired && (f.Rule == finding.RequiredFlagMissing || awaitsJoin && len(inPools) < pools):
		return f, false // The pools that still have it report it.
	case isError(f) && installing:
		// An install has to leave a working service, whatever a template may do later.
	case isErrorInNone && len(inPools) > 0:
		f = lowered(f, inPools[0].LoweredBy)
	case isErrorInNone && isError(f) && verdict != NotWired:
		f = lowered(f, &everyTemplate)
	}
	return f, true
}

func worstByID(findings []finding.Finding) map[finding.ID]finding.Finding {
	worst := map[finding.ID]finding.Finding{}
	for _, f := range findings {
		if id := f.ID(); !isError(worst[id]) {
			worst[id] = f
		}
	}
	return worst
}

// FindingsByJoin returns the findings of each join, less those that the image reports as severely.
func (j Judgement) FindingsByJoin() [][]finding.Finding {
	ofImage := worstByID(j.Findings)
	own := make([][]finding.Finding, len(j.Joins))
	for i, join := range j.Joins {
		own[i] = slices.DeleteFunc(slices.Clone(join.Findings), func(f finding.Finding) bool {
			reported, isReported := ofImage[f.ID()]
			return isReported && (isError(reported) || !isError(f))
		})
	}
	return own
}

// changeFindings returns a copy in which the findings of the image and of each join have gone through a function.
func (j Judgement) changeFindings(change func([]finding.Finding) []finding.Finding) Judgement {
	j.Findings = change(slices.Clone(j.Findings))
	j.Joins = slices.Clone(j.Joins)
	for i, join := range j.Joins {
		j.Joins[i].Findings = change(slices.Clone(join.Findings))
	}
	return j
}
