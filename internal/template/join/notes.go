package join

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

const fillItIn = "To have it checked too, give the template with that value written out."

var noteFindings = map[kubeadm.NoteKind]struct {
	rule *finding.Rule
	fix  string
}{
	kubeadm.TaintsDiscarded:          {finding.TaintsDiscarded, "Remove the extra argument once its taints are moved."},
	kubeadm.ClusterAPITaintDiscarded: {finding.TaintsDiscarded, "Remove the extra argument once its taints are moved."},
	kubeadm.TaintsInDoubt:            {finding.TaintsDiscarded, "Remove the extra argument once its taints are moved."},
	kubeadm.FieldIgnored:             {finding.FieldIgnored, "Correct its name or its place, or remove it."},
	kubeadm.PatchIgnored:             {finding.PatchIgnored, "Rename or move it, or set patches.directory."},
	kubeadm.PatchInvalid:             {finding.PatchInvalid, "Correct the patch, or remove it."},
	kubeadm.PatchFolderMissing:       {finding.PatchInvalid, "Put a patch in that folder, or remove patches.directory."},
	kubeadm.APIVersionRefused:        {finding.TemplateInvalid, "Change it, or use an image with a newer kubeadm."},
	kubeadm.FieldInvalid:             {finding.TemplateInvalid, "Correct the template."},
	kubeadm.NameInvalid:              {finding.TemplateInvalid, "Correct the name, or leave it out to use the host's."},
	kubeadm.KubeProxyIgnored:         {finding.KubeProxyIgnored, "Follow the manual's recipe for kube-proxy, or remove it."},
	kubeadm.Incomplete:               {finding.JoinIncomplete, fillItIn},
}

// notes reports what shows on kubeadm's side of a join, before kubelet is started.
func notes(m *machine) []finding.Finding {
	var findings []finding.Finding
	for _, note := range m.Notes {
		kind := noteFindings[note.Kind]
		fault := kind.rule.At(note.Origin, "%s", note.Message).Fixf("%s", kind.fix).
			CertainIf(note.StopsJoin() || note.Kind == kubeadm.TaintsDiscarded)
		fault.StopsKubelet = note.StopsJoin()
		switch note.Kind {
		case kubeadm.PatchFolderMissing:
			fault = fault.Lacking(finding.File(note.Path))
		case kubeadm.PatchInvalid:
			fault = fault.About(finding.File(note.Path))
		case kubeadm.NameInvalid:
			fault = fault.About(finding.Flag("hostname-override"))
		case kubeadm.TaintsDiscarded:
			fault = fault.About(finding.Flag("register-with-taints"))
		}
		findings = append(findings, fault)
	}
	for _, file := range m.unwritable {
		findings = append(findings, finding.JoinIncomplete.At(file.Origin,
			"%s cannot be written, because the image has a folder, a device or a loop of links there.", file.Path).
			Fixf("Correct the path."))
	}
	for _, file := range m.Files {
		if file.Unknown && (m.definesService(m.start, file.Path) || m.configures(file.Path)) {
			findings = append(findings, finding.JoinIncomplete.At(file.Origin,
				"kubelet's start depends on %s, whose content is not known.", file.Path).Fixf(fillItIn))
		}
	}
	if patches := m.object.ClassPatches; len(patches) > 0 {
		var names []string
		for _, patch := range patches {
			names = append(names, patch.Name)
		}
		findings = append(findings, finding.ClassPatches.At(patches[0].Origin,
			"The cluster applies patches of the ClusterClass %s that could change this prediction: %s.",
			patches[0].Class, text.Some(names)).
			Fixf("Check the rendered objects, from kubectl get kubeadmcontrolplanes,kubeadmconfigtemplates -o yaml."))
	}
	return findings
}
