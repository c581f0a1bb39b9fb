package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Difference is one field in which a node differs from the expected configuration.
type Difference struct {
	Field, Expected, Actual string
	File                    string
	Line                    int
	// Flag is the flag that shadows the field, if one does.
	Flag         string
	NodeSpecific bool
	// Explanation says why the difference is no fault, if it is not.
	Explanation string
}

// Drift lists the fields in which the configuration differs from the option expected_config.
func Drift(s *start.Start) []Difference {
	var rows []Difference
	for _, difference := range differences(s) {
		rows = append(rows, Difference{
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
func differences(s *start.Start) []kubeletconfig.Difference {
	expected := s.Options.ExpectedConfig
	if !expected.IsSet() || !s.Command.Known || s.Config.Unreadable != nil {
		return nil
	}
	return slices.DeleteFunc(compare(s, expected.Flatten("")), func(difference kubeletconfig.Difference) bool {
		return difference.Source.Default && !difference.Stated && !expected.Complete
	})
}

func isNodeSpecific(s *start.Start, field string) bool {
	return kubeletconfig.IsNodeSpecific(field) || s.OS == target.Windows && kubeletconfig.IsWindowsSpecific(field)
}

// explain says why a difference is no drift, or returns "".
func explain(s *start.Start, difference kubeletconfig.Difference) string {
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
func configDrift(p *pass) {
	var unstated []string
	for _, difference := range differences(p.Start) {
		source := difference.Source
		field := finding.Field(difference.Path)
		differs := difference.Path + " is " + difference.Actual + ", not the expected " + difference.Expected
		switch {
		case isNodeSpecific(p.Start, difference.Path) || explain(p.Start, difference) != "":
		case !difference.Stated && !p.Options.ExpectedConfig.Complete:
			unstated = append(unstated, difference.Path)
		case source.Legacy:
			p.add(finding.ConfigDrift.At(p.Service.Today.Origin, "%s, because kubelet is started without --config.", differs).
				About(field).Observed().Fixf("Pass --config=%s, or %s.", p.Paths.Path(target.ConfigFile), trace.Reinstall))
		case source.Flag != "":
			// Nearly every Cluster API template passes --v, which changes nothing but the log.
			p.add(finding.ConfigShadowed.At(source.Origin, "%s, because the flag %s shadows it.", differs, source.Flag).
				About(field).Observed().HarmlessIf(difference.Path == "logging.verbosity").
				Fixf("Remove the flag, or change expected_config."))
		default:
			p.add(finding.ConfigDrift.At(source.Origin, "%s.", differs).About(field).Observed().
				Fixf("Correct it here, or run kubeadm upgrade node phase kubelet-config; then restart kubelet. "+
					"If it is meant to differ, add config-drift:%s to ignore_findings.", difference.Path))
		}
	}
	if len(unstated) > 0 {
		p.add(finding.ConfigDrift.In("", "The node also sets fields that expected_config leaves out: %s.",
			strings.Join(unstated, ", ")).Possible().Fixf("Add them to expected_config to hold the node to them."))
	}
}
