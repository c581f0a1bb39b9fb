package report

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
)

type sarifObject = map[string]any

// sarif writes SARIF 2.1.0, with one result for each finding.
func (r Result) sarif() []byte {
	results := []sarifObject{}
	rules := []sarifObject{}
	hasRule := map[Code]bool{}
	objectOf := map[string]flags.Origin{}
	for _, join := range r.Joins {
		objectOf[join.Name] = flags.Origin{File: join.File, Line: join.Line}
	}
	for _, finding := range r.Findings {
		if !hasRule[finding.Code] {
			hasRule[finding.Code] = true
			rules = append(rules, sarifObject{"id": finding.Code})
		}
		results = append(results, r.sarifResult(finding, objectOf[finding.Join]))
	}
	driver := sarifObject{"name": version.Program, "version": version.Number, "rules": rules}
	invocation := sarifObject{"executionSuccessful": r.Error == "", "exitCode": r.ExitStatus()}
	if r.Error != "" {
		invocation["toolExecutionNotifications"] = []sarifObject{{"level": Error, "message": sarifText(r.Error)}}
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

// sarifResult puts a join's finding about the image on the join's object, because a repository lacks the image's files.
func (r Result) sarifResult(finding Finding, object flags.Origin) sarifObject {
	message := finding.Message + " Fix: " + finding.Fix
	at := finding.Origin()
	path := at.File
	switch {
	case finding.InTemplate:
		path = relativePath(at.File)
	case object.File != "":
		if at.File != "" {
			message = "In the image, at " + at.String() + ": " + message
		}
		at = object
		path = relativePath(at.File)
	case path == "":
		// GitHub refuses a result that has no location.
		path = r.Host
	}
	uri := url.URL{Path: strings.ReplaceAll(path, `\`, "/")}
	location := sarifObject{"artifactLocation": sarifObject{"uri": uri.String()}}
	if at.Line > 0 {
		location["region"] = sarifObject{"startLine": at.Line}
	}
	return sarifObject{
		"ruleId":    finding.Code,
		"level":     finding.Severity,
		"message":   sarifText(message),
		"locations": []sarifObject{{"physicalLocation": location}},
	}
}

// sarifText escapes brackets, which would make a link.
func sarifText(message string) sarifObject {
	return sarifObject{"text": strings.NewReplacer("[", `\[`, "]", `\]`).Replace(message)}
}

// relativePath names a file below the working folder as a pull request does.
func relativePath(name string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, name); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Clean(name)
}
