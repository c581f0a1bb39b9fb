// Package join lays a template over an image, and judges the machines that would boot from the two.
// Nothing is run, and the image's programs are not read again.
package join

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// Templates are the objects of the option kubeadm_config.
type Templates struct {
	// sources names the files that they were read from.
	sources map[string]bool
	files   text.Files
	// whole are those files, less any that is only a patch.
	whole []manifest.Source
	// used are the objects that boot from this image, and otherOS those that are left out.
	used, otherOS []kubeadm.Object
	// findings are about the input as a whole.
	findings []finding.Finding
}

// Read finds the objects whose names match the patterns, or all of them if there are none.
func Read(sources []manifest.Source, names []string) (*Templates, error) {
	whole, unapplied := manifest.WithoutPatches(sources)
	input, err := kubeadm.Read(whole...)
	if err != nil && len(unapplied) > 0 {
		return nil, fmt.Errorf("%w; the patches in %s were not applied, so give the output of kustomize build",
			err, unapplied[0].File)
	}
	if err != nil {
		return nil, err
	}
	t := &Templates{sources: map[string]bool{}, whole: whole, findings: append(input.Findings, notApplied(unapplied)...)}
	contents := map[string][]byte{}
	for _, source := range sources {
		t.sources[source.Name] = true
		contents[source.Name] = source.Content
	}
	t.files = text.NewFiles(func(name string) ([]byte, error) { return contents[name], nil })
	for i := range t.findings {
		t.findings[i].InTemplate = true
	}
	quote(t.findings, pos.Origin{}, t.files, t.files)
	t.used, t.otherOS, err = kubeadm.Select(input.Objects, names, "")
	return t, err
}

// For picks the objects that boot from an image of an operating system.
func (t Templates) For(os target.OS) (_ *Templates, err error) {
	t.used, t.otherOS, err = kubeadm.Select(t.used, nil, kubeadm.OS(os.Name))
	return &t, err
}

// maxFindings ends a run that would be slow, and whose report nobody could read.
const maxFindings = 20_000

var errTooManyFindings = fmt.Errorf(
	"kubeadm_config has over %d findings; pick fewer objects with kubeadm_config_names", maxFindings)

// Judge adds a join for each object to the judgement of an image.
func (t *Templates) Judge(ctx context.Context, image *start.Start, judged judge.Judgement) (judge.Judgement, error) {
	shared := *image.Target
	shared.Files = shared.Files.Remembering()
	imageFiles := text.NewFiles(shared.Files.ReadFile)
	var joins []judge.Join
	total := 0
	for i := range t.used {
		object := &t.used[i]
		join, err := t.judgePool(ctx, object, image, &shared)
		if err == nil {
			join, err = t.withNewerReleases(ctx, join, object, image, &shared)
		}
		if err != nil {
			return judged, fmt.Errorf("predicting the join of %s (%s): %w", object.Name, object.Origin, err)
		}
		join = join.WithoutProof(judged, notCollected(&shared, join))
		shared.NotCollected.Overlook(func() { quote(join.Findings, join.At, t.files, imageFiles) })
		joins = append(joins, join)
		total += len(join.Findings)
		if total > maxFindings {
			return judged, errTooManyFindings
		}
	}
	judged.Unchecked = t.unchecked()
	return judged.WithJoins(image, joins).With(slices.Concat(t.findings, leftOut(t.otherOS))...), nil
}

// unchecked lists the rules of ClusterClasses that only the cluster applies.
func (t *Templates) unchecked() []string {
	variables := map[string]bool{}
	for _, object := range t.used {
		for _, name := range object.UncheckedVariables {
			variables[name] = true
		}
	}
	if len(variables) == 0 {
		return nil
	}
	return []string{"rules such as those in CEL, for the variables " + text.Some(slices.Sorted(maps.Keys(variables)))}
}

// judgePool boots each kind of machine of an object. shared is the image's Target, with a memory of its files.
func (t *Templates) judgePool(
	ctx context.Context, object *kubeadm.Object, image *start.Start, shared *target.Target,
) (judge.Join, error) {
	join := judge.Join{Name: object.Name, Kind: object.Kind, At: object.Origin}
	for _, role := range object.Roles {
		m := &machine{object: object, role: role, image: image, sources: t.sources}
		if err := cmp.Or(m.boot(ctx, shared), context.Cause(ctx)); err != nil {
			return join, err
		}
		judged, node := m.judge()
		join.Add(judged.With(m.faultsOfDefaults(ctx, shared, judged)...), node)
	}
	return join, nil
}

// leftOut notes the objects that are for another operating system than the image's.
func leftOut(objects []kubeadm.Object) []finding.Finding {
	var findings []finding.Finding
	for _, object := range objects {
		found := finding.PoolLeftOut.At(object.Origin, "%s is for %s machines, so it is left out.", object.Name, object.OS).
			About(finding.Value(object.Name)).
			Fixf("Check it against their image. To silence this, pick the other pools with kubeadm_config_names.")
		found.InTemplate = true
		findings = append(findings, found)
	}
	return findings
}

// notApplied notes kustomize's patches.
func notApplied(patches []pos.Origin) []finding.Finding {
	var findings []finding.Finding
	for _, at := range patches {
		found := finding.PatchNotApplied.At(at, "This kustomize patch was not applied, so its pool was judged without it.").
			Fixf("Run kustomize build on this folder, and give its output on standard input.")
		found.InTemplate = true
		findings = append(findings, found)
	}
	return findings
}
