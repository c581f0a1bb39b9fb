package report

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

type sarifObject = map[string]any

// sarif writes SARIF 2.1.0, with one result for each finding.
func (r Result) sarif() []byte {
	results := []sarifObject{}
	rules := []sarifObject{}
	var files repository
	hasRule := map[finding.Code]bool{}
	for _, each := range r.Findings {
		if !hasRule[each.Code] {
			hasRule[each.Code] = true
			rules = append(rules, sarifRule(each.Code))
		}
		results = append(results, r.sarifResult(each, &files))
	}
	driver := sarifObject{"name": version.Program, "version": version.Number, "rules": rules}
	invocation := sarifObject{"executionSuccessful": r.Error == "", "exitCode": r.ExitStatus()}
	if r.Error != "" {
		invocation["toolExecutionNotifications"] = []sarifObject{{"level": finding.Error, "message": sarifText(r.Error)}}
	}
	return ASCIIJSON(sarifObject{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []sarifObject{{
			"tool":        sarifObject{"driver": driver},
			"invocations": []sarifObject{invocation},
			"results":     results,
		}},
	})
}

// sarifRule has the three texts that GitHub asks of every rule. It shows the short one as an alert's title.
func sarifRule(code finding.Code) sarifObject {
	rule := finding.Lookup(code)
	if rule == nil {
		return sarifObject{"id": code} // The result is from a newer release.
	}
	return sarifObject{
		"id":                   code,
		"shortDescription":     sarifText(rule.Title),
		"fullDescription":      sarifText(rule.Doc),
		"help":                 sarifText(rule.Doc),
		"defaultConfiguration": sarifObject{"level": rule.Level},
	}
}

// sarifResult puts a join's finding about the image on the join's object, because a repository lacks the image's files.
func (r Result) sarifResult(each Finding, files *repository) sarifObject {
	message := each.Message + " Fix: " + each.Fix
	path := each.File
	line := each.Line
	source := each.Source
	switch join := r.joinOf(each); {
	case each.InTemplate:
	case join != nil:
		if each.File != "" {
			message = "In the image, at " + each.Origin().String() + ": " + message
		}
		source = "kind: " + join.Kind
		path = join.File
		line = join.Line
	default:
		// Host is the image's path or the machine's name. It also stands in where a finding has no file.
		path = filepath.Join(r.Host, strings.ReplaceAll(each.File, `\`, "/"))
	}
	if each.GeneratedFrom != "" {
		path, line = files.place(each.GeneratedFrom, source)
	}
	// GitHub needs a file and a line for every result.
	location := sarifObject{
		"artifactLocation": sarifObject{"uri": sarifURI(path)},
		"region":           sarifObject{"startLine": max(line, 1)},
	}
	return sarifObject{
		"ruleId":    each.Code,
		"level":     each.Severity,
		"message":   sarifText(message),
		"locations": []sarifObject{{"physicalLocation": location}},
	}
}

// sarifEscapes keeps text as it is. In SARIF, brackets would make a link, and braces a placeholder.
var sarifEscapes = strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifText(message string) sarifObject {
	return sarifObject{"text": sarifEscapes.Replace(message)}
}

// sarifURI names a file below the working folder as a pull request does, and any other absolute path as a file: URI.
func sarifURI(name string) string {
	here, _ := os.Getwd()
	relative, err := filepath.Rel(here, name)
	if err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(name))}
	if filepath.IsAbs(name) {
		uri.Scheme = "file"
		uri.Path = "/" + strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
