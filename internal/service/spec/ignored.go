package spec

import (
	"fmt"
	"slices"
	"strings"
)

// driftPrefix begins an entry of ignore_findings that names one configuration field.
const driftPrefix = "config-drift:"

// findingCodes takes codes, and CODE:SUBJECT, in a list or parted by spaces or commas.
func findingCodes(field *[]string) Value {
	return Value{Shape: List, set: func(value any) error {
		list, err := words(value)
		for _, entry := range strings.Fields(strings.ReplaceAll(strings.Join(list, " "), ",", " ")) {
			code, subject, hasSubject := strings.Cut(entry, ":")
			isCode := code != "" && strings.Trim(code, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
			if !isCode || hasSubject && subject == "" {
				return fmt.Errorf("%q is neither a finding's code, such as service-disabled, "+
					"nor a code and a subject, such as flag-rejected:--foo", entry)
			}
			*field = append(*field, entry)
		}
		return err
	}}
}

// IgnoresDriftOf reports whether ignore_findings names a field, or a mapping that holds it.
func (s Spec) IgnoresDriftOf(field string) bool {
	return slices.ContainsFunc(s.IgnoreFindings, func(entry string) bool {
		ignored, namesField := strings.CutPrefix(entry, driftPrefix)
		return namesField && strings.HasPrefix(field+".", ignored+".")
	})
}
