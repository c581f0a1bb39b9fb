package join

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// namedReleases returns one version of each release that an object's pools are meant to run, the oldest first.
func namedReleases(object *kubeadm.Object) []kubelet.Version {
	var versions []kubelet.Version
	for _, written := range object.Versions {
		if version := kubeadm.Release(written); version != "" {
			versions = append(versions, version)
		}
	}
	slices.SortStableFunc(versions, func(a, b kubelet.Version) int { return cmp.Compare(a.Minor(), b.Minor()) })
	return slices.CompactFunc(versions, func(a, b kubelet.Version) bool { return a.Minor() == b.Minor() })
}

// releaseOf returns the oldest release that a pool names, or else the fallback.
func releaseOf(object *kubeadm.Object, fallback kubelet.Version) kubelet.Version {
	return cmp.Or(append(namedReleases(object), fallback)...)
}

// refusalRules are those by which kubeadm or kubelet refuses what a template says.
var refusalRules = []*finding.Rule{
	finding.TemplateInvalid, finding.FlagRejected, finding.GateRejected, finding.ConfigRejected,
}

// judgeReleases judges a pool on the image, and also by each release that it names, if that is newer than the image's
// or the image shows none. A pull request raises the version before any such image exists.
func (t *Templates) judgeReleases(ctx context.Context, object *kubeadm.Object, image *start.Start) (judge.Join, error) {
	join, err := t.judgePool(ctx, object, image)
	for _, release := range namedReleases(object) {
		if err != nil || release.Minor() <= image.Kubelet.Version.Minor() {
			continue
		}
		var newer judge.Join
		newer, err = t.judgePool(ctx, object, image.AsRelease(release))
		for _, f := range newer.Findings {
			isKnown := slices.ContainsFunc(join.Findings, func(known finding.Finding) bool {
				return known.Rule == f.Rule && known.At == f.At && (known.Severity == f.Severity || f.Severity != finding.Error)
			})
			if f.InTemplate && len(f.Absent) == 0 && slices.Contains(refusalRules, f.Rule) && !isKnown {
				f.Message = f.Message.Then("The pool asks for %s.", release)
				join = join.With(f)
			}
		}
	}
	return join, err
}

// judgePool boots each kind of machine of an object.
func (t *Templates) judgePool(ctx context.Context, object *kubeadm.Object, image *start.Start) (judge.Join, error) {
	join := judge.Join{Name: object.Name, Kind: object.Kind, At: object.Origin}
	for _, role := range object.Roles {
		m := &machine{object: object, role: role, image: image, sources: t.sources}
		if err := cmp.Or(m.boot(ctx), context.Cause(ctx)); err != nil {
			return join, err
		}
		judged, node := m.judge()
		join.Add(judged.With(m.faultsOfDefaults(ctx, judged)...), node)
		if image.Target.NotCollected != nil {
			join = join.Without(m.followsFromWithheld)
		}
	}
	return join, nil
}

// faultsOfDefaults judges the machine again with each ${VAR:=default} at its default, and returns the new errors.
// They are only possible, because the variable may be set.
func (m *machine) faultsOfDefaults(ctx context.Context, known judge.Judgement) []finding.Finding {
	other := &machine{object: m.object.WithDefaults(), role: m.role, image: m.image, sources: m.sources}
	if other.object == nil || other.boot(ctx) != nil {
		return nil
	}
	judged, _ := other.judge()
	var faults []finding.Finding
	for _, f := range judged.Findings {
		isSame := func(earlier finding.Finding) bool { return earlier.Rule == f.Rule && earlier.At == f.At }
		if f.Severity == finding.Error && !slices.ContainsFunc(known.Findings, isSame) {
			f.Message = f.Message.Then("That comes from a variable's default.")
			faults = append(faults, f.Possible())
		}
	}
	return faults
}
