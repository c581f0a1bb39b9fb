package kubeletconfig

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ParseQuantity reads a Kubernetes quantity such as 500m, 1.5Gi or 1e3. Kubernetes' own parser is not used, because
// it would bring k8s.io/apimachinery into the guest program.
func ParseQuantity(quantity string) (number float64, ok bool) {
	unsigned := strings.TrimLeft(quantity, "+-")
	suffix := strings.TrimLeft(unsigned, "0123456789.")
	mantissa := strings.TrimSuffix(quantity, suffix)
	if slices.Contains([]string{"", "+", "-"}, strings.Replace(mantissa, ".", "", 1)) && quantity != "" {
		// Kubernetes reads a quantity without digits, such as "Mi", as zero.
		mantissa = "0"
	}
	exponent, isBinary, ok := scaleOf(suffix)
	if !ok {
		return 0, false
	}
	if isBinary {
		number, err := strconv.ParseFloat(mantissa, 64)
		return math.Ldexp(number, exponent), err == nil
	}
	// Parsing the exponent with the digits keeps 100m exactly equal to 0.1.
	number, err := strconv.ParseFloat(mantissa+"e"+strconv.Itoa(exponent), 64)
	return number, err == nil || errors.Is(err, strconv.ErrRange)
}

// scaleOf returns the power of two or of ten that a suffix stands for.
func scaleOf(suffix string) (exponent int, isBinary, ok bool) {
	if at := slices.Index([]string{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}, suffix); at >= 0 {
		return 10 * (at + 1), true, true
	}
	if at := slices.Index([]string{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"}, suffix); at >= 0 {
		return 3*at - 9, false, true
	}
	exponent, err := strconv.Atoi(suffix[1:])
	return exponent, false, err == nil && (suffix[0] == 'e' || suffix[0] == 'E')
}

// ParseCPUs expands a list such as 0-3,8. It stops counting where the list is larger than any machine.
func ParseCPUs(list string) (cpus []int, ok bool) {
	const mostCPUs = 8192 // This is Linux's own limit.
	for span := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || first > last {
			return nil, list == ""
		}
		for offset := 0; offset <= last-first && len(cpus) <= mostCPUs; offset++ {
			cpus = append(cpus, first+offset)
		}
	}
	return cpus, true
}

// Reservation is how much of one resource is reserved on one NUMA node.
type Reservation struct {
	Node, Resource string
	Amount         float64
}

// Reservations reads the value of reservedMemory.
func Reservations(value any) []Reservation {
	var all []Reservation
	items, _ := value.([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		limits, _ := fields["limits"].(map[string]any)
		for resource, written := range limits {
			amount, _ := ParseQuantity(scalarText(written))
			all = append(all, Reservation{cmp.Or(scalarText(fields["numaNode"]), "0"), resource, amount})
		}
	}
	return all
}

// Amount returns a field's quantity, or 0 if it is not set to one.
func (c Config) Amount(path string) float64 {
	amount, _ := ParseQuantity(scalarText(c[path].Value))
	return amount
}
