package report

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

func TestASourceLineShowsOnlyWhatTheResultShowsAnyway(t *testing.T) {
	for source, want := range map[string]string{
		`ExecStart=/usr/bin/kubelet $BASE ${MORE} --max-pods=50 -v`: "",
		`"network-plugin": "cni",`:                                  "",
		`Environment="A=--max-pods=50" B=hunter2 "C=a p@ss!w0rd"`:   `Environment="A=--max-pods=50" B=... "C=... ..."`,
		`- login -p 1234 https://u:p@h >>/etc/default/kubelet`:      `- ... -p ... ... >>/etc/default/kubelet`,
		`content: aHVudGVyMg==`:                                     `content: ...==`,
		`KEY=/wJalr+XUtn`:                                           `KEY=...`,
		`exec nice -n 5 /usr/bin/kubelet`:                           "",
		`ProtectHome=read-only`:                                     "",
		`SetCredential=a:hunter2`:                                   `SetCredential=...`,
		`- hunter`:                                                  `- ...`,
		`A=--manifest-url-header=X:hunter2`:                         `A=--manifest-url-header=...`,
	} {
		result := Result{
			Argv:     []string{"--max-pods=50", "--manifest-url-header=X:hunter2"},
			Findings: []Finding{{Message: "Remove cni.", File: "/etc/systemd/system/kubelet.service", Source: source}},
		}.WithoutSecrets()
		assert.Equal(t, cmp.Or(want, source), result.Findings[0].Source)
		assert.Equal(t, result, result.WithoutSecrets(), "hiding twice changes nothing")
	}
}

func TestTheSubjectIsMarked(t *testing.T) {
	shown := func(subject, source string) string {
		var page textPage
		page.source(Finding{Severity: finding.Error, Line: 7, Subject: subject, Source: source})
		return page.String()
	}
	assert.Equal(t, "     7 | é=--port=1\n       |   ^^^^^^\n", shown("--port", "é=--port=1"))
	assert.Equal(t, "     7 | port: 1\n       | ^^^^\n", shown("--port", "port: 1"))
	assert.Equal(t, "     7 | mode: x\n       | ^^^^\n", shown("authorization.mode", "mode: x"))
	assert.Equal(t, "     7 | a \\x1b\n", shown("--port", "a\t\x1b"))
	assert.Equal(t, "     7 | --ports --port\n       |         ^^^^^^\n", shown("--port", "--ports --port"))
	assert.Equal(t, "     7 | level: 1\n", shown("--v", "level: 1"))

	filler := strings.Repeat("--a ", 60)
	line, marks, _ := strings.Cut(shown("--port", filler+"--port "+filler), "\n")
	assert.Less(t, len(line), 120)
	assert.Equal(t, strings.Index(line, "--port"), strings.Index(marks, "^"))
}
