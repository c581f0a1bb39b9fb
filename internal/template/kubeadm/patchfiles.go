package kubeadm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

func (p *predictor) applyPatches(config *yamltree.Node) *yamltree.Node {
	directory := p.findings.field(p.findings.field(p.section, "patches", yamltree.Mapping), "directory", yamltree.Scalar)
	if directory.Str() != "" {
		p.findPatches(directory)
	}
	var limits manifest.Parser
	for _, file := range p.patches {
		if patched, failure := p.readPatch(file, &limits).Apply(config); failure == nil {
			config = patched
		} else {
			p.findings.add(patchFailure(file.Path, failure))
		}
	}
	for _, file := range p.Files {
		isStray := strings.HasPrefix(p.files.Base(file.Path), patch.Kubelet) && !p.isInPatchFolder(file)
		if isStray && !p.isFolderUnknown() && !p.isMentioned(file) {
			p.findings.add(patchIgnored(file, sectionFor(p.machine.Role)+".patches.directory does not name its folder"))
		}
	}
	return config
}

func (p *predictor) isInPatchFolder(file File) bool {
	return p.PatchFolder != "" && p.files.IsWithin(file.Path, p.PatchFolder) && !p.files.Equal(file.Path, p.PatchFolder)
}

func (p *predictor) isFolderUnknown() bool {
	return placeholder.Is(p.object.spec.Get(sectionFor(p.machine.Role))) ||
		p.section.Get("patches").Holds(placeholder.Is)
}

// findPatches lists the files below the folder, from the template and from the image, in kubeadm's order.
func (p *predictor) findPatches(directory *yamltree.Node) {
	folder := p.files.Path(p.Hide(directory.Text))
	p.PatchFolder = folder
	exists := p.addImagePatches(folder, directory)
	if p.imageEntries > maxItems {
		p.patches = nil
		p.findings.add(incomplete(directory.Origin, "The image has over %d files in %s, so its patches are left out.",
			maxItems, folder).About(finding.File(folder)))
	}
	for _, file := range p.Files {
		if p.isInPatchFolder(file) {
			exists = true
			file.Unknown = file.Unknown || !p.Boot.IsSettled(file.Path)
			p.patches = slices.DeleteFunc(p.patches, func(other File) bool { return p.files.Equal(other.Path, file.Path) })
			p.patches = append(p.patches, file)
		}
	}
	switch {
	case exists:
	case placeholder.In(folder):
		p.findings.add(incomplete(directory.Origin, "The folder of patches is filled in later, so they are left out."))
	default:
		p.findings.add(finding.PatchInvalid.At(directory.Origin,
			"kubeadm stops, because neither the image nor the template's files have the folder of patches %s.", folder).
			Lacking(finding.File(folder)).Fixf("Put a patch in that folder, or remove patches.directory.").Stopping())
	}
	slices.SortFunc(p.patches, func(a, b File) int {
		return strings.Compare(walkOrder.Replace(a.Path), walkOrder.Replace(b.Path))
	})
}

// walkOrder has a subfolder sort by its own name alone, as it does when kubeadm walks the folder.
var walkOrder = strings.NewReplacer("/", "\x00", `\`, "\x00")

// addImagePatches reports whether the image has the folder.
func (p *predictor) addImagePatches(folder string, directory *yamltree.Node) bool {
	info, err := p.files.Lstat(folder)
	if tree.IsAbsent(err) {
		return false
	}
	isFollowedLink := info.Link != "" && strings.HasSuffix(directory.Text, "/")
	if err == nil && !info.Mode.IsDir() && !isFollowedLink {
		p.findings.add(patchInvalid(folder, directory.Origin,
			"patches.directory must name a folder, and %s is a file or a link"))
		return true
	}
	entries, err := p.files.ReadDir(folder)
	if err != nil {
		p.findings.add(patchLeftOut(folder, directory.Origin, "%s cannot be read, so its patches are left out."))
	}
	for _, entry := range entries {
		p.imageEntries++
		if p.imageEntries > maxItems {
			break
		}
		path := p.files.Path(folder, entry.Name)
		if info, err := p.files.Lstat(path); err == nil && info.Mode.IsDir() {
			p.addImagePatches(path, directory)
			continue
		}
		file := imageFile(path, "")
		if patch.ParseName(entry.Name).Target != "" {
			file.Content, err = p.files.ReadFile(path)
			file.Unknown = err != nil
		}
		p.patches = append(p.patches, file)
	}
	return true
}

// readPatch returns a patch without documents, unless the file is a valid one for kubelet.
func (p *predictor) readPatch(file File, limits *manifest.Parser) patch.File {
	base := p.files.Base(file.Path)
	name := patch.ParseName(base)
	documents, err := limits.Parse(string(file.Content), file.OriginOf)
	known := patch.File{Type: name.Type}
	leftOut := func(at Origin, format string) { p.findings.add(patchLeftOut(file.Path, at, format)) }
	stops := func(format string) { p.findings.add(patchInvalid(file.Path, file.Origin, format)) }
	switch {
	case placeholder.In(base) && (name.Target == "" || !name.HasExtension):
		leftOut(file.Origin, "The name of the patch %s is filled in later, so it is left out.")
	case strings.HasPrefix(base, "."):
		// A file such as .keep is there only to make the folder.
	case !name.HasExtension:
		p.findings.add(patchIgnored(file, "its name does not end in .yaml or .json"))
	case name.Target == "":
		p.findings.add(patchIgnored(file,
			"its name does not begin with a target. The target for kubelet is "+patch.Kubelet))
	case name.Type == "":
		stops("the + in %s is not followed by strategic, merge or json")
	case err != nil && !file.Unknown:
		stops("the patch %s is not valid YAML or JSON")
	case !name.IsForKubelet():
	case file.Unknown:
		leftOut(file.Origin, "The content of the patch %s is not known, so it is left out.")
	case name.Type == patch.Merge && patch.HasEmptyDocument(string(file.Content)):
		stops("the merge patch %s has a document with no fields, such as a comment before ---. Remove that document")
	case len(documents) > maxItems:
		leftOut(file.Origin, "There are too many patches, so %s is left out.")
	default:
		for _, doc := range documents {
			if placeholder.Is(doc.Node) || len(doc.Omitted) > 0 {
				leftOut(doc.Origin, "A part of the patch %s is filled in later, so that part is left out.")
			}
			if !placeholder.Is(doc.Node) {
				known.Documents = append(known.Documents, doc.Node)
			}
		}
	}
	return known
}

func patchFailure(path string, failure *patch.Failure) finding.Finding {
	part := failure.Part
	isOpenTest := part.Str("op") == "test" && part.Get("value").Holds(placeholder.Is)
	switch {
	case failure.TooLarge:
		return patchLeftOut(path, part.Origin, "The patch %s is too large, so it is left out.")
	case isOpenTest || placeholder.Is(part) || placeholder.In(part.Str("op")+part.Str("path")):
		return patchLeftOut(path, part.Origin, "A part of the patch %s is filled in later, so it is left out.")
	}
	return patchInvalid(path, part.Origin, "it cannot apply %s: "+failure.Reason)
}

func patchIgnored(file File, reason string) finding.Finding {
	return finding.PatchIgnored.At(file.Origin, "kubeadm ignores %s, because %s.", file.Path, reason).
		Fixf("Rename or move it, or set patches.directory.")
}

// patchInvalid and patchLeftOut take a format that has a place for the path.
func patchInvalid(path string, at Origin, format string) finding.Finding {
	return finding.PatchInvalid.At(at, "kubeadm stops, because "+format+".", path).
		About(finding.File(path)).Fixf("Correct the patch, or remove it.").Stopping()
}

func patchLeftOut(path string, at Origin, format string) finding.Finding {
	return incomplete(at, format, path).About(finding.File(path))
}
