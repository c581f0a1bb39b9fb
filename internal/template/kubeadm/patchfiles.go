package kubeadm

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

const kubeletTarget = "kubeletconfiguration"

// patchName splits a file's name into the target, the plus sign and the type of patch.
var patchName = lazy.Regexp(`^(etcd|kube-apiserver|kube-controller-manager|kube-scheduler|corednsdeployment|` +
	kubeletTarget + `)[^.+]*(\+)?(json|merge|strategic)?`)

func (p *predictor) applyPatches(config *value) *value {
	directory := p.notes.field(p.notes.field(p.section, "patches", mapping), "directory", scalar)
	var files []File
	if directory.str() != "" {
		files = p.patchFiles(directory)
	}
	isRead := map[string]bool{}
	var limits parser
	for _, file := range files {
		isRead[file.Path] = true
		config = p.applyPatchFile(config, file, &limits)
	}
	for _, file := range p.Files {
		name := p.machine.style().Base(file.Path)
		isStray := !isRead[file.Path] && strings.HasPrefix(name, kubeletTarget)
		if isStray && !p.isFolderUnknown() && !p.isMentioned(file) {
			p.notes.addFor(file.Path, PatchIgnored, file.Origin,
				"kubeadm ignores %s, because %s.patches.directory does not name its folder.",
				file.Path, sectionFor(p.machine.Role))
		}
	}
	return config
}

func (p *predictor) isFolderUnknown() bool {
	return p.object.spec.get(sectionFor(p.machine.Role)).isUnknown() ||
		p.section.get("patches").holds((*value).isUnknown)
}

// patchFiles returns the files below the folder, from the template and from the image, in kubeadm's order.
func (p *predictor) patchFiles(directory *value) []File {
	style := p.machine.style()
	folder := style.Path(p.hidden.hide(directory.text))
	found := map[string]File{}
	exists := p.addImagePatches(found, folder, directory)
	if p.imageEntries > maxItems {
		clear(found)
		p.notes.addFor(folder, Incomplete, directory.origin,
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
	case HasUnknown(folder):
		p.notes.add(Incomplete, directory.origin, "The folder of patches is filled in later, so they are left out.")
	default:
		p.notes.addFor(folder, PatchFolderMissing, directory.origin,
			"kubeadm stops, because neither the image nor the template's files have the folder of patches %s.", folder)
	}
	// kubeadm walks the folder, so a subfolder sorts by its own name alone.
	walkOrder := strings.NewReplacer("/", "\x00", `\`, "\x00")
	return slices.SortedFunc(maps.Values(found), func(a, b File) int {
		return strings.Compare(walkOrder.Replace(a.Path), walkOrder.Replace(b.Path))
	})
}

// addImagePatches reports whether the image has the folder.
func (p *predictor) addImagePatches(found map[string]File, folder string, directory *value) bool {
	image := p.machine.Image
	if image == nil {
		return false
	}
	info, err := image.Lstat(folder)
	if tree.IsAbsent(err) {
		return false
	}
	isFollowedLink := info.Link != "" && strings.HasSuffix(directory.text, "/")
	if err == nil && !info.Mode.IsDir() && !isFollowedLink {
		p.notes.addFor(folder, PatchInvalid, directory.origin,
			"kubeadm stops, because patches.directory must name a folder, and %s is a file or a link.", folder)
		return true
	}
	entries, err := image.ReadDir(folder)
	if err != nil {
		p.notes.addFor(folder, Incomplete, directory.origin, "%s cannot be read, so its patches are left out.", folder)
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
		if patchName().MatchString(entry.Name) {
			file.Content, err = image.ReadFile(path)
			file.Unknown = err != nil
		}
		found[p.machine.keyOf(path)] = file
	}
	return true
}

// applyPatchFile returns the configuration unchanged if the file is not a valid patch for kubelet.
func (p *predictor) applyPatchFile(config *value, file File, limits *parser) *value {
	note := func(kind NoteKind, origin Origin, format string) *value {
		p.notes.addFor(file.Path, kind, origin, format, file.Path)
		return config
	}
	name := p.machine.style().Base(file.Path)
	parts := patchName().FindStringSubmatch(name)
	hasExtension := strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".json")
	switch {
	case HasUnknown(name) && (parts == nil || !hasExtension):
		return note(Incomplete, file.Origin, "The name of the patch %s is filled in later, so it is left out.")
	case !hasExtension:
		return note(PatchIgnored, file.Origin, "kubeadm ignores %s, because its name does not end in .yaml or .json.")
	case parts == nil:
		return note(PatchIgnored, file.Origin, "kubeadm ignores %s, because its name does not begin with a target. "+
			"The target for kubelet is "+kubeletTarget+".")
	case parts[2] == "+" && parts[3] == "":
		return note(PatchInvalid, file.Origin,
			"kubeadm stops, because the + in %s is not followed by strategic, merge or json.")
	case file.Unknown && parts[1] == kubeletTarget:
		return note(Incomplete, file.Origin, "The content of the patch %s is not known, so it is left out.")
	case file.Unknown:
		return config
	}
	documents, err := limits.parse(string(file.Content), file.OriginOf)
	if err != nil {
		return note(PatchInvalid, file.Origin, "kubeadm stops, because the patch %s is not valid YAML or JSON.")
	}
	if parts[1] != kubeletTarget {
		return config
	}
	if parts[3] == "merge" && hasEmptyDocument(string(file.Content)) {
		return note(PatchInvalid, file.Origin, "kubeadm stops, because the merge patch %s has a document with no "+
			"fields, such as a comment before ---. Remove that document.")
	}
	if limits.documents > maxItems {
		return note(Incomplete, file.Origin, "There are too many patches, so %s is left out.")
	}
	patched := config
	for _, doc := range documents {
		if doc.isUnknown() || len(doc.gaps) > 0 {
			note(Incomplete, doc.origin, "A part of the patch %s is filled in later, so that part is left out.")
		}
		if doc.isUnknown() {
			continue
		}
		var fault *patchFault
		patched, fault = applyPatch(patched, doc.value, parts[3])
		if fault != nil && fault.unknown {
			return note(Incomplete, fault.origin, "A part of the patch %s is filled in later, so it is left out.")
		}
		if fault != nil {
			return note(PatchInvalid, fault.origin, "kubeadm stops, because it cannot apply %s: "+fault.reason+".")
		}
	}
	return patched
}

var commentOrMarker = lazy.Regexp(`(?m)^(---|[ \t]*#).*$`)

// hasEmptyDocument reports whether kubeadm would find a document that has some text but no value.
func hasEmptyDocument(content string) bool {
	for i, part := range splitDocuments(content) {
		if i > 0 {
			_, part, _ = strings.Cut(part, "\n")
		}
		if strings.TrimSpace(part) != "" && strings.TrimSpace(commentOrMarker().ReplaceAllString(part, "")) == "" {
			return true
		}
	}
	return false
}
