package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
)

// handOver is the agent's half of a run whose templates are on the build host.
func (r *run) handOver(spots []target.BlindSpot) *report.Handover {
	return &report.Handover{
		Profile:    []byte(r.encodedProfile),
		Verdict:    r.judged.Verdict,
		Startup:    r.judged.Startup,
		Findings:   report.Hand(r.judged.Findings),
		BlindSpots: spots,
		Notes:      report.Hand(r.notes),
		Losses:     report.Hand(r.losses),
		IsPending:  r.Operation == spec.Install && r.journal.Mark() > 0,
	}
}

// Finish is the build host's half. It saves the profile that the agent handed over, judges the templates against it,
// and returns the one result of the run. If an install fails by that result, the caller has the agent undo it.
func Finish(ctx context.Context, request Request, guest report.Result) report.Result {
	handed := guest.Handover
	result := guest
	result.Handover = nil
	r := &run{Request: request, notes: report.Take(handed.Notes), losses: report.Take(handed.Losses), isFinishing: true}
	r.judged = judge.Judgement{Verdict: handed.Verdict, Startup: handed.Startup, Findings: report.Take(handed.Findings)}
	if err := r.judgeHandedProfile(ctx, handed.Profile); err != nil {
		result = report.FailureOf(guest.Host, err)
		result.OS = guest.OS
		return result
	}
	r.judged = r.judged.WithBlindSpots(slices.Concat(handed.BlindSpots, r.blindSpots))
	r.conclude(&result)
	if r.Operation == spec.Install && !r.DryRun && result.ExitStatus() != report.ExitOK {
		result.Changed, result.Changes, result.RestartRequired = false, nil, false
		r.forgetLosses(&result)
		r.conclude(&result)
	}
	return result
}

func (r *run) judgeHandedProfile(ctx context.Context, encoded []byte) (err error) {
	if r.profile, err = profile.Decode(encoded); err != nil {
		return fmt.Errorf("what the guest handed over: %w", err)
	}
	r.w = r.profile.Target(r.Spec.Root)
	quoteSources(r.w.Target, r.judged.Findings)
	if err := r.saveProfile(string(encoded)); err != nil {
		return err
	}
	if err := r.readTemplates(); err != nil || r.templates == nil {
		return err
	}
	// The guest has dealt with these options, and the files that they name are there.
	r.Spec.KubeletConfig.Path, r.Spec.ExpectedConfig.Path = "", ""
	// The checks look for these in the profile, which has them masked.
	r.Spec.ExtraArgs = profile.Arguments(r.Spec.ExtraArgs)
	if r.Spec, err = r.Spec.Complete(r.w.Target); err != nil {
		return err
	}
	if r.manager, err = r.chooseManager(); err != nil {
		return err
	}
	image, err := r.buildStart(ctx, r.w.Target)
	if err != nil {
		return err
	}
	return r.judgeTemplates(ctx, image)
}
