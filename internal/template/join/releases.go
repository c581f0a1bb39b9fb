package join

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// namedReleases returns one version of each release that an object's pools are meant to run, the oldest first.
func namedReleases(object *kubeadm.Object) []kubelet.Version {
	var versions []kubelet.Version
	for _, written := range slices.Concat([]kubeadm.Version{object.Version}, object.OtherVersions) {
		if version := written.Known(); version != "" {
			versions = append(versions, version)
		}
	}
	slices.SortStableFunc(versions, func(a, b kubelet.Version) int { return cmp.Compare(a.Minor(), b.Minor()) })
	return slices.CompactFunc(versions, func(a, b kubelet.Version) bool { return a.Minor() == b.Minor() })
}

// refusalRules are those by which kubeadm or kubelet refuses what a template says.
var refusalRules = []*finding.Rule{
	finding.TemplateInvalid, finding.FlagRejected, finding.GateRejected, finding.ConfigRejected,
}

// withNewerReleases also holds a pool against each release that it names, if that is newer than the image's or the
// image shows none. A pull request raises the version before any such image exists.
func (t *Templates) withNewerReleases(
	ctx context.Context, join judge.Join, object *kubeadm.Object, image *start.Start, shared *target.Target,
) (judge.Join, error) {
	for _, release := range namedReleases(object) {
		if release.Minor() <= image.Kubelet.Version.Minor() {
			continue
		}
		newer, err := t.judgePool(ctx, object, image.AsRelease(release), shared)
		if err != nil {
			return join, err
		}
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
	return join, nil
}
