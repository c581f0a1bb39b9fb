package class

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/gotemplate"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// Patched is a pool's template after the patches. An operation that fails is passed over.
type Patched struct {
	Template *yamltree.Node
	// Findings say what the cluster refuses in the class, its patches and the variables, and what is left out.
	Findings []finding.Finding
	// Undecided means that something depended on a placeholder.
	Undecided bool
}

type patcher struct {
	*Pool
	Patched
	version string
	data    gotemplate.Data
	// isPartial means that a Cluster may give more variables, or more of one, than we see.
	isPartial bool
	// external lists the patches so far that call a Runtime Extension.
	external []*yamltree.Node
}

// Patch applies the class's patches in their order. A version that is not empty takes the place of the Cluster's.
// It is an error only if the class is over a limit.
func (p *Pool) Patch(version string) (Patched, error) {
	w := patcher{Pool: p, version: cmp.Or(version, p.Version().Str())}
	w.Patched = Patched{Template: asStored(p.Template.Node), Findings: slices.Clone(p.class.findings)}
	w.setVariables()
	for _, patch := range p.class.List("spec", "patches") {
		w.applyPatch(patch)
	}
	w.reportExternal()
	p.class.spendOn(w.Patched.Template)
	return w.Patched, p.class.err
}

func (p *patcher) add(findings ...finding.Finding) { p.Findings = appendFew(p.Findings, findings...) }

// fail reports what stops the whole topology. That is only possible if we have not seen all that comes before it.
func (p *patcher) fail(at pos.Origin, reason string) {
	fault := finding.TemplateInvalid.At(at, "The cluster cannot apply this patch, and so makes no machine: %s.", reason).
		Fixf("Correct the patch, the template or the variables.").Observed().Stopping()
	p.add(fault.CertainIf(p.isInTopology() && !p.Undecided && len(p.external) == 0))
}

func (p *patcher) reportExternal() {
	if len(p.external) == 0 {
		return
	}
	var names []string
	for _, patch := range p.external {
		names = append(names, patch.Str("name"))
	}
	p.add(finding.ClassPatches.At(p.external[0].Origin,
		"The prediction leaves out the external patches of the ClusterClass %s: %s.",
		p.class.Str("metadata", "name"), strings.Join(names, ", ")).
		Fixf("Check the rendered objects, from kubectl get kubeadmcontrolplanes,kubeadmconfigtemplates -o yaml."))
}

func (p *patcher) applyPatch(patch *yamltree.Node) {
	external := patch.Get("external")
	if external.Get("generateExtension") != nil || external.Get("generatePatchesExtension") != nil {
		p.external = append(p.external, patch)
	}
	var operations []*yamltree.Node
	for _, definition := range patch.List("definitions") {
		selector := definition.Get("selector")
		p.class.spendOn(selector.Get("matchResources"))
		if p.class.spend(1) && p.isSelected(selector) {
			operations = append(operations, definition.List("jsonPatches")...)
		}
	}
	if len(operations) > 0 && p.class.spend(len(operations)) && p.isEnabled(patch, operations) {
		for _, operation := range operations {
			p.applyOperation(operation)
		}
	}
}

func (p *patcher) isSelected(selector *yamltree.Node) bool {
	if !selectsTemplate(selector, p.reference) {
		return false
	}
	if p.group == controlPlane {
		return selector.IsTrue("matchResources", controlPlane)
	}
	return slices.ContainsFunc(selector.List("matchResources", p.group+"Class", "names"), func(name *yamltree.Node) bool {
		return matchesName(name.Text, p.definition.Str("class"))
	})
}

func (p *patcher) isEnabled(patch *yamltree.Node, operations []*yamltree.Node) bool {
	written := p.Patched.Template.Str("apiVersion")
	if wanted := cmp.Or(p.reference.Str("apiVersion"), written); wanted != written && !placeholder.In(wanted+written) {
		p.add(finding.ClassPatches.At(p.reference.At("apiVersion"), "The prediction leaves out the patches, because "+
			"the cluster first converts the template to this apiVersion.").Fixf("Write both in the same apiVersion."))
		return false
	}
	condition := patch.Get("enabledIf")
	if condition.Str() == "" {
		return true
	}
	// A condition on a variable that nobody has set is false.
	output := p.render(condition, false)
	if placeholder.IsWhole(output.Str()) {
		p.Undecided = true
		if slices.ContainsFunc(operations, bearsOnJoin) {
			p.add(finding.JoinIncomplete.At(condition.Origin, "The prediction leaves out the patch %s, because its "+
				"condition depends on a value that is filled in later.", patch.Str("name")).
				Fixf("To have it checked too, give the Cluster with that value written out."))
		}
	}
	return output.IsTrue()
}

// besideJoin matches the paths of a template that have no bearing on a machine's join.
var besideJoin = lazy.Regexp(`^/spec/template/spec/(kubeadmConfigSpec/)?(users|ntp|verbosity)(/|$)`)

func bearsOnJoin(operation *yamltree.Node) bool {
	return !besideJoin().MatchString(operation.Str("path"))
}

// render returns a placeholder for an output that cannot be known, and nil for a template that fails.
func (p *patcher) render(source *yamltree.Node, isPartial bool) *yamltree.Node {
	if p.class.err != nil {
		return nil
	}
	output, err := p.class.renderer.Render(source, &p.data, isPartial)
	switch failure, isFailure := errors.AsType[*gotemplate.Failure](err); {
	case errors.Is(err, gotemplate.ErrUndecided):
		p.Undecided = true
		return yamltree.NewString(p.class.renderer.NewPlaceholder(), source.Origin)
	case !isFailure:
		p.class.err = err
	case p.class.renderer.Check(source) == nil:
		// A template that cannot even be parsed is among the faults of the class.
		p.fail(failure.At, failure.Reason)
	}
	return output
}

func (p *patcher) applyOperation(operation *yamltree.Node) {
	name, path := operation.Str("op"), yamltree.ParsePointer(operation.Str("path"))
	var value *yamltree.Node
	if name != "remove" {
		if value = p.valueOf(operation); value == nil {
			return
		}
	}
	template := p.Patched.Template
	if !p.class.spendOnEdit(template, path) {
		return
	}
	if changed := template.Edit(name, path, value); changed != nil && (name != "replace" || template.Find(path) != nil) {
		p.Patched.Template = changed
		return
	}
	for _, step := range path {
		if placeholder.In(step) || placeholder.Is(template) {
			return
		}
		template = template.Find(yamltree.Pointer{step})
	}
	p.fail(operation.At("path"), "the template does not have the path of this operation")
}

// valueOf returns nil if the operation has no value, which is then reported.
func (p *patcher) valueOf(operation *yamltree.Node) *yamltree.Node {
	if source := operation.Get("valueFrom", "template"); source != nil {
		return p.render(source, p.isPartial)
	}
	reference := operation.Get("valueFrom", "variable")
	if reference == nil {
		return operation.Get("value")
	}
	path := variablePath(reference.Text)
	value := p.data.Variables.Find(path)
	switch {
	case value != nil && path[0] == "builtin" && value.Is(yamltree.Scalar):
		blamed := *value
		blamed.Origin = reference.Origin
		return &blamed
	case value != nil:
		return value
	case p.isPartial || placeholder.Is(reference):
		// A Cluster may yet give this variable.
		return yamltree.NewString("${"+reference.Text+"}", reference.Origin)
	case p.class.defines(path[0]):
		p.fail(reference.Origin, "the variable "+reference.Text+" has no value")
	}
	return nil
}

// alwaysStored lists the mappings that v1beta1's Go types write out even if they are empty, each after its parent.
var alwaysStored = strings.Fields(`clusterConfiguration.apiServer clusterConfiguration.controllerManager
	clusterConfiguration.scheduler clusterConfiguration.etcd clusterConfiguration.dns clusterConfiguration.networking
	initConfiguration.nodeRegistration initConfiguration.localAPIEndpoint joinConfiguration.nodeRegistration
	joinConfiguration.discovery`)

// asStored returns a template as the cluster hands it to the patches, which may rely on these mappings.
func asStored(template *yamltree.Node) *yamltree.Node {
	if !strings.HasSuffix(template.Str("apiVersion"), "/v1beta1") {
		return template
	}
	for _, name := range alwaysStored {
		path := slices.Concat(schema.ConfigPaths[template.Str("kind")], variablePath(name))
		parent := template.Get(path[:len(path)-1]...)
		if parent.Is(yamltree.Mapping) && template.Get(path...).Is(yamltree.Null) {
			template = template.With(yamltree.NewMapping(parent.Origin), path...)
		}
	}
	return template
}
