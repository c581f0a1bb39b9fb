package rules

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// arguments checks each flag's name and the form of its value.
func arguments(s *start) {
	for _, flag := range s.node.Flags {
		known, exists := tables.Flags().Find(flag.Name, s.minor)
		_, isValid := kubeletconfig.ParseFlagValue(known.Type, flag.Value)
		switch {
		case flag.Name == "" && (flag.Value == "--" || flag.Computed):
		case flag.Name == "":
			s.add(flagFault(flag, "%q is not a flag, and kubelet takes nothing else.", flag.Value).
				Fixf("Write each argument as --name=value."))
		case strings.HasPrefix(flag.Name, "-"):
			s.add(flagFault(flag, "kubelet gets --%s, which has too many dashes.", flag.Name).
				Fixf("In kubeletExtraArgs, write the name without its dashes. Elsewhere write two."))
		case !exists:
			s.add(s.unknownFlag(flag))
		case known.OS != "" && (known.OS == "windows") != s.windows:
			s.add(flagFault(flag, "kubelet has --%s only on %s.", flag.Name, known.OS).Fixf("Remove it."))
		case flag.LacksValue() && len(flag.Args) == 1:
			s.add(flagFault(flag, "--%s needs a value.", flag.Name).Fixf("Write --%s=VALUE.", flag.Name))
		case !isValid && !flag.Computed:
			// The value is not quoted, because it may be a secret.
			s.add(flagFault(flag, "kubelet cannot read the value of --%s.", flag.Name).
				Fixf("Make it %s.", kubeletconfig.Describe(known.Type)))
		}
	}
}

func (s *start) unknownFlag(flag flags.Flag) finding.Finding {
	fault := s.explainUnknown(flagFault(flag, ""), tables.Flags(), flag.Name, "flag --"+flag.Name)
	field := text.Closest(strings.ReplaceAll(flag.Name, "-", ""), tables.Fields().Names(s.minor))
	meant := text.Closest(flag.Name, tables.Flags().Names(s.minor))
	switch {
	case flags.IsKnown(flag.Name):
	case meant != "":
		return fault.Fixf("Write --%s, if that is what you meant.", meant)
	case field != "":
		return fault.Fixf("Remove it, and set the configuration field %s.", field)
	}
	return fault.Fixf("Remove it.")
}

// history is what the tables of flags and of gates both know about a name.
type history interface {
	AddedIn(name string) int
	RemovedIn(name string) int
}

// explainUnknown says why a release lacks a name, and how sure that is.
func (s *start) explainUnknown(fault finding.Finding, table history, name, described string) finding.Finding {
	removedIn := table.RemovedIn(name)
	addedIn := table.AddedIn(name)
	fault = fault.About(finding.Value(name))
	if removedIn > tables.Oldest || addedIn != 0 {
		fault = fault.About(thisKubelet)
	}
	switch {
	case removedIn != 0 && s.isAnyRelease:
		fault.Message = finding.Textf("kubelet has no %s from 1.%d on.", described, removedIn)
	case removedIn != 0 && removedIn <= s.minor:
		fault.Message = finding.Textf("kubelet has no %s from 1.%d on, and this one is 1.%d.", described, removedIn, s.minor)
	case addedIn > s.minor:
		fault.Message = finding.Textf("kubelet has the %s only from 1.%d on, and this one is 1.%d.",
			described, addedIn, s.minor)
	case s.mayBeNewer():
		fault.Message = finding.Textf("kubelet has no %s, unless it was added after 1.%d.", described, tables.Newest)
		fault = fault.Possible()
	default:
		fault.Message = finding.Textf("kubelet 1.%d has no %s.", s.minor, described)
	}
	return fault
}

// removedFlags is all that is known about a release older than the tables.
func removedFlags(s *start) {
	for _, flag := range s.node.Flags {
		if removedIn := tables.Flags().RemovedIn(flag.Name); removedIn != 0 && removedIn <= s.minor {
			s.add(s.unknownFlag(flag))
		}
	}
}

// files reports the faults in the form of the configuration files.
func files(s *start) {
	for _, found := range s.node.Faults {
		fault := finding.ConfigRejected.
			At(pos.Origin{File: found.File, Line: found.Line}, "kubelet cannot load this file: %s.", found.Err).
			Stopping().Fixf("Correct the file.")
		if found.Field != "" {
			fault = fault.About(finding.Field(found.Field))
		}
		s.add(fault)
	}
}

// dropInsOf129 is a late rule, because the real kubelet is always asked with the variable set.
func dropInsOf129(s *start) {
	const variable = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"
	if flag := s.last["config-dir"]; flag.Value != "" && s.minor < kubeletconfig.MinDropInMinor {
		s.add(flagFault(flag, "kubelet 1.29 takes --config-dir only with %s set.", variable).
			Lacking(finding.Setting(variable)).Possible().Fixf("Set that variable in the service, or upgrade kubelet."))
	}
}
