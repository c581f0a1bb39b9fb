package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// makeProfile describes the image whose start has just been judged.
func (r *run) makeProfile(ctx context.Context, s *start.Start) (err error) {
	// A profile reads more of a disk than the checks did. What it cannot read is no blind spot of this run.
	defer func(spots []target.BlindSpot) { r.w.BlindSpots = spots }(r.w.BlindSpots)

	image := s.Target.Overlay()
	image.Booted = r.w.Booted
	image.BlindSpots = r.asOpened.BlindSpots
	image.Unchecked = r.asOpened.Unchecked
	if !r.hasOldJournal {
		_ = image.Write.Remove(plan.JournalPath(image.Target)) // An overlay's changes cannot fail.
		_ = resource.RemoveIfEmpty(image, image.StateDir)
	}
	var ofImage []report.Finding
	p := profile.Collect(image.Target, func(view *target.Target, programs []string) profile.Kubelet {
		ofImage = r.rehearse(ctx, view, s)
		examinePrograms(view, programs)
		return describeKubelet(s, ofImage)
	})
	if image.Booted {
		p.System.ServiceManager = s.Manager.Name()
	}
	noteMaskedFaults(p, ofImage, r.rehearse(ctx, p.Target("").Target, s))
	// A kubelet without a stamp has been asked for its version.
	if resolved, err := s.Target.Files.Resolve(s.Kubelet.Asked); err == nil && s.VersionOf(s.Kubelet.Asked) != "" {
		p.SetAnswer(resolved, kubelet.VersionStamp, string(s.VersionOf(s.Kubelet.Asked)))
	}
	p.System.Probe = storeProbe(s)
	// After an interrupt the profile is incomplete, and after damage it is wrong.
	if err := cmp.Or(context.Cause(ctx), r.w.Damage); err != nil {
		return err
	}
	if r.encodedProfile, err = p.Encode(); err != nil {
		return err
	}
	return r.saveProfile(r.encodedProfile)
}

func describeKubelet(s *start.Start, findings []report.Finding) profile.Kubelet {
	described := profile.Kubelet{HasFlag: func(name string) bool {
		_, isKnown := tables.Flags().Latest(name)
		return isKnown
	}}
	for _, word := range s.Command.Args {
		described.Arguments = append(described.Arguments, word.Text)
	}
	described.Shown = tables.Fields().Names(tables.Newest)
	for _, found := range findings {
		described.Shown = append(described.Shown, found.Message)
	}
	return described
}

func (r *run) saveProfile(encoded string) error {
	if r.Spec.ProfileFile == "" {
		return nil
	}
	if err := profile.Save(r.Spec.ProfileFile, encoded); err != nil {
		return fmt.Errorf("profile_file: %w", err)
	}
	return nil
}

const rehearsedConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
protectKernelDefaults: true
cgroupDriver: systemd
cgroupRoot: /rehearsal
`

// rehearsedJoin has the files of a join, with the settings that make the checks read the most of an image.
var rehearsedJoin = map[string]string{
	target.ConfigFile: rehearsedConfig, target.FlagsFile: `KUBELET_KUBEADM_ARGS=""`,
	target.BootstrapKubeconfig: "{}", target.CACertificate: "-----BEGIN CERTIFICATE-----",
}

// rehearse verifies an image as later runs will verify its profile: alone and with a join, and with the options
// of this run and with none. It returns all their findings.
func (r *run) rehearse(ctx context.Context, image *target.Target, s *start.Start) []report.Finding {
	usual := spec.Defaults()
	usual.ServiceManager = s.Manager.Name()
	usual.VerifyMethod = string(report.Static)
	given := usual
	given.VerifyMethod = spec.Auto
	given.InstallPath = r.Spec.InstallPath
	given.KubeletPath = r.Spec.KubeletPath
	given.NSSMPath = r.Spec.NSSMPath
	given.FlagsFile = r.Spec.FlagsFile
	given.RuntimeService = r.Spec.RuntimeService

	joined := image
	for name, content := range rehearsedJoin {
		if changed, err := joined.Supposing(name, []byte(content)); err == nil {
			joined = changed
		}
	}
	// What a probe saw of a wrapper gives the checks a command line, and so more to read.
	probed := &profile.Profile{System: profile.System{Probe: storeProbe(s)}}
	var findings []report.Finding
	verify := func(view target.Target, options spec.Spec) {
		view.Root = "profile"
		view.BlindSpots, view.Unchecked, view.NotCollected = nil, nil, nil
		request := Request{Operation: spec.Verify, Spec: options, DryRun: true}
		rehearsal := &run{Request: request, profile: probed}
		findings = append(findings, rehearsal.on(ctx, &target.Writable{Target: &view}).Findings...)
	}
	_, _ = registry.Choose(image, spec.Auto)
	verify(*image, usual)
	verify(*image, given)
	verify(*joined, given)
	// A pull request may ask for a later release, whose checks read more.
	given.KubeletVersion = fmt.Sprintf("v1.%d.0", tables.Newest)
	verify(*joined, given)
	return findings
}

// noteMaskedFaults keeps the masking of secrets from turning a fault into a pass, or the reverse. Any file in which
// only the image or only its profile has a finding becomes a blind spot.
func noteMaskedFaults(p *profile.Profile, ofImage, ofProfile []report.Finding) {
	for _, found := range slices.Concat(ofImage, ofProfile) {
		isSame := func(f report.Finding) bool { return f.Code == found.Code && f.File == found.File }
		spot := target.BlindSpot{
			File:   found.File,
			Reason: fmt.Sprintf("The finding %s depends on something here that the profile masks.", found.Code),
			Fix:    "Verify the image itself. If it has that fault, correct it and write the profile again.",
		}
		isInBoth := slices.ContainsFunc(ofImage, isSame) && slices.ContainsFunc(ofProfile, isSame)
		if !isInBoth && !slices.Contains(p.System.BlindSpots, spot) {
			p.System.BlindSpots = append(p.System.BlindSpots, spot)
		}
	}
}

// examinePrograms asks about each of Kubernetes' programs, since a template may switch the service to another.
func examinePrograms(image *target.Target, programs []string) {
	for _, program := range programs {
		name := image.Files.Program(program)
		if name != version.Program && (strings.HasPrefix(name, "kubelet") || strings.HasPrefix(name, "kubeadm")) {
			kubelet.WhyIncomplete(image, program)
			kubelet.StampedVersion(image, program)
		}
		if name == "containerd" {
			_, _ = image.Files.Examine(program, check.ContainerdTraits)
		}
	}
}

// storedWord takes the place of the canary's random word, so that one image always gives the same profile.
const storedWord = "CANARY"

func storeProbe(s *start.Start) *profile.Probe {
	if s.Live == nil || s.Live.Blocked != "" {
		return nil
	}
	fixed := strings.NewReplacer(s.Service.Canary.Word(), storedWord)
	store := func(observed canary.Start) profile.Start {
		return profile.Start{
			Argv:    profile.Arguments(replaceInAll(fixed, observed.Argv)),
			Failure: secret.Hide(fixed.Replace(observed.Failure)),
		}
	}
	stored := &profile.Probe{FlagsFile: s.Options.FlagsFile, Canary: store(s.Live.First), OfWrapper: s.Live.OfWrapper}
	for _, value := range s.Live.Mangled {
		stored.Mangled = append(stored.Mangled, fixed.Replace(value.Arg))
	}
	if s.Live.Own != nil {
		stored.Own = new(store(*s.Live.Own))
	}
	return stored
}

// storedProbe returns what a profile's probe saw, as if it had tried the canary of this start. It may be nil.
func storedProbe(p *profile.Profile, s *start.Start) *canary.Trials {
	stored := p.System.Probe
	if stored == nil || stored.FlagsFile != s.Options.FlagsFile {
		return nil
	}
	ours := strings.NewReplacer(storedWord, s.Service.Canary.Word())
	restore := func(observed profile.Start) canary.Start {
		return canary.Start{Argv: replaceInAll(ours, observed.Argv), Failure: observed.Failure}
	}
	trials := &canary.Trials{First: restore(stored.Canary), OfWrapper: stored.OfWrapper}
	for _, value := range s.Service.Canary.Tricky {
		if slices.Contains(replaceInAll(ours, stored.Mangled), value.Arg) {
			trials.Mangled = append(trials.Mangled, value)
		}
	}
	if stored.Own != nil {
		trials.Own = new(restore(*stored.Own))
	}
	return trials
}

func replaceInAll(replacer *strings.Replacer, texts []string) []string {
	replaced := slices.Clone(texts)
	for i, text := range texts {
		replaced[i] = replacer.Replace(text)
	}
	return replaced
}

// notCollected returns a blind spot for each thing that the checks have asked of a profile in vain.
func notCollected(t *target.Target) []target.BlindSpot {
	var spots []target.BlindSpot
	for _, name := range t.NotCollected.Take() {
		spots = append(spots, target.BlindSpot{
			File:       name,
			Reason:     "The checks need this, and it was not collected in the profile.",
			Fix:        "Write the profile again with this release and with this run's options, or verify the image.",
			Unreadable: true,
		})
	}
	return spots
}
