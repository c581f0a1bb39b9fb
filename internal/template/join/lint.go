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
	// The images have the programs that the templates expect. needed names what the pools ask of their image.
	programs := programsOfUnits(t.whole)
	isEverywhere := func(name string) bool { return path.Dir(name) == "/bin" || path.Dir(name) == "/usr/bin" }
	needed := slices.DeleteFunc(slices.Clone(programs), isEverywhere)
	images := map[imageKind]*start.Start{}
	var ofOtherRelease []string
	joins, err := t.each(func(object *kubeadm.Object) (join judge.Join, err error) {
		kind := imageKind{cmp.Or(object.OS, target.Linux), releaseOf(object, fallback)}
		if fallback != "" && kind.release.Minor() != fallback.Minor() {
			ofOtherRelease = append(ofOtherRelease, object.Name)
		}
		if images[kind] == nil {
			if images[kind], err = soundStart(ctx, kind, programs...); err != nil {
				return join, err
			}
		}
		image := images[kind].Target
		join, err = t.judgeReleases(ctx, object, images[kind])
		quote(join.Findings, join.At, t.files, text.NewFiles(image.Files.ReadFile))
		return join.Without(func(f finding.Finding) bool {
			name := neededOfImage(f, image)
			if name != "" {
				needed = append(needed, name)
			}
			return name != ""
		}), err
	})

	unchecked := []string{"the image, with its service, runtime and kernel; kubeletsvc verify --root does that"}
	if len(needed) > 0 {
		slices.Sort(needed)
		unchecked = append(unchecked, "whether the image suits these: "+strings.Join(slices.Compact(needed), ", "))
	}
	if len(ofOtherRelease) > 0 {
		unchecked = append(unchecked, fmt.Sprintf("release 1.%d for %s, since a pool's own version comes first",
			fallback.Minor(), text.Some(ofOtherRelease)))
	}
	judged := judge.Judgement{Verdict: judge.Wired, Startup: judge.NoKnownFault}.With(t.findings...)
	judged.Joins = joins
	judged.Unchecked = slices.Concat(unchecked, t.unchecked(fallback))
	return judged, err
}

type imageKind struct {
	os      target.OS
	release kubelet.Version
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
// It returns "" for a fault of the template alone.
func neededOfImage(f finding.Finding, image *target.Target) string {
	// What the sound image has, and a machine lacks, the template has removed.
	isRemoved := func(absent finding.Subject) bool {
		return absent.Kind == finding.FileKind && image.Files.Exists(absent.Name) ||
			absent.Kind == finding.ProgramKind && image.FindProgram(absent.Name) != ""
	}
	if slices.ContainsFunc(f.Absent, isRemoved) {
		return ""
	}
	for _, absent := range f.Absent {
		if absent.Kind != finding.FlagKind && absent.Kind != finding.FieldKind && absent.Name != "" {
			return absent.Name
		}
	}
	switch {
	case f.Rule == finding.ScriptMissing && len(f.Subjects) > 0:
		return f.Subjects[0].Name
	case f.Rule == finding.CgroupDriverDiffers:
		return "the cgroup driver"
	case !f.InTemplate && f.Rule != finding.KubeletNewer && f.At.File != "" && image.Files.Exists(f.At.File):
		return f.At.File
	}
	return ""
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
