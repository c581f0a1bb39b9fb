package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReportFiles is the option report_file.
type ReportFiles []string

// Spare refuses and drops each file that would replace an input, so that even a failure can be written to the rest.
func (files *ReportFiles) Spare(values map[string]any) (refusals error) {
	*files = slices.DeleteFunc(slices.Clone(*files), func(path string) bool {
		refusal := CheckReportFile(path, values)
		refusals = errors.Join(refusals, refusal)
		return refusal != nil
	})
	return refusals
}

// CheckReportFile refuses a report file that would replace a file which the run may read.
func CheckReportFile(path string, values map[string]any) error {
	if profile, _ := values["profile_file"].(string); profile != "" && filepath.Clean(profile) == filepath.Clean(path) {
		return fmt.Errorf("report_file: %s is also the run's profile_file, and would be lost; choose another name", path)
	}
	existing, err := os.Stat(path)
	if err != nil || !existing.Mode().IsRegular() {
		return nil
	}
	for name, value := range values {
		for _, item := range asList(value) {
			text, _ := item.(string)
			input, err := os.Stat(text)
			if err == nil && name != "report_file" && os.SameFile(input, existing) {
				return fmt.Errorf("report_file: %s is also the run's %s, and would be lost; choose another name", path, name)
			}
		}
	}
	// A name such as /dev/stdout leads to whichever file the user has sent that to.
	if existing.Size() > 0 && !strings.HasPrefix(path, "/dev/std") && mayBeInput(path) {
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
