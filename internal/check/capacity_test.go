package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestReservations(t *testing.T) {
	small := testkit.Tree{"/sys/devices/system/cpu/online": "0-1,4\n", "/proc/meminfo": "MemTotal:  2097152 kB\n"}
	node := func(config string, want []string) machineCase {
		return machineCase{name: config, config: config, joined: true, booted: true, files: small, want: want}
	}
	tooLarge := failsAt(ReservationTooLarge, atConfig)
	runMachineCases(t, reservations, []machineCase{
		node("kubeReserved: {cpu: '3', memory: 1Gi}", nil),
		node("kubeReserved: {cpu: 3100m}", tooLarge),
		node("kubeReserved: {memory: 1500Mi}\nsystemReserved: {memory: 1Gi}", tooLarge),
		node("evictionHard: {memory.available: 3Gi}", tooLarge),
		node("evictionHard: {memory.available: 10%}", nil),
		node("reservedSystemCPUs: '1,4'\nkubeReserved: {cpu: '9'}", nil),
		node("reservedSystemCPUs: 0-2", tooLarge),
		{name: "the machine that builds an image", args: "--kube-reserved=memory=900Gi", booted: true, files: small},
		{name: "a node's disk", args: "--kube-reserved=memory=900Gi", joined: true, files: small},
	})
}
