package check

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// listening finds an address or a port on which kubelet cannot listen on this machine. It meets them only after its
// validation, so asking it does not show them. A machine that builds an image is not the node, so nothing is certain.
func listening(p *pass) {
	if !p.Target.Booted || p.Process != nil || p.isOff("enableServer") {
		return
	}
	address, err := netip.ParseAddr(p.config.Meaning("address"))
	if err == nil && !mayBind(p.Target, address) {
		p.add(finding.CannotListen.At(p.config["address"].Origin,
			"kubelet is to listen on %s, which is no address of this machine, so it stops.", address).
			About(finding.Field("address")).Stopping().CertainIf(p.IsFinal).
			Fixf("Give each node its own address, or leave the setting out."))
	}
	// Only a probe or an outage shows that the port's owner is not kubelet itself.
	isKubeletDown := p.Live != nil || p.Outage != nil
	for _, field := range []string{"port", "readOnlyPort"} {
		if port, _ := strconv.Atoi(p.config.Meaning(field)); isKubeletDown && port != 0 && isTaken(p.Target, port) {
			p.add(finding.CannotListen.At(cmp.Or(p.config[field].Origin, p.Service.Today.Origin),
				"kubelet is to listen on port %d, which another program has taken, so it stops.", port).
				About(finding.Field(field)).Stopping().CertainIf(p.IsFinal && address.IsUnspecified()).
				Fixf("Stop that program, or give kubelet another %s.", field))
		}
	}
}

// mayBind goes by the kernel's lists of local addresses, and is true if those cannot be read.
func mayBind(t *target.Target, address netip.Addr) bool {
	if address.IsUnspecified() || address.IsLoopback() {
		return true
	}
	if address.Is6() {
		local := t.KernelFile("/proc/net/if_inet6")
		return local == "" || strings.Contains(local, hex.EncodeToString(address.AsSlice())) ||
			t.KernelFile("/proc/sys/net/ipv6/ip_nonlocal_bind") == "1"
	}
	routes := strings.Join(strings.Fields(t.KernelFile("/proc/net/fib_trie")), " ")
	return routes == "" || strings.Contains(routes, "-- "+address.String()+" /32 host LOCAL") ||
		t.KernelFile("/proc/sys/net/ipv4/ip_nonlocal_bind") == "1"
}

func isTaken(t *target.Target, port int) bool {
	const listens = "0A"
	for line := range strings.Lines(t.KernelFile("/proc/net/tcp") + "\n" + t.KernelFile("/proc/net/tcp6")) {
		// The columns are a number, the local address, the remote address and the state.
		columns := strings.Fields(line)
		if len(columns) > 3 && columns[3] == listens && strings.HasSuffix(columns[1], fmt.Sprintf(":%04X", port)) {
			return true
		}
	}
	return false
}
