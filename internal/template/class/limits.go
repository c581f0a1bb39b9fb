package class

import (
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// These limits are far above real use.
const (
	// maxItems applies to a class's pool classes, patches and variables.
	maxItems = 200
	maxPools = 5000
	// maxSteps bounds the work for all pools together. Each selector, operation and value counts.
	maxSteps = 5_000_000
	// maxFindings is how many faults are kept of a class, and of a pool. The first one stops the cluster already.
	maxFindings = 50
)

// spend counts work, and reports whether it may go on.
func (c *clusterClass) spend(steps int) bool {
	if c.steps += steps; c.steps > maxSteps {
		c.stop("this ClusterClass does too much: the limit is %d steps for all pools", maxSteps)
	}
	return c.err == nil
}

// stop ends all work at a limit.
func (c *clusterClass) stop(format string, limit int) {
	if c.err == nil {
		c.err = fmt.Errorf("%s: "+format, c.Origin, limit)
	}
}

// spendOn pays for a value by its size, which it returns. A patch can make a huge value from many uses of a small one.
func (c *clusterClass) spendOn(value *yamltree.Node) int {
	const bytesInStep = 256
	before := c.steps
	value.Holds(func(node *yamltree.Node) bool { return !c.spend(1 + len(node.Text)/bytesInStep) })
	return c.steps - before
}

// spendOnEdit pays for the lists and mappings that an edit copies.
func (c *clusterClass) spendOnEdit(template *yamltree.Node, path yamltree.Pointer) bool {
	for _, step := range path {
		if template == nil {
			break
		}
		c.spend(1 + len(template.Items) + len(template.Fields))
		template = template.Find(yamltree.Pointer{step})
	}
	return c.spend(1)
}

func appendFew(findings []finding.Finding, more ...finding.Finding) []finding.Finding {
	return append(findings, more[:min(len(more), maxFindings-len(findings))]...)
}
