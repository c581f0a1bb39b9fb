package lab

import (
	"strings"
	"testing"
	"time"
)

// JoinUntil starts the real kubeadm join, and ends it as soon as kubeadm or kubelet has made the complaint.
// That saves waiting for kubeadm's timeout. The guest must have systemd.
func (g *Linux) JoinUntil(t testing.TB, complaint string) {
	t.Helper()
	Kubectl(t, "version").OK(t)
	Put(t, g.Path("/root/join.yaml"), joinConfig)
	g.Shell(t, `systemctl restart containerd
		timeout 30 sh -c 'until ctr version >/dev/null 2>&1; do sleep 0.2; done'
		systemd-run -q --unit=join sh -c 'kubeadm join --config /root/join.yaml'`).OK(t)
	var log string
	defer func() {
		if t.Failed() {
			t.Log(log)
		}
	}()
	Await(t, time.Minute, "the complaint "+complaint, func() bool {
		time.Sleep(300 * time.Millisecond)
		log = g.Shell(t, "journalctl -o cat -u join -u kubelet").Stdout
		return strings.Contains(log, complaint)
	})
	g.Shell(t, "systemctl stop join") // This fails if kubeadm has already given up.
}
