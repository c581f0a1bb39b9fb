package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Drift lists the fields in which the configuration differs from the option expected_config.
func Drift(s *start.Snapshot) []report.Drift {
	var rows []report.Drift
	for _, difference := range differences(s) {
		rows = append(rows, report.Drift{
			Field:        difference.Path,
			Expected:     difference.Expected,
			Actual:       difference.Actual,
			File:         difference.Source.File,
			Line:         difference.Source.Line,
			Flag:         difference.Source.Flag,
			NodeSpecific: isNodeSpecific(s, difference.Path),
			Explanation:  explain(s, difference),
		})
	}
	return rows
}

// differences leaves out the defaults of fields that a partial expected_config does not mention.
func differences(s *start.Snapshot) []kubeletconfig.Difference {
	expected := s.Options.ExpectedConfig
	if !expected.IsSet() || !s.Command.Known || s.Config.Unreadable != nil {
		return nil
	}
	return slices.DeleteFunc(s.Config.Compare(expected.Flatten("")), func(difference kubeletconfig.Difference) bool {
		return difference.Source.Default && !difference.Stated && !expected.Complete
	})
}

func isNodeSpecific(s *start.Snapshot, field string) bool {
	return kubeletconfig.IsNodeSpecific(field) || s.OS == target.Windows && kubeletconfig.IsWindowsSpecific(field)
}

// explain says why a difference is no drift, or returns "".
func explain(s *start.Snapshot, difference kubeletconfig.Difference) string {
	source := difference.Source
	// kubeadm writes 0s for a duration that nobody has set.
	isStated := difference.Stated && difference.Expected != "0s"
	isSet := source.Flag != "" || source.Legacy || source.File != "" && !source.Default
	switch {
	case s.Options.IgnoresDriftOf(difference.Path):
		return "ignore_findings names it"
	case !isStated && !isSet:
		return "its default follows another field"
	case source.Flag != "" || source.Legacy:
		return ""
	case isStated && !s.Options.ExpectedConfig.Complete:
		return "" // A user who writes a field down expects that value, whatever set another.
	case s.Paths.Base(source.File) == kubeletconfig.DropInName:
		return "kubelet_config sets it"
	}
	if file := s.Options.ExpectedConfig.PatchBehind(s.Config.Effective, difference.Path, s.Config.Patches); file != "" {
		return "kubeadm's patch " + file + " sets it"
	}
	return ""
}

// configDrift holds the configuration against the option expected_config.
func configDrift(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	var unstated []string
	for _, difference := range differences(s) {
		switch {
		case isNodeSpecific(s, difference.Path) || explain(s, difference) != "":
		case !difference.Stated && !s.Options.ExpectedConfig.Complete:
			unstated = append(unstated, difference.Path)
		default:
			findings = append(findings, driftOf(s, difference))
		}
	}
	if len(unstated) > 0 {
		findings = append(findings, report.ConfigDrift.Warnf(pos.Origin{},
			"The node also sets fields that expected_config leaves out: %s.",
			strings.Join(slices.Compact(slices.Sorted(slices.Values(unstated))), ", ")).
			Fixf("Add them to expected_config to hold the node to them."))
	}
	return findings
}

func driftOf(s *start.Snapshot, difference kubeletconfig.Difference) report.Finding {
	source := difference.Source
	differs := difference.Path + " is " + difference.Actual + ", not the expected " + difference.Expected
	switch {
	case source.Legacy:
		return report.ConfigDrift.Errorf(s.Service.Today.Origin, "%s, because kubelet is started without --config.", differs).
			Fixf("Pass --config=%s, or %s.", s.Paths.Path(target.ConfigFile), trace.Reinstall)
	case source.Flag != "":
		// Nearly every Cluster API template passes --v, which changes nothing but the log.
		return report.ConfigShadowed.Warnf(source.Origin, "%s, because the flag %s shadows it.", differs, source.Flag).
			ErrorIf(difference.Path != "logging.verbosity").Fixf("Remove the flag, or change expected_config.")
	}
	return report.ConfigDrift.Errorf(source.Origin, "%s.", differs).
		Fixf("Correct it here, or run kubeadm upgrade node phase kubelet-config; then restart kubelet. "+
			"If it is meant to differ, add config-drift:%s to ignore_findings.", difference.Path)
}
