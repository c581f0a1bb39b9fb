package spec

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckReportFile refuses a report file that would replace a file which the run may read.
func CheckReportFile(path string, values map[string]any) error {
	if profile, _ := values["profile_file"].(string); profile != "" && filepath.Clean(profile) == filepath.Clean(path) {
		return fmt.Errorf("report_file: %s is also the run's profile_file, and would be lost; choose another name", path)
	}
	report, err := os.Stat(path)
	if err != nil || !report.Mode().IsRegular() {
		return nil
	}
	for name, value := range values {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			text, _ := item.(string)
			input, err := os.Stat(text)
			if err == nil && name != "report_file" && os.SameFile(input, report) {
				return fmt.Errorf("report_file: %s is also the run's %s, and would be lost; choose another name", path, name)
			}
		}
	}
	// A name such as /dev/stdout leads to whichever file the user has sent that to.
	if report.Size() > 0 && !strings.HasPrefix(path, "/dev/std") && mayBeInput(path) {
		return fmt.Errorf("report_file: %s is not an earlier report, and would be lost; "+
			"choose another name, or delete it", path)
	}
	return nil
}

// mayBeInput goes by a file's name and content, because a run also reads files that no option
// names: those of a folder of templates or of an image, standard input, and a disk's backing file.
func mayBeInput(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path)
	ending := strings.ToLower(filepath.Ext(resolved))
	if slices.Contains([]string{".xml", ".sarif", ".txt"}, ending) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4096))
	isResult := bytes.Contains(start, []byte(`"schema_version"`)) || bytes.Contains(start, []byte(`"verdict"`))
	return !isResult && (ending != ".json" || bytes.Contains(start, []byte("{")))
}
