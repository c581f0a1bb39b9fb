package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestAPlaceholderHidesOnlyItsOwnItem(t *testing.T) {
	rejected := failsAt(report.FlagRejected, line5)
	deadGate := failsAt(GateRejected, line5)
	runJoinCases(t, []joinCase{
		{name: "a reserved label", spec: extraArgsOf(`node-labels: "k8s.io/a=,zone={{ z }}"`), want: rejected},
		{name: "with an unknown value", spec: extraArgsOf(`node-labels: "k8s.io/a=${A}"`), want: rejected},
		{name: "a dead gate", spec: extraArgsOf(`feature-gates: "DynamicKubeletConfig=true,${MORE}"`), want: deadGate},
		{name: "with any value", spec: extraArgsOf(`feature-gates: "DynamicKubeletConfig=${ON}"`), want: deadGate},
		{
			name: "a bad taint", want: rejected,
			spec: "joinConfiguration: {nodeRegistration: {taints: [{key: a, effect: Never}, {key: '${B}'}]}}",
		},
		{
			name: "sound items",
			spec: extraArgsOf(`node-labels: "a=b,${D}/c=d,e=${F}", feature-gates: "NodeSwap=${ON},${MORE}"`),
		},
	})
}
