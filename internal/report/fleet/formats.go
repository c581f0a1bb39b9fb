package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// Formats lists the forms in which a summary can be written.
var Formats = []string{"text", "json", "junit", "markdown"}

// CheckReportFile protects a result, which --report-file followed by *.json would otherwise overwrite.
func CheckReportFile(path string) error {
	if !slices.Contains(Formats, FormatOf(path)) {
		return fmt.Errorf("a summary has no %s form; end the name in .json, .xml, .md or .txt", FormatOf(path))
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if _, err := readFile(path, info.Size()); err == nil {
		return fmt.Errorf("%s holds a result, which the summary would replace; choose another name", path)
	}
	return nil
}

// FormatOf picks the format for a report file by its name.
func FormatOf(path string) string {
	if strings.EqualFold(filepath.Ext(path), ".md") {
		return "markdown"
	}
	return report.FormatOf(path)
}

// Render writes the summary as text, json, junit or markdown. JSON is never cut short.
func (s Summary) Render(format string, showsAll bool) []byte {
	switch format {
	case "json":
		return report.ASCIIJSON(s)
	case "junit":
		return s.junit(newPage(s, showsAll).text())
	case "markdown":
		return []byte(newPage(s, showsAll).markdown())
	}
	return []byte(newPage(s, showsAll).text())
}
