package fleet

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// The kinds of setting, which are also the values of Difference.Kind.
const (
	ofService = "service"
	ofFlag    = "flag"
	ofField   = "field"
)

// These stand in the place of a value.
const (
	notSet      = "(not set)"
	perNode     = "(set for each node)"
	notReported = "(no drift reported)"
)

// setting is one thing that hosts are compared in.
type setting struct{ kind, name string }

// perNodeSettings name the node itself, so it matters only whether a node has them.
var perNodeSettings = []setting{
	{ofFlag, "--hostname-override"}, {ofFlag, "--node-ip"}, {ofFlag, "--provider-id"}, {ofFlag, "--pod-cidr"},
	{ofFlag, "--node-labels kubernetes.io/hostname"},
	{ofFlag, "--tls-cert-file"}, {ofFlag, "--tls-private-key-file"},
	{ofField, "providerID"}, {ofField, "podCIDR"}, {ofField, "tlsCertFile"}, {ofField, "tlsPrivateKeyFile"},
}

// listenAddresses are per node too, unless they name every interface or the loopback.
var (
	listenAddresses = []setting{
		{ofFlag, "--address"}, {ofFlag, "--healthz-bind-address"}, {ofField, "address"}, {ofField, "healthzBindAddress"},
	}
	commonAddresses = []string{"0.0.0.0", "::", "127.0.0.1", "::1"}
)

// mask replaces a value that must not be compared.
func (s setting) mask(value string) string {
	switch {
	case slices.Contains(perNodeSettings, s) && value != "":
		return perNode
	case slices.Contains(listenAddresses, s) && !slices.Contains(commonAddresses, value):
		return perNode
	}
	return value
}

// meaning gives the equal values of a field one spelling, so that 60s is no different from 1m0s.
func (s setting) meaning(value string) string {
	if s.kind != ofField {
		return value
	}
	return kubeletconfig.Config{s.name: {Value: value}}.Meaning(s.name)
}

func serviceSettings(result report.Result) map[string]string {
	if result.ServiceManager == "" {
		return nil
	}
	return map[string]string{"service_manager": result.ServiceManager}
}

// flagSettings has each key of a flag such as --node-labels as a setting of its own, so that a label which rightly
// differs does not hide one that should not. It returns nil if the command line is unknown.
func flagSettings(result report.Result) map[string]string {
	if result.Kubelet == "" && len(result.Argv) == 0 {
		return nil
	}
	values := map[string]string{}
	for name, parts := range flags.Meaning(result.Argv) {
		whole, isWhole := parts[""]
		known, _ := tables.Flags().Latest(name)
		switch {
		case name == "":
			values["words that are no flag"] = whole
		case known.Type == tables.Taints:
			values["--"+name] = strings.Join(slices.Sorted(strings.SplitSeq(whole, ",")), ",")
		case isWhole || len(parts) == 0:
			values["--"+name] = whole
		default:
			for key, value := range parts {
				values["--"+name+" "+key] = value
			}
		}
	}
	return values
}

func fieldSettings(result report.Result) map[string]string { return result.Config }

// driftSettings has the only fields that a result without config tells of: those that differ from expected_config.
func driftSettings(result report.Result) map[string]string {
	if result.Config != nil {
		return nil
	}
	values := map[string]string{}
	for _, row := range result.Drift {
		values[row.Field] = row.Actual
	}
	return values
}
