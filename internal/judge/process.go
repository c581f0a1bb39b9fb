package judge

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// judgeProcess holds the running kubelet against the files. It can only make the
// verdict worse, because a process with today's flags may have them baked in.
func judgeProcess(s *start.Start, byDefinition Verdict) wiringResult {
	running := s.Process
	if running.Args == nil {
		return unknown(finding.ProbeInconclusive.In("",
			"The command line of kubelet (PID %d) cannot be read.", running.PID).Fixf("Run as an administrator."))
	}
	absent := flags.Missing(s.FlagsFile.Meant, flags.Texts(running.Args))
	absent = slices.DeleteFunc(absent, func(arg string) bool { return !flags.IsPlain(arg) })

	wiring := wired()
	switch {
	case running.NewerFile != "" || running.Redefined:
		stale := finding.ProcessStale.In(running.NewerFile,
			"kubelet (PID %d) is older than what it starts from.", running.PID).Fixf("Restart kubelet.")
		if len(absent) > 0 && len(atRegistration(absent)) == len(absent) && s.Joined {
			stale = stale.Fixf("Register the Node again, as a restart alone does not bring those flags into effect.")
		}
		if len(absent) > 0 {
			stale.Message = stale.Message.Then("It lacks %s.", text.Show(absent...))
		}
		wiring = wired(stale)
		wiring.restartRequired = true
	case len(absent) > 0 && byDefinition != NotWired:
		wiring = notWired(finding.ProcessLacksFlags.At(s.Service.Today.Origin,
			"kubelet (PID %d) started after the flags file was written, yet lacks %s.", running.PID, text.Show(absent...)).
			Observed().
			Fixf("Reload the service manager and restart kubelet. If they are still missing, the service drops them."))
		wiring.restartRequired = byDefinition == Wired
	}
	if lost := atRegistration(absent); len(lost) > 0 && s.Joined {
		return wiring.and(wired(finding.NeedsReregistration.At(s.FlagsFile.Origin,
			"A restart will not give the Node what %s would set, since that applies only when it first registers.",
			text.Show(lost...)).Fixf("Replace the machine, or drain and delete the Node and then restart kubelet.")))
	}
	return wiring
}

// atRegistration picks the arguments that take effect only when the Node is first registered.
func atRegistration(args []string) []string {
	var picked []string
	for _, flag := range flags.Parse(args) {
		if flags.AppliesAtRegistration(flag.Name) {
			picked = append(picked, flag.Args...)
		}
	}
	return picked
}
