package kubeadm

import (
	"maps"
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
		p.patches = p.patchFiles(directory)
	}
	isRead := map[string]bool{}
	var limits manifest.Parser
	for _, file := range p.patches {
		isRead[file.Path] = true
		config = p.applyPatchFile(config, file, &limits)
	}
	for _, file := range p.Files {
		name := p.machine.style().Base(file.Path)
		isStray := !isRead[file.Path] && strings.HasPrefix(name, patch.Kubelet)
		if isStray && !p.isFolderUnknown() && !p.isMentioned(file) {
			p.findings.add(patchIgnored(file, sectionFor(p.machine.Role)+".patches.directory does not name its folder"))
		}
	}
	return config
}

func (p *predictor) isFolderUnknown() bool {
	return placeholder.Is(p.object.spec.Get(sectionFor(p.machine.Role))) ||
		p.section.Get("patches").Holds(placeholder.Is)
}

// patchFiles returns the files below the folder, from the template and from the image, in kubeadm's order.
func (p *predictor) patchFiles(directory *yamltree.Node) []File {
	style := p.machine.style()
	folder := style.Path(p.hidden.Hide(directory.Text))
	p.PatchFolder = folder
	found := map[string]File{}
	exists := p.addImagePatches(found, folder, directory)
	if p.imageEntries > maxItems {
		clear(found)
		p.findings.add(incomplete(directory.Origin, "The image has over %d files in %s, so its patches are left out.",
			maxItems, folder).About(finding.File(folder)))
	}
	for _, file := range p.Files {
		if style.IsWithin(file.Path, folder) && !style.Equal(file.Path, folder) {
			exists = true
			file.Unknown = file.Unknown || !p.Boot.IsSettled(file.Path)
			found[p.machine.keyOf(file.Path)] = file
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
	// kubeadm walks the folder, so a subfolder sorts by its own name alone.
	walkOrder := strings.NewReplacer("/", "\x00", `\`, "\x00")
	return slices.SortedFunc(maps.Values(found), func(a, b File) int {
		return strings.Compare(walkOrder.Replace(a.Path), walkOrder.Replace(b.Path))
	})
}

// addImagePatches reports whether the image has the folder.
func (p *predictor) addImagePatches(found map[string]File, folder string, directory *yamltree.Node) bool {
	image := p.machine.Overlay.Files
	info, err := image.Lstat(folder)
	if tree.IsAbsent(err) {
		return false
	}
	isFollowedLink := info.Link != "" && strings.HasSuffix(directory.Text, "/")
	if err == nil && !info.Mode.IsDir() && !isFollowedLink {
		p.findings.add(patchInvalid(folder, directory.Origin,
			"patches.directory must name a folder, and %s is a file or a link"))
		return true
	}
	entries, err := image.ReadDir(folder)
	if err != nil {
		p.findings.add(patchLeftOut(folder, directory.Origin, "%s cannot be read, so its patches are left out."))
	}
	for _, entry := range entries {
		p.imageEntries++
		if p.imageEntries > maxItems {
			break
		}
		path := p.machine.style().Path(folder, entry.Name)
		if info, err := image.Lstat(path); err == nil && info.Mode.IsDir() {
			p.addImagePatches(found, path, directory)
			continue
		}
		file := File{Path: path, Origin: Origin{File: path}}
		file.spans = []span{{origin: Origin{File: path, Line: 1}, lineByLine: true}}
		if patch.ParseName(entry.Name).Target != "" {
			file.Content, err = image.ReadFile(path)
			file.Unknown = err != nil
		}
		found[p.machine.keyOf(path)] = file
	}
	return true
}

// applyPatchFile returns the configuration unchanged if the file is not a valid patch for kubelet.
func (p *predictor) applyPatchFile(config *yamltree.Node, file File, limits *manifest.Parser) *yamltree.Node {
	skip := func(reason finding.Finding) *yamltree.Node {
		p.findings.add(reason)
		return config
	}
	base := p.machine.style().Base(file.Path)
	name := patch.ParseName(base)
	switch {
	case placeholder.In(base) && (name.Target == "" || !name.HasExtension):
		return skip(patchLeftOut(file.Path, file.Origin,
			"The name of the patch %s is filled in later, so it is left out."))
	case strings.HasPrefix(base, "."):
		// A file such as .keep is there only to make the folder.
		return config
	case !name.HasExtension:
		return skip(patchIgnored(file, "its name does not end in .yaml or .json"))
	case name.Target == "":
		return skip(patchIgnored(file, "its name does not begin with a target. The target for kubelet is "+patch.Kubelet))
	case name.Type == "":
		return skip(patchInvalid(file.Path, file.Origin, "the + in %s is not followed by strategic, merge or json"))
	case file.Unknown && name.IsForKubelet():
		return skip(patchLeftOut(file.Path, file.Origin,
			"The content of the patch %s is not known, so it is left out."))
	case file.Unknown:
		return config
	}
	documents, err := limits.Parse(string(file.Content), file.OriginOf)
	if err != nil {
		return skip(patchInvalid(file.Path, file.Origin, "the patch %s is not valid YAML or JSON"))
	}
	if !name.IsForKubelet() {
		return config
	}
	if name.Type == patch.Merge && patch.HasEmptyDocument(string(file.Content)) {
		return skip(patchInvalid(file.Path, file.Origin,
			"the merge patch %s has a document with no fields, such as a comment before ---. Remove that document"))
	}
	if len(documents) > maxItems {
		return skip(patchLeftOut(file.Path, file.Origin, "There are too many patches, so %s is left out."))
	}
	known := patch.File{Type: name.Type}
	for _, doc := range documents {
		if placeholder.Is(doc.Node) || len(doc.Omitted) > 0 {
			skip(patchLeftOut(file.Path, doc.Origin,
				"A part of the patch %s is filled in later, so that part is left out."))
		}
		if !placeholder.Is(doc.Node) {
			known.Documents = append(known.Documents, doc.Node)
		}
	}
	patched, failure := known.Apply(config)
	switch {
	case failure == nil:
		return patched
	case failure.TooLarge:
		return skip(patchLeftOut(file.Path, failure.Part.Origin, "The patch %s is too large, so it is left out."))
	case dependsOnPlaceholder(failure.Part):
		return skip(patchLeftOut(file.Path, failure.Part.Origin,
			"A part of the patch %s is filled in later, so it is left out."))
	}
	return skip(patchInvalid(file.Path, failure.Part.Origin, "it cannot apply %s: "+failure.Reason))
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

// dependsOnPlaceholder reports whether a part of a patch that fails now might succeed once it is filled in.
func dependsOnPlaceholder(part *yamltree.Node) bool {
	isOpenTest := part.Str("op") == "test" && part.Get("value").Holds(placeholder.Is)
	return isOpenTest || placeholder.Is(part) || placeholder.In(part.Str("op")+part.Str("path"))
}
