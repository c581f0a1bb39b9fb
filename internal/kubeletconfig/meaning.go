package kubeletconfig

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
)

// Meaning returns a field's value in one spelling, so that 60s equals 1m0s, 1Gi
// equals 1024Mi, and an unset field equals its default.
func (c Config) Meaning(path string) string {
	field := fieldAt(path)
	setting, ok := c[path]
	if !ok {
		if field.fallback == "" {
			return ""
		}
		return field.canonical(field.fallback)
	}
	meaning := field.canonical(scalarText(setting.Value))
	if spell, isSet := sets[path]; isSet {
		meaning = strings.Join(slices.Compact(slices.Sorted(slices.Values(spell(setting.Value)))), ",")
	}
	if !field.zeroCounts && slices.Contains([]string{"", "0", "0s", "false"}, meaning) {
		return Config{}.Meaning(path)
	}
	return meaning
}

func (f field) canonical(value string) string {
	if f.valueType == str || f.valueType == list {
		return value
	}
	if f.valueType == boolean {
		if b, ok := text.Bool(value); ok {
			return strconv.FormatBool(b)
		}
	}
	isTime := f.valueType == duration || f.valueType == timeSpan
	if isTime {
		if nanoseconds, err := strconv.ParseInt(value, 10, 64); err == nil {
			return time.Duration(nanoseconds).String()
		}
	}
	// "1m" is a minute as a duration, and a thousandth as a quantity.
	if number, ok := parseQuantity(value); ok && !isTime {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	if d, err := time.ParseDuration(value); err == nil {
		return d.String()
	}
	return value
}

func parseQuantity(value string) (float64, bool) {
	if digits, ok := strings.CutSuffix(value, "m"); ok {
		number, err := strconv.ParseFloat(digits, 64)
		return number / 1000, err == nil
	}
	scale := 1.0
	for i, prefix := range []string{"K", "M", "G", "T", "P", "E"} {
		if digits, ok := strings.CutSuffix(value, prefix+"i"); ok {
			value, scale = digits, math.Pow(1024, float64(i+1))
		} else if digits, ok := strings.CutSuffix(value, strings.ReplaceAll(prefix, "K", "k")); ok {
			value, scale = digits, math.Pow(1000, float64(i+1))
		}
	}
	number, err := strconv.ParseFloat(value, 64)
	return number * scale, err == nil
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
			parts = append(parts, key+": "+scalarText(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}
