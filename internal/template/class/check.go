package class

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/gotemplate"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

func (c *clusterClass) refuse(at pos.Origin, format string, args ...any) {
	c.findings = appendFew(c.findings, schema.Refusal(at, format, args...).Fixf("Correct the patch."))
}

// checkPatches applies the webhook's rules to the patches of Kubeadm templates, whether or not they are enabled.
func (c *clusterClass) checkPatches() {
	hasOpenClass := c.Get("spec", "workers").Holds(func(n *yamltree.Node) bool { return placeholder.Is(n.Get("class")) })
	for _, patch := range c.List("spec", "patches") {
		for _, definition := range patch.List("definitions") {
			if !strings.HasPrefix(definition.Str("selector", "kind"), "Kubeadm") {
				continue
			}
			if selector := definition.Get("selector"); !hasOpenClass && !selector.Holds(placeholder.Is) {
				c.checkSelector(selector)
			}
			c.checkTemplate(patch.Get("enabledIf"))
			for _, operation := range definition.List("jsonPatches") {
				c.checkOperation(operation)
				c.checkTemplate(operation.Get("valueFrom", "template"))
			}
		}
	}
}

func (c *clusterClass) checkTemplate(source *yamltree.Node) {
	if source.Str() == "" {
		return
	}
	err := c.renderer.Check(source)
	if failure, isFailure := errors.AsType[*gotemplate.Failure](err); isFailure {
		c.refuse(failure.At, "%s.", failure.Reason)
	} else if errors.Is(err, gotemplate.ErrLimit) {
		c.err = cmp.Or(c.err, err)
	}
}

func (c *clusterClass) checkSelector(selector *yamltree.Node) {
	selects := func(definition *yamltree.Node) bool {
		return selectsTemplate(selector, templateRef(definition, "bootstrap"))
	}
	resources := selector.Get("matchResources")
	isEnabled := resources.IsTrue(controlPlane)
	if isEnabled && !selects(c.Get("spec", controlPlane)) {
		c.refuse(resources.At(controlPlane),
			"the control plane's template does not have this selector's apiVersion and kind.")
	}
	for _, group := range workerGroups {
		for _, name := range resources.List(group+"Class", "names") {
			isEnabled = true
			fits := func(d *yamltree.Node) bool { return selects(d) && matchesName(name.Text, d.Str("class")) }
			definitions := workers(c.Get("spec"), group)
			if c.spend(len(definitions)) && !slices.ContainsFunc(definitions, fits) {
				c.refuse(name.Origin, "no class named %s has a template with this selector's apiVersion and kind.", name.Text)
			}
		}
	}
	if !isEnabled {
		c.refuse(selector.Origin, "matchResources selects neither the control plane nor a class of workers.")
	}
}

func selectsTemplate(selector, reference *yamltree.Node) bool {
	wanted := selector.Str("apiVersion")
	written := reference.Str("apiVersion")
	isSameVersion := wanted == written || written == "" || placeholder.In(wanted+written)
	return isSameVersion && selector.Str("kind") == reference.Str("kind")
}

// matchesName takes a name, or one with a * at its start or at its end.
func matchesName(pattern, name string) bool {
	if suffix, found := strings.CutPrefix(pattern, "*"); found {
		return strings.HasSuffix(name, suffix)
	}
	if prefix, found := strings.CutSuffix(pattern, "*"); found {
		return strings.HasPrefix(name, prefix)
	}
	return pattern == name
}

func (c *clusterClass) checkOperation(operation *yamltree.Node) {
	name := operation.Str("op")
	path := operation.Str("path")
	if !operation.Is(yamltree.Mapping) || placeholder.In(name+path) {
		return
	}
	isBadIndex := func(step string) bool {
		index, err := strconv.Atoi(step)
		return err == nil && (name != "add" || index != 0)
	}
	ways := 0
	variable := operation.Get("valueFrom", "variable")
	source := operation.Str("valueFrom", "template")
	for _, isGiven := range []bool{!operation.Get("value").Is(yamltree.Null), variable.Str() != "", source != ""} {
		if isGiven {
			ways++
		}
	}
	switch {
	case name != "add" && name != "replace" && name != "remove":
		c.refuse(operation.Origin, "op must be add, replace or remove.")
	case !strings.HasPrefix(path, "/spec"):
		c.refuse(operation.Origin, "path must begin with /spec.")
	case slices.ContainsFunc(yamltree.ParsePointer(path), isBadIndex):
		c.refuse(operation.At("path"), "only add can name an item of a list, and only by 0 or -.")
	case name == "remove":
	case ways != 1:
		c.refuse(operation.Origin, "%s needs exactly one of value, valueFrom.variable and valueFrom.template.", name)
	case variable.Str() != "" && !placeholder.Is(variable) && !c.defines(variablePath(variable.Text)[0]):
		c.refuse(variable.Origin, "the ClusterClass has no variable %s.", variablePath(variable.Text)[0])
	}
}
