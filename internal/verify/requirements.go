package verify

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// checkRequirements holds the node against require_flags and expected_config.
// shown is the process's command line on a running node, and otherwise the next start's.
func (v *verification) checkRequirements(shown []flags.Word) {
	if !v.argsKnown {
		return // The verdict has failed the run already.
	}
	// A restart that is due brings the next start's flags, and has its own warning.
	settings := flags.Meaning(flags.Texts(shown))
	if v.result.RestartRequired {
		settings = flags.Meaning(flags.Texts(v.args))
	}
	for _, required := range v.Spec.RequireFlags {
		flag := flags.Parse([]string{required})[0]
		if hasValue := strings.Contains(required, "="); !settings.Has(flag.Name) || hasValue && !settings.Includes(flag) {
			v.result.Add(report.RequiredFlagMissing.Errorf(v.today.Origin, "require_flags asks for %s, which is not in effect.", required).
				Fixf("Add it to kubeletExtraArgs or extra_args. kubeadm's flags exist only once the node has joined."))
		}
	}
	v.checkConfig()
}

func (v *verification) checkConfig() {
	if dir := flags.Meaning(flags.Texts(v.args)).Value("config-dir"); dir != "" && !v.Guest.Files.Exists(dir) {
		// In an image, something may yet create it at boot.
		v.result.Add(report.ConfigUnreadable.Warnf(flags.Origin{File: dir}, "--config-dir names a folder that does not exist, and kubelet will not start without it.").
			ErrorIf(v.Guest.Joined()).Fixf("Create the folder, or remove the flag."))
	}
	node, err := kubeletconfig.Load(v.Guest.Files, v.args)
	if unreadable := (*kubeletconfig.FileError)(nil); errors.As(err, &unreadable) {
		v.result.Add(report.ConfigUnreadable.Warnf(flags.Origin{File: unreadable.File}, "kubelet's configuration cannot be read: %v.", unreadable.Err).
			ErrorIf(v.Spec.ExpectedConfig.IsSet() || v.Spec.KubeletConfig.IsSet()).Fixf("Correct the file, or have kubeadm write it again."))
		return
	}
	if v.Spec.KubeletConfig.IsSet() {
		v.checkBakedConfig(node)
	}
	if v.Spec.ExpectedConfig.IsSet() {
		v.checkDrift(node)
	}
}

// checkBakedConfig says which fields of kubelet_config will not do what was meant.
func (v *verification) checkBakedConfig(node kubeletconfig.Node) {
	for _, path := range v.Spec.KubeletConfig.Unknown {
		finding := report.ConfigUnknownField.Warnf(node.Files[path].Origin, "kubelet_config has the field %s, which kubelet may not know and would then ignore.", path).
			Fixf("Check its spelling, and that each part of a path is a mapping of its own.")
		if suggestion := kubeletconfig.Suggest(path); suggestion != "" {
			finding = finding.Fixf("Write %s, if that is what was meant.", suggestion)
		}
		v.result.Add(finding)
	}
	for _, name := range v.Spec.KubeletConfig.Names() {
		if kubeletconfig.IsNodeSpecific(name) {
			v.result.Add(report.ConfigNodeSpecific.Warnf(node.Files[name].Origin, "kubelet_config sets %s, which usually differs from node to node.", name).
				Fixf("Leave it out of the image, and set it with kubeletExtraArgs or a kubeadm patch."))
		}
	}
	for _, difference := range node.Compare(v.Spec.KubeletConfig.Flatten("")) {
		if difference.Stated {
			v.result.Add(report.ConfigShadowed.Warnf(difference.Source.Origin, "kubelet_config sets %s to %s, but %s makes it %s.",
				difference.Path, difference.Expected, setBy(difference.Source), difference.Actual).Fixf("Set it in one place."))
		}
	}
}

func setBy(source kubeletconfig.Setting) string {
	if source.Flag != "" {
		return "the flag " + source.Flag
	}
	return "this file"
}

func (v *verification) checkDrift(node kubeletconfig.Node) {
	expected := v.Spec.ExpectedConfig
	unstated := map[string]bool{}
	for _, difference := range node.Compare(expected.Flatten("")) {
		source := difference.Source
		if source.Default && !difference.Stated && !expected.Complete {
			continue
		}
		apart := kubeletconfig.IsNodeSpecific(difference.Path) || v.Guest.Windows != nil && kubeletconfig.IsWindowsSpecific(difference.Path)
		v.result.Drift = append(v.result.Drift, report.Drift{Field: difference.Path, Expected: difference.Expected, Actual: difference.Actual,
			File: source.File, Line: source.Line, Flag: source.Flag, NodeSpecific: apart})
		switch {
		case apart:
		case !difference.Stated && !expected.Complete:
			unstated[difference.Path] = true
		case source.Legacy:
			v.result.Add(report.ConfigDrift.Errorf(v.today.Origin, "%s is %s, not the expected %s, because kubelet is started without --config.",
				difference.Path, difference.Actual, difference.Expected).Fixf("Pass --config=%s, or %s.", v.Guest.Files.Path(guest.ConfigFile), manager.Reinstall))
		case source.Flag != "":
			// Nearly every Cluster API template passes --v, which changes nothing but the log.
			v.result.Add(report.ConfigShadowed.Warnf(source.Origin, "%s is %s, not the expected %s, because the flag %s shadows it.",
				difference.Path, difference.Actual, difference.Expected, source.Flag).ErrorIf(difference.Path != "logging.verbosity").
				Fixf("Remove the flag, or change expected_config."))
		default:
			v.result.Add(report.ConfigDrift.Errorf(source.Origin, "%s is %s, not the expected %s.", difference.Path, difference.Actual, difference.Expected).
				Fixf("Correct it here, or run kubeadm upgrade node phase kubelet-config; then restart kubelet."))
		}
	}
	if len(unstated) > 0 {
		v.result.Add(report.ConfigDrift.Warnf(flags.Origin{}, "The node also sets fields that expected_config leaves out: %s.",
			strings.Join(slices.Sorted(maps.Keys(unstated)), ", ")).Fixf("Add them to expected_config to hold the node to them."))
	}
}
