package report

import (
	"cmp"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Handover is what the agent adds to a result that Packer or Ansible will finish on the build host. It passes only
// between programs of one release, and users never see it.
type Handover struct {
	// Profile is not a string, so that WithoutSecrets does not mask it a second time.
	Profile []byte
	// Verdict, Startup and Findings are the image's judgement, before its blind spots and ignore_findings.
	Verdict    judge.Verdict
	Startup    judge.Startup
	Findings   []HandedFinding
	BlindSpots []target.BlindSpot
	// Notes are about the run, and Losses about what an install drops if it is kept.
	Notes, Losses []HandedFinding
	// IsPending means that an install's journal is open, and waits to be kept or undone.
	IsPending bool
}

// HandedFinding is a finding with all its facts, in a form that JSON can carry.
type HandedFinding struct {
	finding.Finding
	Code         finding.Code
	Message, Fix string
}

// Hand prepares findings for a Handover.
func Hand(findings []finding.Finding) []HandedFinding {
	var handed []HandedFinding
	for _, f := range findings {
		code := f.Rule.Code
		f.Rule = nil
		f.Source = "" // The line may hold a secret. The profile has it masked.
		handed = append(handed, HandedFinding{Finding: f, Code: code, Message: f.Message.Render(), Fix: f.Fix.Render()})
	}
	return handed
}

// Take is the reverse of Hand.
func Take(handed []HandedFinding) []finding.Finding {
	var findings []finding.Finding
	for _, h := range handed {
		f := h.Finding
		// A guest_binary of a later release may have a rule that we lack.
		f.Rule = cmp.Or(finding.Lookup(h.Code), &finding.Rule{Code: h.Code, Level: f.Severity})
		f.Message = finding.Textf("%s", h.Message)
		f.Fix = finding.Textf("%s", h.Fix)
		findings = append(findings, f)
	}
	return findings
}
