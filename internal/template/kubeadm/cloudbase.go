package kubeadm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// jinjaVariable matches a variable without a filter, since a filter such as default may make up for its absence.
var jinjaVariable = lazy.Regexp(`\{\{-?\s*([A-Za-z_]\w*(?:\.\w+|\[["'][\w-]+["']\])*)\s*-?\}\}`)

var asDottedName = strings.NewReplacer(`["`, ".", `['`, ".", `"]`, "", `']`, "", "-", "_")

// checkCloudbaseVariables finds the Jinja variables in nodeRegistration that cloud-init has and cloudbase-init, which
// takes its place on Windows, does not. It writes CI_MISSING_JINJA_VAR/NAME for each.
func (p *predictor) checkCloudbaseVariables() {
	if !p.files.IsWindows() {
		return
	}
	p.checkCloudbaseValue(p.registration.Get("name"), true)
	for _, argument := range p.givenArguments() {
		p.checkCloudbaseValue(argument.Get("value"), false)
	}
}

func (p *predictor) checkCloudbaseValue(value *yamltree.Node, isNodeName bool) {
	offered := []string{"instance_id", "local_hostname"}
	for _, match := range jinjaVariable().FindAllStringSubmatch(value.Str(), -1) {
		name := asDottedName.Replace(match[1])
		ofV1, isOfV1 := strings.CutPrefix(name, "v1.")
		ofSource, isOfSource := strings.CutPrefix(name, "ds.meta_data.")
		fault := finding.TemplateInvalid.
			At(value.Origin, "cloudbase-init has no variable %s, so it writes CI_MISSING_JINJA_VAR here.", match[1]).
			Fixf("Use ds.meta_data.local_hostname or ds.meta_data.instance_id, or work the value out in a command.")
		switch {
		case isOfV1 && slices.Contains(offered, ofV1), isOfSource && slices.Contains(append(offered, "hostname"), ofSource):
			continue
		case slices.Contains(offered, name):
			fault.Message = finding.Textf("Before its release 1.1.7, cloudbase-init has no variable %s, so it writes "+
				"CI_MISSING_JINJA_VAR here.", name)
			fault = fault.Fixf("Write ds.meta_data.%s.", name).Possible()
		case isOfSource:
			fault.Message = fault.Message.Then("Only vSphere's metadata can add one.")
			fault = fault.Possible()
		}
		if isNodeName {
			fault.Message = fault.Message.Then("kubeadm refuses such a node name.")
			fault = fault.Stopping()
		}
		p.findings.add(fault)
	}
}
