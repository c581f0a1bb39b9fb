package spec

import (
	"fmt"
	"os"
)

// CheckReportFile refuses a report file that would replace a file which another of the options names.
func CheckReportFile(path string, values map[string]any) error {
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
	return nil
}
