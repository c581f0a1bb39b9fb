package verify

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// judgeRunning holds the process against the files, and returns its command line.
// It can only make the static verdict worse: today's flags may be baked in.
func (v *verification) judgeRunning(running *process.Process) []flags.Word {
	if running.Args == nil {
		v.conclude(report.Unknown, report.ProbeInconclusive.Warnf(flags.Origin{}, "The command line of kubelet (PID %d) cannot be read.", running.PID).
			Fixf("Run as an administrator."))
		return v.args
	}
	actual := v.trace(running.Args)
	absent := slices.DeleteFunc(flags.Missing(v.file.meant, running.Args), func(arg string) bool { return !flags.IsPlain(arg) })
	newer := v.newerInput(running, actual)
	v.result.RestartRequired = newer != "" || v.Redefined
	switch {
	case v.result.RestartRequired:
		lacks := ""
		if len(absent) > 0 {
			lacks = " It lacks " + report.Show(absent...) + "."
		}
		v.result.Add(report.ProcessStale.Warnf(flags.Origin{File: newer}, "kubelet (PID %d) is older than what it starts from.%s", running.PID, lacks).
			Fixf("Restart kubelet."))
	case len(absent) > 0 && v.result.Verdict != report.NotWired:
		v.result.RestartRequired = v.result.Verdict == report.Wired
		v.conclude(report.NotWired, report.ProcessLacksFlags.Errorf(v.today.Origin, "kubelet (PID %d) started after the flags file was written, yet lacks %s.",
			running.PID, report.Show(absent...)).Fixf("Reload the service manager and restart kubelet. If they are still missing, the service drops them."))
	}
	var once []string
	for _, flag := range flags.Parse(absent) {
		if flags.AppliesAtRegistration(flag.Name) {
			once = append(once, flag.Args...)
		}
	}
	if len(once) > 0 && v.Guest.Joined() {
		v.result.Add(report.NeedsReregistration.Warnf(v.file.Origin, "A restart will not give the Node the taints and labels of %s, which apply only when it first registers.",
			report.Show(once...)).Fixf("Replace the machine, or drain and delete the Node and then restart kubelet."))
	}
	if !v.argsKnown {
		v.args, v.argsKnown = actual, true
	}
	return actual
}

// newerInput returns a file that changed after the process started, or "".
func (v *verification) newerInput(running *process.Process, actual []flags.Word) string {
	config, _ := kubeletconfig.Load(v.Guest.Files, actual)
	for _, name := range slices.Concat([]string{v.Spec.FlagsFile}, v.today.Inputs, config.Read) {
		if info, err := v.Guest.Files.Stat(name); err == nil && info.Mode.IsRegular() && info.ModTime.After(running.Started) {
			return name
		}
	}
	return ""
}
