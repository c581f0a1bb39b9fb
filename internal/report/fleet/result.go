package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

var (
	// errNoResult is wrapped by the error for a file that holds something else, or only a part of a result.
	errNoResult = errors.New("this is not a result")
	errSummary  = errors.New("this is a summary; give the results that it was made from")
)

// summaryHeadline is in a summary as text, JUnit or Markdown.
var summaryHeadline = regexp.MustCompile(`(^|<system-out>|\*\*)[a-z]+: \d+ of \d+ passed`)

const howToSave = "save one with kubeletsvc verify --format json, or with report_file"

// saved is a result as a file holds it.
type saved struct {
	report.Result
	// Ansible adds these. They are all that it has for a host on which the module did not run.
	Unreachable  bool   `json:"unreachable"`
	Failed       bool   `json:"failed"`
	Skipped      bool   `json:"skipped"`
	Msg          any    `json:"msg"`
	ModuleStderr string `json:"module_stderr"`
	// Kind tells our own summary from a result.
	Kind string `json:"kind"`
}

// parse reads the results of one file. There may be several, in a list or one after another.
func parse(content []byte) ([]report.Result, error) {
	source, err := text.Decode(content)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoResult, err)
	}
	entries, err := decode(source)
	if err != nil && mentionsResult(source) {
		return nil, fmt.Errorf("the result in this file cannot be read: %w; %s", err, howToSave)
	}
	if err != nil && summaryHeadline.MatchString(source) {
		return nil, errSummary
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w; %s", errNoResult, err, howToSave)
	}
	var results []report.Result
	for _, entry := range entries {
		result, err := entry.result()
		if err != nil && len(entries) > 1 && mentionsResult(source) {
			// An error would let a folder's reader pass over the whole file, with the results in it.
			result = report.Failure(err)
		} else if err != nil {
			return nil, err
		}
		for i := range result.Findings {
			result.Findings[i].Source = "" // A summary shows none, and cases that read alike must be equal.
		}
		results = append(results, result)
	}
	return results, nil
}

// mentionsResult reports whether there is a result somewhere in a text, as there is beside a warning from ssh.
func mentionsResult(source string) bool {
	return strings.Contains(source, `"verdict":`) && strings.Contains(source, `"findings":`)
}

func decode(source string) ([]saved, error) {
	var entries []saved
	decoder := json.NewDecoder(strings.NewReader(source))
	for {
		var err error
		rest := strings.TrimSpace(source[decoder.InputOffset():])
		switch {
		case rest == "" && len(entries) == 0:
			return nil, errors.New("it is empty")
		case rest == "":
			return entries, nil
		case rest[0] == '[':
			var list []saved
			err = decoder.Decode(&list)
			entries = append(entries, list...)
		default:
			var entry saved
			err = decoder.Decode(&entry)
			entries = append(entries, entry)
		}
		if err != nil {
			return nil, explainJSON(err, source)
		}
	}
}

func explainJSON(err error, source string) error {
	wrongType, hasWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut short")
	case hasWrongType && wrongType.Field != "":
		field := strings.TrimPrefix(wrongType.Field, "Result.")
		return fmt.Errorf("its field %s cannot be a JSON %s", field, wrongType.Value)
	case hasWrongType:
		return fmt.Errorf("it holds a JSON %s in the place of an object", wrongType.Value)
	}
	// A decoder's offset is not exact in a stream, so the line is named only for the first value.
	syntax, isSyntax := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(source), new(any)))
	if isSyntax && syntax.Error() == err.Error() {
		return fmt.Errorf("it is not JSON at line %d (%w)", 1+strings.Count(source[:syntax.Offset-1], "\n"), err)
	}
	return fmt.Errorf("it is not JSON (%w)", err)
}

// result checks what was saved. Whatever says nothing about the host as it is becomes a run that could not be done.
func (s saved) result() (report.Result, error) {
	// Every release writes the list of findings, even if it is empty.
	isOurs := s.Findings != nil || s.SchemaVersion != 0 && s.Verdict != ""
	switch {
	case s.Kind == summaryKind:
		return s.Result, errSummary
	case s.SchemaVersion > report.SchemaVersion && isOurs:
		return s.notChecked(fmt.Sprintf("schema_version %d needs a newer kubeletsvc", s.SchemaVersion)), nil
	case s.Unreachable:
		return s.notChecked("unreachable: " + s.ansibleMessage()), nil
	case s.Skipped:
		return s.notChecked("Ansible skipped the task"), nil
	case s.Failed && !isOurs:
		return s.notChecked("the module did not run: " + s.ansibleMessage()), nil
	case !isOurs:
		return s.Result, fmt.Errorf("%w: it has no list of findings; %s", errNoResult, howToSave)
	case s.Error != "":
		return s.Result, nil
	case s.Verdict == "":
		return s.notChecked("the result has no verdict, as after a removal; run verify"), nil
	case s.DryRun && s.Changed:
		return s.notChecked("the result is of a dry run, and judges changes that were never made; run verify"), nil
	}
	if word := s.unknownWord(); word != "" {
		return s.notChecked("kubeletsvc never writes the " + word + "; run verify again"), nil
	}
	return s.Result, nil
}

func (s saved) notChecked(why string) report.Result { return report.FailureOf(s.Host, errors.New(why)) }

func (s saved) ansibleMessage() string {
	message := fmt.Sprint(cmp.Or[any](s.Msg, "Ansible gave no reason"))
	return strings.Join(strings.Fields(message+" "+s.ModuleStderr), " ")
}

// unknownWord names a value that the exit status would take for a pass, only because it is not known.
func (s saved) unknownWord() string {
	verdicts := []report.Verdict{s.Verdict}
	for _, join := range s.Joins {
		verdicts = append(verdicts, join.Verdict)
	}
	for _, verdict := range verdicts {
		if !slices.Contains([]report.Verdict{report.Wired, report.NotWired, report.Unknown, report.NotJudged}, verdict) {
			return fmt.Sprintf("verdict %q", verdict)
		}
	}
	for _, each := range s.Findings {
		if each.Severity != finding.Error && each.Severity != finding.Warning {
			return fmt.Sprintf("severity %q", each.Severity)
		}
	}
	return ""
}
