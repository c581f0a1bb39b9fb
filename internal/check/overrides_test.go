package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestOverriddenFlags(t *testing.T) {
	runSnapshotCases(t, overriddenFlags, []snapshotCase{
		{
			name:  "a later value beats kubeadm's",
			given: []edit{kubeadmArgs("--v=2"), laterArgs("--v=3")},
			want:  []outcome{anError(report.FlagOverridden, inDropIn)},
			says:  "--v=3 comes later and overrides kubeadm's --v=2.",
		},
		{name: "kubeadm's beats an earlier value", given: []edit{unitArgs("--v=3"), kubeadmArgs("--v=2")}},
		{name: "the later value is the same", given: []edit{kubeadmArgs("--v=2"), laterArgs("--v=2")}},
		{name: "the image overrides itself", given: []edit{unitArgs("--v=2"), laterArgs("--v=3")}},
		{name: "labels add up", given: []edit{kubeadmArgs("--node-labels=a=1"), laterArgs("--node-labels=b=2")}},
		{
			name:  "one label is set twice",
			given: []edit{kubeadmArgs("--node-labels=a=1"), laterArgs("--node-labels=a=2")},
			want:  []outcome{anError(report.FlagOverridden, inDropIn)},
		},
		{
			name:  "a node's flag after the file",
			given: []edit{laterArgs("--node-ip=10.0.0.1")},
			want:  []outcome{aWarning(report.BakedNodeFlag, inDropIn)},
			says:  "would override a --node-ip",
		},
		{name: "a node's flag before the file", given: []edit{unitArgs("--node-ip=10.0.0.1")}},
		{
			name:  "a node's flag that overrides today is reported once",
			given: []edit{kubeadmArgs("--node-ip=10.0.0.2"), laterArgs("--node-ip=10.0.0.1")},
			want:  []outcome{anError(report.FlagOverridden, inDropIn)},
		},
	})
}
