package kubeletconfig

import (
	"encoding/csv"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// ParseFlagValue reads a flag's value as kubelet does, and returns it in the shape that a file gives its field.
func ParseFlagValue(valueType tables.Type, written string) (value any, ok bool) {
	var err error
	value = written
	switch valueType {
	case tables.Bool:
		value, err = strconv.ParseBool(written)
	case tables.Int32:
		value, err = strconv.ParseInt(written, 0, 32)
	case tables.Int64:
		value, err = strconv.ParseInt(written, 0, 64)
	case tables.Level:
		value, err = strconv.ParseUint(written, 10, 31)
	case tables.Duration:
		_, err = time.ParseDuration(written)
	case tables.IP:
		return written, written == "" || ParseIP(written).IsValid()
	case tables.Quantity:
		_, ok = ParseQuantity(written)
		return written, ok
	case tables.List:
		return parseList(written)
	case tables.Taints:
		return parseItems(written, ",", parseTaint)
	case tables.Reservations:
		return parseItems(written, ";", parseReservation)
	case tables.Modules:
		return parseItems(strings.Trim(written, ","), ",", parseModule)
	case tables.Pairs, tables.OnePair, tables.Labels, tables.Thresholds, tables.Gates, tables.Headers:
		return parsePairs(written, valueType)
	}
	return value, err == nil
}

// ParseIP reads an address as kubelet does, which allows zeros in front of the parts of an IPv4 address.
func ParseIP(written string) netip.Addr {
	parts := strings.Split(strings.TrimSpace(written), ".")
	for i, part := range parts {
		if number, err := strconv.ParseUint(part, 10, 8); err == nil {
			parts[i] = strconv.FormatUint(number, 10)
		}
	}
	address, _ := netip.ParseAddr(strings.Join(parts, "."))
	return address.Unmap()
}

func parseList(written string) ([]any, bool) {
	items := []any{}
	if written == "" {
		return items, true
	}
	record, err := csv.NewReader(strings.NewReader(written)).Read()
	for _, item := range record {
		items = append(items, item)
	}
	return items, err == nil
}

func parseItems(written, separator string, parse func(string) (map[string]any, bool)) ([]any, bool) {
	items := []any{}
	if written == "" {
		return items, true
	}
	for part := range strings.SplitSeq(written, separator) {
		item, ok := parse(part)
		if !ok {
			return nil, false
		}
		items = append(items, item)
	}
	return items, true
}

func parseTaint(written string) (map[string]any, bool) {
	pair, effect, _ := strings.Cut(written, ":")
	key, value, _ := strings.Cut(pair, "=")
	taint := map[string]any{"key": key, "effect": effect}
	if value != "" {
		taint["value"] = value
	}
	return taint, effect != ""
}

func parseReservation(written string) (map[string]any, bool) {
	node, pairs, _ := strings.Cut(written, ":")
	number, err := strconv.Atoi(node)
	limits, ok := parsePairs(pairs, tables.Pairs)
	for _, amount := range limits {
		_, isQuantity := ParseQuantity(scalarText(amount))
		ok = ok && isQuantity
	}
	return map[string]any{"numaNode": number, "limits": limits}, ok && err == nil && len(limits) > 0
}

func parseModule(written string) (map[string]any, bool) {
	pattern, level, _ := strings.Cut(written, "=")
	number, err := strconv.ParseUint(level, 10, 31)
	return map[string]any{"filePattern": pattern, "verbosity": number}, err == nil && pattern != ""
}

func parsePairs(written string, valueType tables.Type) (map[string]any, bool) {
	separator := "="
	parts := strings.Split(written, ",")
	switch valueType {
	case tables.Thresholds:
		separator = "<"
	case tables.Headers:
		separator = ":"
	case tables.OnePair:
		parts = []string{written}
	}
	pairs := map[string]any{}
	for _, part := range parts {
		if part == "" && valueType != tables.OnePair {
			continue
		}
		key, value, isPair := strings.Cut(part, separator)
		key = strings.TrimSpace(key)
		value = strings.TrimSpace(value)
		if !isPair && valueType != tables.Labels {
			return nil, false
		}
		switch valueType {
		case tables.Gates:
			on, err := strconv.ParseBool(value)
			if err != nil {
				return nil, false
			}
			pairs[key] = on
		case tables.Headers:
			earlier, _ := pairs[key].([]any)
			pairs[key] = append(earlier, value)
		default:
			pairs[key] = value
		}
	}
	return pairs, true
}
