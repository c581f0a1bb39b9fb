package join

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// quote gives the findings about the object at a place the lines that they blame.
func quote(findings []finding.Finding, object pos.Origin, templates, image text.Files) {
	for i, f := range findings {
		files, inTemplate := image, object
		if f.InTemplate {
			files, inTemplate = templates, f.At
		}
		findings[i].Source = files.Line(f.At.File, f.At.Line)
		if isPiped := inTemplate.File == "stdin" || strings.HasPrefix(inTemplate.File, "/dev/"); isPiped {
			findings[i].GeneratedFrom = generatedFrom(templates.Lines(inTemplate.File), inTemplate.Line)
		}
	}
}

// originNote matches Helm's comment, and the annotation of kustomize's buildMetadata: [originAnnotations].
var originNote = lazy.Regexp(`(?m)^# Source: (\S+)|config\.kubernetes\.io/origin: \|\s+path: (\S+)`)

// generatedFrom returns the file that Helm or kustomize names for the YAML document around a line, or "".
func generatedFrom(lines []string, line int) string {
	if line < 1 || line > len(lines) {
		return ""
	}
	startsDocument := func(line string) bool { return strings.HasPrefix(line, "---") }
	start, end := line-1, len(lines)
	for start > 0 && !startsDocument(lines[start]) {
		start--
	}
	if rest := slices.IndexFunc(lines[line:], startsDocument); rest >= 0 {
		end = line + rest
	}
	match := originNote().FindStringSubmatch(strings.Join(lines[start:end], "\n"))
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}
