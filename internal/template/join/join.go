// Package join lays a template over an image, and judges the machines that would boot from the two.
// Nothing is run, and the image's programs are not read again.
package join

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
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
	used, otherOS []*kubeadm.Object
	// findings are about the input as a whole.
	findings []finding.Finding
}

// Read finds the objects whose names match the patterns, or all of them if there are none.
func Read(sources []manifest.Source, names []string) (*Templates, error) {
	whole, unapplied := manifest.WithoutPatches(sources)
	objects, findings, err := kubeadm.Read(whole...)
	if err != nil && len(unapplied) > 0 {
		return nil, fmt.Errorf("%w; the patches in %s were not applied, so give the output of kustomize build",
			err, unapplied[0].File)
	}
	if err != nil {
		return nil, err
	}
	for _, at := range unapplied {
		findings = append(findings, finding.PatchNotApplied.
			At(at, "This kustomize patch was not applied, so its pool was judged without it.").
			Fixf("Run kustomize build on this folder, and give its output on standard input."))
	}
	t := &Templates{sources: map[string]bool{}, whole: whole, findings: findings}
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
	t.used, t.otherOS, err = kubeadm.Select(objects, names, target.OS{})
	return t, err
}

// For picks the objects that boot from an image of an operating system.
func (t Templates) For(os target.OS) (_ *Templates, err error) {
	t.used, t.otherOS, err = kubeadm.Select(t.used, nil, os)
	return &t, err
}

// maxFindings ends a run that would be slow, and whose report nobody could read.
const maxFindings = 20_000

// Judge adds a join for each object to the judgement of an image.
func (t *Templates) Judge(ctx context.Context, image *start.Start, judged judge.Judgement) (judge.Judgement, error) {
	// Every pool asks the same of the image.
	shared := *image
	shared.Target = new(*image.Target)
	shared.Target.Files = image.Target.Files.Remembering()
	imageFiles := text.NewFiles(shared.Target.Files.ReadFile)
	joins, err := t.each(func(object *kubeadm.Object) (judge.Join, error) {
		join, err := t.judgeReleases(ctx, object, &shared)
		missed := notCollected(shared.Target, join)
		if len(missed) > 0 && errors.Is(err, tree.ErrNotCollected) {
			err = nil // This pool is unknown, and the others can still be judged.
		}
		join = join.WithoutProof(judged, missed)
		shared.Target.NotCollected.Overlook(func() { quote(join.Findings, join.At, t.files, imageFiles) })
		return join, err
	})
	if err != nil {
		return judged, err
	}
	judged.Unchecked = t.unchecked(image.Kubelet.Version)
	return judged.WithJoins(image, joins).With(slices.Concat(t.findings, leftOut(t.otherOS))...), nil
}

// each returns the join of each object.
func (t *Templates) each(predict func(*kubeadm.Object) (judge.Join, error)) ([]judge.Join, error) {
	var joins []judge.Join
	total := 0
	for _, object := range t.used {
		join, err := predict(object)
		if err != nil {
			return nil, fmt.Errorf("predicting the join of %s (%s): %w", object.Name, object.Origin, err)
		}
		if total += len(join.Findings); total > maxFindings {
			return nil, fmt.Errorf("kubeadm_config has over %d findings; pick fewer objects with kubeadm_config_names",
				maxFindings)
		}
		joins = append(joins, join)
	}
	return joins, nil
}

// unchecked lists what an unknown or old version hides, and the rules of ClusterClasses that only the cluster applies.
func (t *Templates) unchecked(fallback kubelet.Version) []string {
	var unchecked, unversioned, old []string
	variables := map[string]bool{}
	for _, object := range t.used {
		if release := releaseOf(object, fallback); release == "" {
			unversioned = append(unversioned, object.Name)
		} else if release.Minor() < tables.Oldest {
			old = append(old, object.Name)
		}
		for _, name := range object.UncheckedVariables {
			variables[name] = true
		}
	}
	if len(unversioned) > 0 {
		unchecked = append(unchecked, fmt.Sprintf("what only some releases refuse, since no version is known for %s; "+
			"set --kubelet-version", text.Some(unversioned)))
	}
	if len(old) > 0 {
		unchecked = append(unchecked, fmt.Sprintf("most of what a release before 1.%d refuses, for %s",
			tables.Oldest, text.Some(old)))
	}
	if len(variables) > 0 {
		names := slices.Sorted(maps.Keys(variables))
		unchecked = append(unchecked, "rules such as those in CEL, for the variables "+text.Some(names))
	}
	return unchecked
}

// leftOut notes the objects that are for another operating system than the image's.
func leftOut(objects []*kubeadm.Object) []finding.Finding {
	var findings []finding.Finding
	for _, object := range objects {
		found := finding.PoolLeftOut.
			At(object.Origin, "%s is for %s machines, so it is left out.", object.Name, object.OS.Name).
			About(finding.Value(object.Name)).
			Fixf("Check it against their image. To silence this, pick the other pools with kubeadm_config_names.")
		found.InTemplate = true
		findings = append(findings, found)
	}
	return findings
}
