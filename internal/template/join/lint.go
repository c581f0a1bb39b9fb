package join

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/sound"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// Lint judges each pool as on a sound image of its own release and operating system. fallback is the release of
// the pools that name none, and may be "".
func (t *Templates) Lint(ctx context.Context, fallback kubelet.Version) (judge.Judgement, error) {
	l := linter{images: map[imageKind]*start.Start{}, programs: programsOfUnits(t.whole)}
	isEverywhere := func(name string) bool { return path.Dir(name) == "/bin" || path.Dir(name) == "/usr/bin" }
	l.needed = slices.DeleteFunc(slices.Clone(l.programs), isEverywhere)
	judged := judge.Judgement{Verdict: judge.Wired, Startup: judge.NoKnownFault}.With(t.findings...)
	var unversioned, ofOtherRelease []string
	total := 0
	for _, object := range t.used {
		kind := imageKind{os: target.Linux, release: cmp.Or(append(namedReleases(&object), fallback)...)}
		if object.OS == kubeadm.Windows {
			kind.os = target.Windows
		}
		if kind.release == "" {
			unversioned = append(unversioned, object.Name)
		}
		if fallback != "" && kind.release.Minor() != fallback.Minor() {
			ofOtherRelease = append(ofOtherRelease, object.Name)
		}
		join, err := l.judge(ctx, *t, object, kind)
		if total += len(join.Findings); total > maxFindings {
			err = errTooManyFindings
		}
		if err != nil {
			return judged, err
		}
		judged.Joins = append(judged.Joins, join)
	}

	unchecked := []string{"the image, with its service, runtime and kernel; kubeletsvc verify --root does that"}
	if len(l.needed) > 0 {
		slices.Sort(l.needed)
		unchecked = append(unchecked, "whether the image suits these: "+strings.Join(slices.Compact(l.needed), ", "))
	}
	if len(unversioned) > 0 {
		unchecked = append(unchecked, fmt.Sprintf("what only some releases refuse, since no version is known for %s; "+
			"set --kubelet-version", text.Some(unversioned)))
	}
	if len(ofOtherRelease) > 0 {
		unchecked = append(unchecked, fmt.Sprintf("release 1.%d for %s, since a pool's own version comes first",
			fallback.Minor(), text.Some(ofOtherRelease)))
	}
	judged.Unchecked = append(unchecked, t.unchecked()...)
	return judged, nil
}

type imageKind struct {
	os      target.OS
	release kubelet.Version
}

type linter struct {
	images map[imageKind]*start.Start
	// programs are those that the images have because the templates expect them.
	programs []string
	// needed names what the pools ask of their image.
	needed []string
}

// judge is given a copy of the templates, which it narrows to one object.
func (l *linter) judge(ctx context.Context, t Templates, object kubeadm.Object, kind imageKind) (judge.Join, error) {
	if l.images[kind] == nil {
		image, err := soundStart(ctx, kind, l.programs...)
		if err != nil {
			return judge.Join{}, err
		}
		l.images[kind] = image
	}
	t.used, t.findings = []kubeadm.Object{object}, nil
	judged, err := t.Judge(ctx, l.images[kind], judge.Judgement{Verdict: judge.Wired})
	if err != nil {
		return judge.Join{}, err
	}
	return judged.Joins[0].Without(func(f finding.Finding) bool {
		needed := neededOfImage(f, l.images[kind].Target)
		l.needed = append(l.needed, needed...)
		return len(needed) > 0
	}), nil
}

func soundStart(ctx context.Context, kind imageKind, programs ...string) (*start.Start, error) {
	image, err := sound.Image(ctx, kind.os, programs)
	if err != nil {
		return nil, err
	}
	image.Files = image.Files.Remembering()
	options, err := spec.Defaults().Complete(image)
	if err != nil {
		return nil, err
	}
	options.KubeletVersion = string(kind.release)
	manager, err := registry.Choose(image, spec.Auto)
	if err != nil {
		return nil, err
	}
	return start.Build(ctx, start.Input{Target: image, Manager: manager, Options: options})
}

// neededOfImage names what a finding rests on in the image, which a real one may have otherwise than ours.
// It returns nothing for a fault of the template alone.
func neededOfImage(f finding.Finding, image *target.Target) []string {
	var needed []string
	for _, absent := range f.Absent {
		if absent.Kind != finding.FlagKind && absent.Kind != finding.FieldKind && absent.Name != "" {
			needed = append(needed, absent.Name)
		}
	}
	switch {
	case len(needed) > 0:
		return needed[:1]
	case f.Rule == finding.ScriptMissing && len(f.Subjects) > 0:
		return []string{f.Subjects[0].Name}
	case f.Rule == finding.CgroupDriverDiffers:
		return []string{"the cgroup driver"}
	case !f.InTemplate && f.Rule != finding.KubeletNewer && f.At.File != "" && image.Files.Exists(f.At.File):
		return []string{f.At.File}
	}
	return nil
}

var (
	unitCommand = lazy.Regexp(`\bExec(?:Start|StartPre|StartPost|Condition)=[@+!:]*(?:\S*sh +)?(/[\w./-]+)`)
	writtenFile = lazy.Regexp(`\bpath"?: *["']?(/[\w./-]+)`)
)

// programsOfUnits returns the programs that the templates' systemd units run and that the templates do not write.
// Without them kubelet would not start on the sound image, and nothing more could be said of its flags.
func programsOfUnits(sources []manifest.Source) []string {
	var programs, written []string
	for _, source := range sources {
		for _, match := range unitCommand().FindAllSubmatch(source.Content, -1) {
			programs = append(programs, string(match[1]))
		}
		for _, match := range writtenFile().FindAllSubmatch(source.Content, -1) {
			written = append(written, string(match[1]))
		}
	}
	slices.Sort(programs)
	return slices.DeleteFunc(slices.Compact(programs), func(name string) bool { return slices.Contains(written, name) })
}
