package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// readTemplates comes before any change, so that bad input leaves the target alone.
func (r *run) readTemplates() error {
	if !r.Spec.KubeadmConfig.IsSet() {
		return nil
	}
	sources, err := r.Spec.KubeadmConfig.Load(r.Stdin)
	if err != nil {
		return err
	}
	objects, err := kubeadm.Read(sources...)
	if err != nil {
		return err
	}
	used, otherOS, err := kubeadm.Select(objects, r.Spec.KubeadmConfigNames, kubeadm.OS(r.w.OS.Name))
	r.templates = templates{sources: map[string]bool{}, used: used, otherOS: otherOS}
	for _, source := range sources {
		r.templates.sources[source.Name] = true
	}
	return err
}

// templates is what kubeadm_config holds.
type templates struct {
	sources map[string]bool
	// used are the objects that boot from this image, and otherOS those that are left out.
	used, otherOS []kubeadm.Object
}

// maxJoinFindings ends a run that would be slow, and whose report nobody could read.
const maxJoinFindings = 20_000

// addJoins adds a prediction for each object to the image's result.
func (r *run) addJoins(ctx context.Context, sub subject, image *start.Snapshot, result *report.Result) error {
	if len(r.templates.used) == 0 {
		return nil
	}
	shared := *sub.target
	shared.Files = shared.Files.Remembering()
	pair := start.Image{Target: &shared, Manager: sub.manager, Snapshot: image, Sources: r.templates.sources}
	var perJoin [][]report.Finding
	total := 0
	for i := range r.templates.used {
		object := &r.templates.used[i]
		var machines []check.Machine
		for _, role := range object.Roles {
			start, err := pair.FirstStart(ctx, object, role)
			err = cmp.Or(err, context.Cause(ctx))
			if err != nil {
				return fmt.Errorf("predicting the join of %s (%s): %w", object.Name, object.Origin, err)
			}
			machines = append(machines, check.JudgeJoin(start))
		}
		join, findings := r.combine(object, machines)
		result.Joins = append(result.Joins, join)
		perJoin = append(perJoin, findings)
		total += len(findings)
		if total > maxJoinFindings {
			return fmt.Errorf("kubeadm_config has over %d findings; pick fewer objects with kubeadm_config_names",
				maxJoinFindings)
		}
	}
	if !image.Joined {
		reviseImage(result, perJoin, image.Installing)
	}
	addNew(result, perJoin)
	result.Findings = append(result.Findings, check.LeftOut(r.templates.otherOS)...)
	slices.SortStableFunc(result.Findings, func(a, b report.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return nil
}

// combine makes one join of an object's machines. A control plane has two kinds: the first, and all later ones.
func (r *run) combine(object *kubeadm.Object, machines []check.Machine) (report.Join, []report.Finding) {
	first := machines[0]
	join := report.Join{
		Name: object.Name, Kind: object.Kind, File: object.Origin.File, Line: object.Origin.Line,
		Verdict: first.Verdict, Startup: first.Startup, Node: first.Node,
	}
	findings := first.Findings
	if len(machines) > 1 {
		later := machines[1]
		join.Later = &later.Node
		findings = slices.Concat(findings, later.Findings)
		if join.Verdict == report.Wired || later.Verdict == report.NotWired {
			join.Verdict = later.Verdict
		}
		if join.Startup != report.Refused && later.Startup != report.NoKnownFault {
			join.Startup = later.Startup
		}
	}
	var distinct report.Result
	distinct.Add(findings...)
	hasError := slices.ContainsFunc(distinct.Findings, func(f report.Finding) bool {
		return f.Severity == report.Error && !slices.Contains(r.Spec.IgnoreFindings, string(f.Code))
	})
	join.Failed = hasError || join.Verdict == report.NotWired
	return join, distinct.Findings
}

// fault identifies a finding, however severe it is and whatever may put it right.
type fault struct {
	code          report.Code
	file, message string
	line          int
}

func faultOf(finding report.Finding) fault {
	message, _, _ := strings.Cut(finding.Message, check.Excuse)
	return fault{finding.Code, finding.File, message, finding.Line}
}

func isExcused(finding report.Finding) bool { return strings.Contains(finding.Message, check.Excuse) }

// promisesNothing reports whether nothing in a join's findings suggests that its template puts a fault right.
func promisesNothing(findings []report.Finding) bool {
	return !slices.ContainsFunc(findings, func(f report.Finding) bool {
		return isExcused(f) || f.Code == check.JoinUnknown
	})
}

// suppliedByTemplates lists the gaps of an image that the joins judge better, since a template may fill them.
var suppliedByTemplates = []report.Code{report.ConfigUnreadable, check.FileMissing, check.ProviderMissing}

// settledByTemplates lists the warnings about an image that a template's own flags or files can do away with.
var settledByTemplates = []report.Code{check.SwapOn, check.KernelSetting, check.CRIDisabled, check.CgroupDriverDiffers}

// reviseImage corrects the image's own findings by what all its joins show.
func reviseImage(result *report.Result, perJoin [][]report.Finding, installing bool) {
	inJoins := map[fault][]report.Finding{}
	for _, findings := range perJoin {
		for _, finding := range findings {
			inJoins[faultOf(finding)] = append(inJoins[faultOf(finding)], finding)
		}
	}
	allHave := func(verdict report.Verdict) bool {
		return !slices.ContainsFunc(result.Joins, func(join report.Join) bool { return join.Verdict != verdict })
	}
	// An install has to leave a working service, whatever a template may do later.
	mayBeMended := !installing && allHave(report.Unknown) && result.Verdict == report.NotWired &&
		!slices.ContainsFunc(perJoin, promisesNothing)
	if mayBeMended {
		result.Verdict = report.Unknown
	}
	var revised []report.Finding
	for _, finding := range result.Findings {
		same := inJoins[faultOf(finding)]
		allAgree := len(same) == len(perJoin) &&
			!slices.ContainsFunc(same, func(other report.Finding) bool { return other.Severity != same[0].Severity })
		isGap := finding.Code == report.RequiredFlagMissing ||
			finding.Severity == report.Warning && slices.Contains(suppliedByTemplates, finding.Code)
		isSettled := finding.Severity == report.Warning && len(same) < len(perJoin) &&
			slices.Contains(settledByTemplates, finding.Code)
		switch {
		// Every join has the fault, and together they know better than the image alone how severe it is.
		case allAgree && (same[0].Severity == report.Error || !installing && isExcused(same[0])):
			finding = same[0]
		case (isGap || isSettled) && allHave(report.Wired):
			continue // The joins that still have the gap report it.
		case len(same) == 0 && mayBeMended:
			// No join has the fault, as when each template brings a kubelet of its own.
			finding.Severity = report.Warning
		}
		revised = append(revised, finding)
	}
	result.Findings = revised
	stops := slices.ContainsFunc(result.With(report.Error), func(f report.Finding) bool { return f.StopsKubelet })
	if result.Startup == report.Refused && !stops {
		result.Startup = report.NoKnownFault
	}
}

// addNew adds the findings of the joins, except those that the image has by itself.
func addNew(result *report.Result, perJoin [][]report.Finding) {
	ofImage := map[fault]report.Severity{}
	for _, finding := range result.Findings {
		ofImage[faultOf(finding)] = finding.Severity
	}
	for i, findings := range perJoin {
		for _, finding := range findings {
			if severity := ofImage[faultOf(finding)]; severity != report.Error && severity != finding.Severity {
				finding.Join = result.Joins[i].Name
				finding.JoinNumber = i + 1
				result.Findings = append(result.Findings, finding)
			}
		}
	}
}
