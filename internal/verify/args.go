package verify

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// checkArgs looks for what kubelet would refuse, or would read otherwise than was meant.
func (v *verification) checkArgs() {
	parsed := flags.Parse(flags.Texts(v.args))
	for _, flag := range parsed {
		v.checkSyntax(flag, v.args[flag.Index])
	}
	v.checkOverrides(parsed)
	for _, rejection := range kubelet.Rejects(v.Guest, v.kubeletName(), parsed) {
		v.result.Add(report.FlagRejected.Errorf(v.args[rejection.Flag.Index].Origin, "kubelet will not start with %s: %s.", rejection.Flag, rejection.Reason).
			Fixf("Remove or correct it. If kubeadm wrote it, do so in kubeletExtraArgs too."))
	}
	if v.Guest.Windows != nil {
		v.checkWindowsFlags()
	}
}

func (v *verification) inFlagsFile(word flags.Word) bool {
	return word.File == v.Spec.FlagsFile || word.Line == v.file.Line && v.Guest.Files.Same(word.File, v.Spec.FlagsFile)
}

func (v *verification) checkSyntax(flag flags.Flag, word flags.Word) {
	switch {
	case flag.Name == "" && flag.Value == "":
		v.result.Add(report.EmptyArgument.Errorf(word.Origin, "kubelet gets an empty argument, and will not start.").
			Fixf("Remove the empty quotes. If it comes from ${NAME}, write $NAME."))
	case flag.Name == "":
		v.result.Add(report.StrayWord.Errorf(word.Origin, "kubelet gets %s, which is not a flag, and will not start.", report.Show(flag.Value)).
			Fixf("Remove it, or join it to its flag as --name=value, with quotes if it has a space."))
	case flag.OnlyAsks():
		v.result.Add(report.FlagRejected.Errorf(word.Origin, "With %s, kubelet prints an answer and exits.", flag).Fixf("Remove it."))
	case flag.LacksValue():
		v.result.Add(report.FlagLacksValue.Errorf(word.Origin, "--%s has no value of its own, so kubelet takes the next flag for it or does not start.", flag.Name).
			Fixf("Write --%s=VALUE.", flag.Name))
	case flag.HoldsAnother():
		v.result.Add(report.JoinedFlags.Warnf(word.Origin, "%s is one argument, so kubelet takes the second flag for part of the first.", report.Show(flag.Args...)).
			Fixf("Part them with a plain space outside any quotes, or make each an item of its own."))
	case flag.Value == `""` || flag.Value == "''":
		fatal := slices.Contains([]string{"enforce-node-allocatable", "resolv-conf", "eviction-hard"}, flag.Name)
		v.result.Add(report.LiteralQuotes.Warnf(word.Origin, "--%s gets two quote characters as its value, not an empty one.", flag.Name).ErrorIf(fatal).
			Fixf("Write --%s= with nothing after it.", flag.Name))
	case flag.Name == "hostname-override" && flag.Value != "" && !word.Computed && !v.inFlagsFile(word) && !v.Guest.Joined():
		v.result.Add(report.BakedHostname.Warnf(word.Origin, "%s is baked in, so every machine made from this image registers under that name.", flag).
			Fixf("Remove it. kubeadm passes the flag when the node's name differs from the host's."))
	}
}

func (v *verification) checkOverrides(parsed []flags.Flag) {
	overrides := flags.Overrides(parsed)
	convicted := map[string]bool{}
	for _, flag := range parsed {
		winner, overridden := overrides[flag.Index]
		if !overridden || !v.inFlagsFile(v.args[flag.Index]) {
			continue
		}
		convicted[flag.Name] = true
		v.result.Add(report.FlagOverridden.Errorf(v.args[winner.Index].Origin, "%s comes later and overrides kubeadm's %s.", winner, flag).
			Fixf("Remove it, or merge the two in kubeletExtraArgs."))
	}
	later := flags.Meaning(v.afterFile)
	for _, flag := range parsed {
		if word := v.args[flag.Index]; flags.BelongsToNode(flag.Name) && later.Includes(flag) && !convicted[flag.Name] && !v.inFlagsFile(word) {
			v.result.Add(report.BakedNodeFlag.Warnf(word.Origin, "%s comes after the flags file, so it would override a --%s from kubeadm.", flag, flag.Name).
				Fixf("Move it to kubeletExtraArgs."))
		}
	}
}

// checkWindowsFlags looks for the Linux defaults that a Windows kubelet cannot honour.
func (v *verification) checkWindowsFlags() {
	node, err := kubeletconfig.Load(v.Guest.Files, v.args)
	if err != nil {
		return // checkRequirements reports that.
	}
	cgroups := node.Effective.Meaning("cgroupsPerQOS") != "false"
	enforcing := !slices.Contains([]string{"", "none", `""`}, node.Effective.Meaning("enforceNodeAllocatable"))
	var missing []string
	if cgroups {
		missing = append(missing, "--cgroups-per-qos=false")
	}
	if enforcing {
		missing = append(missing, "--enforce-node-allocatable=")
	}
	if strings.HasPrefix(node.Effective.Meaning("resolvConf"), "/etc/") {
		missing = append(missing, "--resolv-conf=")
	}
	if len(missing) == 0 {
		return
	}
	const lastStrictMinor = 30
	minor := kubelet.Minor(v.Guest, v.kubeletName())
	fatal := enforcing && !cgroups || (cgroups || enforcing) && minor != 0 && minor <= lastStrictMinor
	v.result.Add(report.WindowsFlagMissing.Warnf(v.today.Origin, "A Windows kubelet needs %s.", report.Show(missing...)).ErrorIf(fatal).
		Fixf("Add that to the service's command line."))
}
