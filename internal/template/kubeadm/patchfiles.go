package kubeadm

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

func (p *predictor) applyPatches(config *yamltree.Node) *yamltree.Node {
	directory := p.notes.field(p.notes.field(p.section, "patches", yamltree.Mapping), "directory", yamltree.Scalar)
	var files []File
	if directory.Str() != "" {
		files = p.patchFiles(directory)
	}
	isRead := map[string]bool{}
	var limits manifest.Parser
	for _, file := range files {
		isRead[file.Path] = true
		config = p.applyPatchFile(config, file, &limits)
	}
	for _, file := range p.Files {
		name := p.machine.style().Base(file.Path)
		isStray := !isRead[file.Path] && strings.HasPrefix(name, patch.Kubelet)
		if isStray && !p.isFolderUnknown() && !p.isMentioned(file) {
			p.notes.addFor(file.Path, PatchIgnored, file.Origin,
				"kubeadm ignores %s, because %s.patches.directory does not name its folder.",
				file.Path, sectionFor(p.machine.Role))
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
	found := map[string]File{}
	exists := p.addImagePatches(found, folder, directory)
	if p.imageEntries > maxItems {
		clear(found)
		p.notes.addFor(folder, Incomplete, directory.Origin,
			"The image has over %d files in %s, so its patches are left out.", maxItems, folder)
	}
	for _, file := range p.Files {
		if style.IsWithin(file.Path, folder) && !style.Equal(file.Path, folder) {
			exists = true
			found[p.machine.keyOf(file.Path)] = file
		}
	}
	switch {
	case exists:
	case placeholder.In(folder):
		p.notes.add(Incomplete, directory.Origin, "The folder of patches is filled in later, so they are left out.")
	default:
		p.notes.addFor(folder, PatchFolderMissing, directory.Origin,
			"kubeadm stops, because neither the image nor the template's files have the folder of patches %s.", folder)
	}
	// kubeadm walks the folder, so a subfolder sorts by its own name alone.
	walkOrder := strings.NewReplacer("/", "\x00", `\`, "\x00")
	return slices.SortedFunc(maps.Values(found), func(a, b File) int {
		return strings.Compare(walkOrder.Replace(a.Path), walkOrder.Replace(b.Path))
	})
}

// addImagePatches reports whether the image has the folder.
func (p *predictor) addImagePatches(found map[string]File, folder string, directory *yamltree.Node) bool {
	image := p.machine.Image
	if image == nil {
		return false
	}
	info, err := image.Lstat(folder)
	if tree.IsAbsent(err) {
		return false
	}
	isFollowedLink := info.Link != "" && strings.HasSuffix(directory.Text, "/")
	if err == nil && !info.Mode.IsDir() && !isFollowedLink {
		p.notes.addFor(folder, PatchInvalid, directory.Origin,
			"kubeadm stops, because patches.directory must name a folder, and %s is a file or a link.", folder)
		return true
	}
	entries, err := image.ReadDir(folder)
	if err != nil {
		p.notes.addFor(folder, Incomplete, directory.Origin, "%s cannot be read, so its patches are left out.", folder)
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
	note := func(kind NoteKind, origin Origin, format string) *yamltree.Node {
		p.notes.addFor(file.Path, kind, origin, format, file.Path)
		return config
	}
	base := p.machine.style().Base(file.Path)
	name := patch.ParseName(base)
	switch {
	case placeholder.In(base) && (name.Target == "" || !name.HasExtension):
		return note(Incomplete, file.Origin, "The name of the patch %s is filled in later, so it is left out.")
	case !name.HasExtension:
		return note(PatchIgnored, file.Origin, "kubeadm ignores %s, because its name does not end in .yaml or .json.")
	case name.Target == "":
		return note(PatchIgnored, file.Origin, "kubeadm ignores %s, because its name does not begin with a target. "+
			"The target for kubelet is "+patch.Kubelet+".")
	case name.Type == "":
		return note(PatchInvalid, file.Origin,
			"kubeadm stops, because the + in %s is not followed by strategic, merge or json.")
	case file.Unknown && name.IsForKubelet():
		return note(Incomplete, file.Origin, "The content of the patch %s is not known, so it is left out.")
	case file.Unknown:
		return config
	}
	documents, err := limits.Parse(string(file.Content), file.OriginOf)
	if err != nil {
		return note(PatchInvalid, file.Origin, "kubeadm stops, because the patch %s is not valid YAML or JSON.")
	}
	if !name.IsForKubelet() {
		return config
	}
	if name.Type == patch.Merge && patch.HasEmptyDocument(string(file.Content)) {
		return note(PatchInvalid, file.Origin, "kubeadm stops, because the merge patch %s has a document with no "+
			"fields, such as a comment before ---. Remove that document.")
	}
	if len(documents) > maxItems {
		return note(Incomplete, file.Origin, "There are too many patches, so %s is left out.")
	}
	known := patch.File{Type: name.Type}
	for _, doc := range documents {
		if placeholder.Is(doc.Node) || len(doc.Omitted) > 0 {
			note(Incomplete, doc.Origin, "A part of the patch %s is filled in later, so that part is left out.")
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
		return note(Incomplete, failure.Part.Origin, "The patch %s is too large, so it is left out.")
	case dependsOnPlaceholder(failure.Part):
		return note(Incomplete, failure.Part.Origin, "A part of the patch %s is filled in later, so it is left out.")
	}
	return note(PatchInvalid, failure.Part.Origin, "kubeadm stops, because it cannot apply %s: "+failure.Reason+".")
}

// dependsOnPlaceholder reports whether a part of a patch that fails now might succeed once it is filled in.
func dependsOnPlaceholder(part *yamltree.Node) bool {
	isOpenTest := part.Str("op") == "test" && part.Get("value").Holds(placeholder.Is)
	return isOpenTest || placeholder.Is(part) || placeholder.In(part.Str("op")+part.Str("path"))
}
