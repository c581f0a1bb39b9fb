package report

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

func TestSARIFHasWhatGitHubNeeds(t *testing.T) {
	result := Result{
		Host:  "image",
		Joins: []Join{{Name: "w", File: "dev/w.yaml", Line: 2}, {Name: "w", File: "prod/w.yaml", Line: 3}},
		Findings: []Finding{
			{Code: finding.FlagsLost.Code, File: "/etc/a b", Line: 4, Message: "{{ a[0] }}"},
			{Code: finding.FlagsLost.Code},
			{Code: finding.FlagsLost.Code, File: "/etc/a", Join: "w", JoinNumber: 1},
			{Code: finding.FlagsLost.Code, File: "/elsewhere/w.yaml", Line: 5, InTemplate: true},
		},
	}
	type message struct{ Text string }
	type location struct {
		ArtifactLocation struct{ URI string }
		Region           struct{ StartLine int }
	}
	type rule struct{ ShortDescription, FullDescription, Help message }
	var log struct {
		Runs []struct {
			Tool    struct{ Driver struct{ Rules []rule } }
			Results []struct {
				Message   message
				Locations []struct{ PhysicalLocation location }
			}
		}
	}
	require.NoError(t, json.Unmarshal(result.sarif(), &log))
	run := log.Runs[0]
	var places []string
	for _, found := range run.Results {
		at := found.Locations[0].PhysicalLocation
		places = append(places, fmt.Sprintf("%s:%d", at.ArtifactLocation.URI, at.Region.StartLine))
	}
	assert.Equal(t, []string{"image/etc/a%20b:4", "image:1", "dev/w.yaml:2", "file:///elsewhere/w.yaml:5"}, places)
	assert.Contains(t, run.Results[0].Message.Text, `{{{{ a\[0\] }}}}`)
	require.Len(t, run.Tool.Driver.Rules, 1)
	described := run.Tool.Driver.Rules[0]
	assert.NotContains(t, []message{described.ShortDescription, described.FullDescription, described.Help}, message{})
}
