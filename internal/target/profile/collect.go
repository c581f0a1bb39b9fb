package profile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Inspector reads all that it needs of an image. programs lists the programs that a survey of the image has found.
type Inspector func(image *target.Target, programs []string) Kubelet

// Kubelet tells Collect which values are kubelet's. Every report shows those, so they need no mask.
type Kubelet struct {
	// Arguments are those that the image gives to it.
	Arguments []string
	// Shown has the names of its settings, and the messages of the image's findings.
	Shown []string
	// HasFlag reports whether any release has a flag of this name, which is without its dashes.
	HasFlag func(name string) bool
}

// Collect describes an image. The profile holds whatever inspect reads, and a survey of what a template may refer to.
// It does not depend on the time, the host's name or the state of its kernel.
func Collect(t *target.Target, inspect Inspector) *Profile {
	p := &Profile{Version: Version, Settings: map[string]*Setting{}, System: System{
		OS:              t.OS.Name,
		Drive:           t.Files.Drive,
		SearchPath:      t.SearchPath,
		FromBootedGuest: t.Booted,
		FollowsMounts:   t.FollowsMounts || t.Booted,
		BlindSpots:      slices.Clone(t.BlindSpots),
		Unchecked:       t.Unchecked,
	}}

	recorded := newRecorder(t.Files.Remembering())
	view := *t
	view.Booted = false
	view.FollowsMounts = p.System.FollowsMounts
	view.Files = tree.FromSource(t.Files.Style, recorded)
	if t.Windows != nil {
		view.Windows = settingsRecorder{Reader: t.Windows, kept: p.Settings}
	}
	kubelet := inspect(&view, surveyImage(&view, recorded))

	if t.OS == target.Linux {
		recorded.forgetWhatBootEmpties()
	}
	p.Files = recorded.files()
	mask(p, kubelet)
	return p
}

// SetAnswer adds what was learned about a file in another way than by reading it.
func (p *Profile) SetAnswer(resolved string, question tree.Question, answer string) {
	for name, file := range p.Files {
		if tree.SameName(name, resolved) {
			file.setAnswer(question.Name, answer)
		}
	}
}

var (
	// emptiedAtBoot hold what belongs to one boot of one machine. Only what an inspection asked for is kept of them.
	emptiedAtBoot = []string{"/dev", "/proc", "/run", "/sys", "/tmp"}
	// ofThisProcess differ from one run of this program to the next, so nothing is kept of them.
	ofThisProcess = []string{"/proc", "/run/systemd/transient"}
)

func (r *recorder) forgetWhatBootEmpties() {
	for key, file := range r.byKey {
		holdsIt := func(top string) bool { return r.IsWithin(key, top) }
		holdsParent := func(top string) bool { return r.IsWithin(r.Dir(key), top) }
		switch {
		case slices.ContainsFunc(ofThisProcess, holdsParent):
			delete(r.byKey, key)
		case slices.ContainsFunc(emptiedAtBoot, holdsIt) && file.Kind == Folder:
			file.Listed = true
		}
	}
}

// files returns what was recorded, without the absences that follow from the rest.
func (r *recorder) files() map[string]*File {
	kept := map[string]*File{}
	for key, file := range r.byKey {
		name := r.names[key]
		if !r.IsAbs(name) || file.Kind == Absent && r.impliesAbsence(name) {
			continue
		}
		if r.opened[key] && file.Kind == Regular {
			r.readContent(name, file)
		}
		kept[strings.ToValidUTF8(name, "\ufffd")] = file
	}
	return kept
}

// readContent leaves a file that cannot be read as not collected.
func (r *recorder) readContent(name string, file *File) {
	if beginning, _ := r.image.Examine(name, tree.Beginning); isCompiled(beginning) {
		file.setAnswer(tree.Beginning.Name, beginning)
		return
	}
	if content, err := r.image.ReadFile(name); err == nil {
		file.setContent(content)
	}
}

func isCompiled(beginning string) bool {
	return beginning == tree.BeginsAsELF || beginning == tree.BeginsAsBinary
}

func (f *File) setContent(content []byte) {
	f.Size, f.Text, f.Bytes = 0, nil, nil
	if utf8.Valid(content) {
		f.Text = new(string(content))
	} else {
		f.Bytes = content
	}
}
