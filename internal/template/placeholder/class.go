package placeholder

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

var standInOrVariable = lazy.Regexp(StandInPattern + "|" + variablePattern)

// HideVariables is Hide for only a ${VAR}. To the management cluster, which runs a ClusterClass's templates, a
// {{ ... }} is no placeholder.
func (s *StandIns) HideVariables(text string) string {
	if !strings.Contains(text, "${") && !strings.Contains(text, "unknown") {
		return text
	}
	return standInOrVariable().ReplaceAllStringFunc(text, s.wordFor)
}

// HasStandIn reports whether a text holds a word that stands in for a placeholder.
func HasStandIn(text string) bool {
	return strings.Contains(text, "unknown") && standIn().MatchString(text)
}

// Without returns the least that is left of a text once clusterctl has filled in its variables.
func Without(text string) string {
	return strings.ReplaceAll(variable().ReplaceAllString(text, ""), "$$", "$")
}
