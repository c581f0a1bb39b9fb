package kubeadmconfig

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// require reports a mapping or a list that is set, and does not meet a requirement.
func (c *checker) require(field *yamltree.Node, isMet bool, name, requirement string) {
	if !isMet && (field.Is(yamltree.Mapping) || field.Is(yamltree.List)) {
		c.refuse(field, name, requirement)
	}
}

// relations checks the fields that need or exclude each other.
func (c *checker) relations() {
	external := c.Cluster.Get("etcd", "external")
	hasCertificate := external.Str("certFile") != ""
	c.require(external, hasCertificate == (external.Str("keyFile") != ""), "external",
		"have both certFile and keyFile, or neither")
	c.require(external, !hasCertificate || external.Str("caFile") != "", "external", "have caFile beside certFile")

	for _, token := range c.Node.List("bootstrapTokens") {
		usages := token.Get("usages")
		c.require(usages, len(usages.List()) == 0 || MayHave(usages, "authentication"), "usages",
			"include authentication, since the token has groups")
	}
	ignored := c.Node.Get("nodeRegistration", "ignorePreflightErrors")
	isAll := func(item *yamltree.Node) bool { return strings.EqualFold(item.Str(), "all") }
	isOther := func(item *yamltree.Node) bool { return isKnown(item) && !isAll(item) }
	c.require(ignored, !slices.ContainsFunc(ignored.List(), isAll) || !slices.ContainsFunc(ignored.List(), isOther),
		"ignorePreflightErrors", "not name single checks beside all")
	if !c.FromClusterAPI && !c.IsPartial {
		c.completeness()
	}
}

// completeness has the rules that Cluster API's schema has too, or that Cluster API meets by itself.
func (c *checker) completeness() {
	etcd := c.Cluster.Get("etcd")
	c.require(etcd, !isSet(etcd.Get("local")) || !isSet(etcd.Get("external")), "etcd", "not be both local and external")

	discovery := c.Node.Get("discovery")
	c.require(c.Node, !c.Joins || isSet(discovery), "JoinConfiguration", "have discovery")
	token, file := discovery.Get("bootstrapToken"), discovery.Get("file")
	c.require(discovery, isSet(token) != isSet(file), "discovery", "have either bootstrapToken or file")
	c.require(token, token.Str("apiServerEndpoint") != "", "bootstrapToken", "have apiServerEndpoint")
	c.require(token, token.Str("token") != "", "bootstrapToken", "have token")
	hashes, skips := token.Get("caCertHashes"), token.Get("unsafeSkipCAVerification")
	isVerified := len(hashes.List()) > 0 || skips.IsTrue() || placeholder.Is(hashes) || placeholder.Is(skips)
	c.require(token, isVerified, "bootstrapToken", "have caCertHashes, or set unsafeSkipCAVerification")
	c.require(file, file.Str("kubeConfigPath") != "", "file", "have kubeConfigPath")

	lists := []*yamltree.Node{c.Node.Get("nodeRegistration", "kubeletExtraArgs"), etcd.Get("local", "extraArgs")}
	for _, p := range programs {
		lists = append(lists, c.Cluster.Get(p.field, "extraArgs"))
	}
	for _, list := range lists {
		for _, argument := range Arguments(list) {
			c.require(argument, argument.Str("name") != "", "an extra argument", "have a name")
		}
	}
}

func (c *checker) subnets() {
	networking := c.Cluster.Get("networking")
	c.subnet(networking.Get("serviceSubnet"), "serviceSubnet", func(subnet netip.Prefix) string {
		const fewestBits, mostBits = 4, 20
		length := subnet.Addr().BitLen()
		return unless(length-subnet.Bits() >= fewestBits && length-subnet.Bits() <= mostBits,
			fmt.Sprintf("have a mask from /%d to /%d", length-mostBits, length-fewestBits))
	})
	c.subnet(networking.Get("podSubnet"), "podSubnet", c.roomForNodes)
}

// subnet checks a list of subnets. size completes "It must" for one of the wrong size.
func (c *checker) subnet(field *yamltree.Node, name string, size func(netip.Prefix) string) {
	if !isKnown(field) {
		return
	}
	var requirement string
	hasFamily := map[int]bool{}
	for written := range strings.SplitSeq(field.Text, ",") {
		subnet, err := schema.ParseSubnet(written)
		if err != nil || hasFamily[subnet.Addr().BitLen()] {
			c.refuse(field, name, "be one subnet such as 10.96.0.0/16, or one of each IP family with only a comma between")
			return
		}
		hasFamily[subnet.Addr().BitLen()] = true
		requirement = cmp.Or(requirement, size(subnet))
	}
	if requirement != "" {
		c.refuse(field, name, requirement)
	}
}

// roomForNodes requires that the controller manager can cut the pods' subnet into one for each node.
func (c *checker) roomForNodes(subnet netip.Prefix) string {
	const fewestBits, mostNodeBits = 4, 16
	flag, byDefault := "node-cidr-mask-size-ipv4", "24"
	if subnet.Addr().Is6() {
		flag, byDefault = "node-cidr-mask-size-ipv6", "64"
	}
	written := cmp.Or(c.lastValue(controllerManager, flag), byDefault)
	allocates := c.lastValue(controllerManager, "allocate-node-cidrs")
	mask, err := strconv.Atoi(written)
	switch {
	case subnet.Addr().BitLen()-subnet.Bits() < fewestBits:
		return "have at least 14 addresses"
	case allocates == "false" || placeholder.In(allocates+written):
		return ""
	case err != nil:
		return "go with a whole number in the controller manager's " + flag
	}
	return unless(subnet.Bits() <= mask && mask-subnet.Bits() <= mostNodeBits,
		fmt.Sprintf("have a mask from /%d to /%d, since each node gets a /%d", max(mask-mostNodeBits, 0), mask, mask))
}
