package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// JoinUnknown means that the template installs kubelet at boot, so that the image says nothing about it.
const JoinUnknown report.Code = "join-unknown"

// Machine is the judgement of one machine that boots from a template.
type Machine struct {
	Verdict  report.Verdict
	Startup  report.Startup
	Node     report.Node
	Findings []report.Finding
}

// JudgeJoin runs all checks on a Snapshot from start.FirstStart, and blames the template where that is the cause.
func JudgeJoin(s *start.Snapshot) Machine {
	if at := s.Join.BringsKubelet; at != nil {
		unknown := JoinUnknown.Warnf(*at, "The template installs kubelet at boot, so its start cannot be predicted.").
			Fixf("Run kubeletsvc verify on a machine that has booted from it.")
		findings := append(joinNotes(s), unknown)
		return Machine{Verdict: report.Unknown, Node: emptyNode(), Findings: present(s, weigh(s, findings))}
	}
	wiring := JudgeWiring(s)
	causes := slices.Concat(OfDefinition(s), blameMangledArguments(s, wiring.Findings))
	findings := weigh(s, slices.Concat(causes, All(s)))
	machine := Machine{Verdict: wiring.Verdict, Startup: Startup(s, findings), Node: nodeOf(s)}
	// The verdict is unknown if something may put every fault of the wiring right, or if a Secret defines the service.
	isExcused := slices.ContainsFunc(causes, isError) && !slices.ContainsFunc(weigh(s, causes), isError)
	if isExcused && wiring.Verdict == report.NotWired || wiring.Verdict == report.Wired && hasSecretService(s) {
		machine.Verdict = report.Unknown
	}
	for _, cause := range causes {
		if isError(cause) && restsOnUnknown(s, cause) {
			findings = append(findings, JoinIncomplete.Warnf(cause.Origin(),
				"Whether the service starts depends on a value that is not known.").Fixf(fillItIn))
			break
		}
	}
	machine.Findings = present(s, findings)
	return machine
}

func isError(finding report.Finding) bool { return finding.Severity == report.Error }

func hasSecretService(s *start.Snapshot) bool {
	return slices.ContainsFunc(s.Join.Files, func(file kubeadm.File) bool {
		return file.Unknown && definesService(s, file.Path)
	})
}

// weigh drops the findings that rest on something unknown, and lowers the errors that may yet be put right.
func weigh(s *start.Snapshot, findings []report.Finding) []report.Finding {
	var kept []report.Finding
	for _, finding := range findings {
		if restsOnUnknown(s, finding) {
			continue
		}
		excuse := ""
		if isError(finding) {
			excuse = excuseFor(s, finding)
		}
		finding = withoutContent(s, finding)
		if excuse != "" {
			finding.Severity = report.Warning
			finding.Message += Excuse + excuse + " may put this right."
		}
		kept = append(kept, finding)
	}
	return kept
}

// Excuse begins the sentence that is added to an error when it is lowered to a warning.
const Excuse = " It is only a warning, because "

// restsOnUnknown reports whether a finding is about a stand-in, which is the plain word that replaces a placeholder,
// or about the content of a Secret.
func restsOnUnknown(s *start.Snapshot, finding report.Finding) bool {
	if finding.Code == report.FlagOverridden || isInTemplate(s, finding.Origin()) {
		return false
	}
	if s.FlagsFile.File == finding.File && finding.Code == report.FlagRejected {
		// The rules know which values are unknown, and a flag that kubelet lacks is refused with any value.
		argument, _ := s.Join.ArgumentAt(finding.Line)
		return kubeadm.HasUnknown(argument.Name)
	}
	isLoss := finding.Code == report.FlagsLost || finding.Code == report.FlagsFileMangled
	if hasStandIn(s, finding.Message) && !isLoss || hasStandIn(s, finding.File) {
		return true
	}
	if file, isTemplates := s.Join.TemplateFile(finding.File); isTemplates && finding.StopsKubelet {
		lines := strings.Split(string(file.Content), "\n")
		hasLine := finding.Line > 0 && finding.Line <= len(lines)
		return file.Unknown || hasLine && hasStandIn(s, lines[finding.Line-1])
	}
	return slices.ContainsFunc(s.Join.Files, func(file kubeadm.File) bool {
		isAboutContent := finding.Code == CertificateInvalid || finding.Code == ProviderInvalid
		return file.Unknown && isAboutContent && strings.Contains(finding.Message, file.Path)
	})
}

// hasStandIn is false for the ${NAME} of a unit or a script, which is no placeholder.
func hasStandIn(s *start.Snapshot, text string) bool { return s.Join.AsWritten(text) != text }

// excuseFor names what may put an error right, or returns "".
func excuseFor(s *start.Snapshot, finding report.Finding) string {
	if command, found := commandThatMayMend(s, finding); found {
		return fmt.Sprintf("%s in %s (%s)", programOf(command), command.List, command.Origin)
	}
	mendedBy := effectsThatMend(s, finding)
	isAboutConfig := mendedBy&kubeadm.ChangesConfig != 0
	isAboutFile := mendedBy == kubeadm.ChangesAnyFile
	for _, file := range s.Join.Files {
		isUnseen := file.Unknown && (isAboutConfig && configures(s, file.Path) ||
			mendedBy&kubeadm.ChangesService != 0 && definesService(s, file.Path))
		if isUnseen || isAboutFile && kubeadm.HasUnknown(file.Path) {
			return fmt.Sprintf("the file at %s, which is not fully known,", file.Origin)
		}
	}
	for _, field := range s.Join.Fields {
		if field.Unknown && isAboutConfig && strings.Contains(finding.Message+finding.Fix, field.Path) {
			return "the unknown value of " + field.Path
		}
	}
	for _, note := range s.Join.Notes {
		if note.Kind == kubeadm.Incomplete && (isAboutConfig || isAboutFile && note.Path == "") {
			return fmt.Sprintf("what is filled in at %s", note.Origin)
		}
	}
	if patches := s.Join.Object.ClassPatches; len(patches) > 0 && isAboutFile {
		return "a patch of the ClusterClass " + patches[0].Class
	}
	return ""
}

// present gives the findings the template's places and its own words.
func present(s *start.Snapshot, findings []report.Finding) []report.Finding {
	for i, finding := range findings {
		at := blame(s, finding.Origin())
		finding.File = at.File
		finding.Line = at.Line
		finding.InTemplate = isInTemplate(s, at)
		finding.Message = shown(s, finding.Message)
		finding.Fix = shown(s, strings.TrimSuffix(finding.Fix, writtenByKubeadm))
		findings[i] = finding
	}
	return findings
}
