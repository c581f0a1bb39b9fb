package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// The codes for what kubeadm, or the cluster before it, makes of a template.
const (
	TaintsDiscarded  report.Code = "taints-discarded"
	PatchIgnored     report.Code = "patch-ignored"
	PatchInvalid     report.Code = "patch-invalid"
	TemplateInvalid  report.Code = "template-invalid"
	FieldIgnored     report.Code = "field-ignored"
	KubeProxyIgnored report.Code = "kube-proxy-ignored"
	JoinIncomplete   report.Code = "join-incomplete"
	ClassPatches     report.Code = "class-patches"
	PoolLeftOut      report.Code = "pool-left-out"
)

const fillItIn = "To have it checked too, give the template with that value written out."

var noteFindings = map[kubeadm.NoteKind]struct {
	code report.Code
	fix  string
}{
	kubeadm.TaintsDiscarded:          {TaintsDiscarded, "Remove the extra argument once its taints are moved."},
	kubeadm.ClusterAPITaintDiscarded: {TaintsDiscarded, "Remove the extra argument once its taints are moved."},
	kubeadm.TaintsInDoubt:            {TaintsDiscarded, "Remove the extra argument once its taints are moved."},
	kubeadm.FieldIgnored:             {FieldIgnored, "Correct its name or its place, or remove it."},
	kubeadm.PatchIgnored:             {PatchIgnored, "Rename or move it, or set patches.directory."},
	kubeadm.PatchInvalid:             {PatchInvalid, "Correct the patch, or remove it."},
	kubeadm.PatchFolderMissing:       {PatchInvalid, "Put a patch in that folder, or remove patches.directory."},
	kubeadm.APIVersionRefused:        {TemplateInvalid, "Change it, or use an image with a newer kubeadm."},
	kubeadm.FieldInvalid:             {TemplateInvalid, "Correct the template."},
	kubeadm.NameInvalid:              {TemplateInvalid, "Correct the name, or leave it out to use the host's."},
	kubeadm.KubeProxyIgnored:         {KubeProxyIgnored, "Follow the manual's recipe for kube-proxy, or remove it."},
	kubeadm.Incomplete:               {JoinIncomplete, fillItIn},
}

// joinNotes reports what shows on kubeadm's side of a join, before kubelet is started.
func joinNotes(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, note := range s.Join.Notes {
		kind := noteFindings[note.Kind]
		finding := kind.code.Warnf(note.Origin, "%s", note.Message).Fixf("%s", kind.fix).
			ErrorIf(note.StopsJoin() || note.Kind == kubeadm.TaintsDiscarded)
		finding.StopsKubelet = note.StopsJoin()
		findings = append(findings, finding)
	}
	for _, file := range s.Join.Unwritable {
		findings = append(findings, JoinIncomplete.Warnf(file.Origin,
			"%s cannot be written, because the image has a folder, a device or a loop of links there.", file.Path).
			Fixf("Correct the path."))
	}
	for _, file := range s.Join.Files {
		if file.Unknown && (definesService(s, file.Path) || configures(s, file.Path)) {
			findings = append(findings, JoinIncomplete.Warnf(file.Origin,
				"kubelet's start depends on %s, whose content is not known.", file.Path).Fixf(fillItIn))
		}
	}
	if patches := s.Join.Object.ClassPatches; len(patches) > 0 {
		var names []string
		for _, patch := range patches {
			names = append(names, patch.Name)
		}
		findings = append(findings, ClassPatches.Warnf(patches[0].Origin,
			"The cluster applies patches of the ClusterClass %s that could change this prediction: %s.",
			patches[0].Class, report.Some(names)).
			Fixf("Check the rendered objects, from kubectl get kubeadmcontrolplanes,kubeadmconfigtemplates -o yaml."))
	}
	return findings
}

// LeftOut notes the objects that are for another operating system than the image's.
func LeftOut(objects []kubeadm.Object) []report.Finding {
	var findings []report.Finding
	for _, object := range objects {
		finding := PoolLeftOut.Warnf(object.Origin,
			"%s is for %s machines, so it is left out.", object.Name, object.OS).
			Fixf("Check it against their image. To silence this, pick the other pools with kubeadm_config_names.")
		finding.InTemplate = true
		findings = append(findings, finding)
	}
	return findings
}
