package kubeletconfig

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Meaning returns a field's value in one spelling, so that 60s equals 1m0s, 1Gi
// equals 1024Mi, and an unset field equals its default.
func (c Config) Meaning(path string) string {
	field := fieldAt(path)
	setting, isSet := c[path]
	if !isSet {
		return defaultMeaning(field)
	}
	meaning := canonical(scalarText(setting.Value), field.Type)
	if members, isUnordered := membersOf(path, setting.Value); isUnordered {
		slices.Sort(members)
		meaning = strings.Join(slices.Compact(members), ",")
	}
	if !field.ZeroCounts && isZero(meaning) && isZero(field.Default) {
		return ""
	}
	return meaning
}

func defaultMeaning(field tables.Field) string {
	if field.Type == tables.Pairs || !field.ZeroCounts && isZero(field.Default) {
		return ""
	}
	return canonical(field.Default, field.Type)
}

func isZero(meaning string) bool {
	return meaning == "" || meaning == "0" || meaning == "0s" || meaning == "false"
}

// canonical gives equal values of a type the same spelling. A value that is not of the type stays as it is.
func canonical(value string, valueType tables.Type) string {
	switch valueType {
	case tables.Bool:
		if on, ok := text.Bool(value); ok {
			return strconv.FormatBool(on)
		}
	case tables.Duration, tables.TimeSpan:
		if nanoseconds, err := strconv.ParseInt(value, 10, 64); err == nil {
			return time.Duration(nanoseconds).String()
		}
		if duration, err := time.ParseDuration(value); err == nil {
			return duration.String()
		}
	case tables.Int32, tables.Int64, tables.Level, tables.Float, tables.Quantity:
		if number, ok := ParseQuantity(value); ok {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return value
}

// scalarText spells a value as a flag would: a list is joined by commas.
func scalarText(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		for _, item := range value {
			parts = append(parts, scalarText(item))
		}
		return strings.Join(parts, ",")
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			// An empty member means the same as none.
			if member := scalarText(value[key]); member != "" {
				parts = append(parts, key+": "+member)
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

// membersOf lists the members of a field in which order means nothing. They are spelt alike whether a file or a flag
// gave them.
func membersOf(path string, value any) (members []string, isUnordered bool) {
	switch path {
	case "allowedUnsafeSysctls", "enforceNodeAllocatable":
		return strings.FieldsFunc(scalarText(value), func(r rune) bool { return r == ',' || r == ' ' }), true
	case "reservedSystemCPUs":
		cpus, ok := ParseCPUs(scalarText(value))
		for _, cpu := range cpus {
			members = append(members, fmt.Sprint("cpu", cpu))
		}
		return members, ok
	case "reservedMemory":
		if written, isAsInFlag := value.(string); isAsInFlag {
			value, _ = ParseFlagValue(tables.Reservations, written)
		}
		for _, reserved := range Reservations(value) {
			members = append(members, fmt.Sprintf("%s:%s=%f", reserved.Node, reserved.Resource, reserved.Amount))
		}
		return members, len(members) > 0
	}
	return nil, false
}
