package schema

import (
	"encoding/base64"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// GoDuration is the format of a duration in kubeadm's own configuration. OpenAPI's allows more units.
const GoDuration = "go-duration"

// formats has those that are applied to a string. Each name completes "It must be".
var formats = map[string]struct {
	name  string
	holds func(text string) bool
}{
	"ipv4":      {"an IPv4 address", isIPWith(".")},
	"ipv6":      {"an IPv6 address", isIPWith(":")},
	"cidr":      {"a subnet such as 10.0.0.0/16", parsedBy(ParseSubnet)},
	"mac":       {"a MAC address", parsedBy(net.ParseMAC)},
	"hostname":  {"a host name", Matches(`^[\pL\pS\d][\pL\pS\d.-]*$`)},
	"email":     {"an email address", Matches(`.@.`)},
	"uri":       {"a URL or an absolute path", parsedBy(url.ParseRequestURI)},
	"uuid":      {"a UUID", Matches(`^(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}$`)},
	"byte":      {"in base64", parsedBy(base64.StdEncoding.DecodeString)},
	"date":      {"a date such as 2030-01-31", hasLayout(time.DateOnly)},
	"date-time": {"a time such as 2030-01-31T12:00:00Z", hasLayout(time.RFC3339)},
	GoDuration:  {"a duration such as 1h30m", parsedBy(time.ParseDuration)},
}

func parsedBy[T any](parse func(string) (T, error)) func(string) bool {
	return func(text string) bool {
		_, err := parse(text)
		return err == nil
	}
}

func isIPWith(separator string) func(string) bool {
	return func(text string) bool { return ParseIP(text) != nil && strings.Contains(text, separator) }
}

func hasLayout(layout string) func(string) bool {
	return parsedBy(func(text string) (time.Time, error) { return time.Parse(layout, strings.ToUpper(text)) })
}

// Matches returns a test for a regular expression.
func Matches(expression string) func(string) bool {
	pattern := lazy.Regexp(expression)
	return func(text string) bool { return pattern().MatchString(text) }
}

var leadingZeros = lazy.Regexp(`\b0+(\d)`)

// ParseIP also reads an address such as 10.01.0.1, which Kubernetes still takes. It returns nil for no address.
func ParseIP(text string) net.IP { return net.ParseIP(leadingZeros().ReplaceAllString(text, "$1")) }

// ParseSubnet is as lenient as ParseIP.
func ParseSubnet(text string) (netip.Prefix, error) {
	return netip.ParsePrefix(leadingZeros().ReplaceAllString(text, "$1"))
}
