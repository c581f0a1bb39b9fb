package rules

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// arguments checks each flag's name and the form of its value.
func arguments(s start) []finding.Finding {
	var faults []finding.Finding
	for _, flag := range s.parsed {
		known, exists := tables.Flags().Find(flag.Name, s.minor)
		_, err := kubeletconfig.ParseFlagValue(known.Type, flag.Value)
		isForOtherOS := known.OS != "" && (known.OS == "windows") != s.windows
		fault := func(message, fix string) { faults = append(faults, s.flagFault(flag, message, fix)) }
		switch {
		case flag.Name == "" && (flag.Value == "--" || s.isComputed(flag)):
		case flag.Name == "":
			fault(fmt.Sprintf("%q is not a flag, and kubelet takes nothing else.", flag.Value),
				"Write each argument as --name=value.")
		case !exists:
			faults = append(faults, s.unknownFlag(flag))
		case isForOtherOS:
			fault(fmt.Sprintf("kubelet has --%s only on %s.", flag.Name, known.OS), "Remove it.")
		case flag.LacksValue() && len(flag.Args) == 1:
			fault(fmt.Sprintf("--%s needs a value.", flag.Name), fmt.Sprintf("Write --%s=VALUE.", flag.Name))
		case err != nil && !s.isComputed(flag):
			fault(fmt.Sprintf("kubelet cannot read the value of --%s.", flag.Name), fmt.Sprintf("Make it %s.", err))
		}
	}
	return faults
}

func (s start) unknownFlag(flag flags.Flag) finding.Finding {
	fault := s.flagFault(flag, "", "Remove it.")
	fault = s.explainUnknown(fault, tables.Flags(), flag.Name, "flag --"+flag.Name)
	field := text.Closest(strings.ReplaceAll(flag.Name, "-", ""), tables.Fields().Names(s.minor))
	meant := text.Closest(flag.Name, tables.Flags().Names(s.minor))
	switch {
	case flags.IsKnown(flag.Name):
	case meant != "":
		fault = fault.Fixf("Write --%s, if that is what you meant.", meant)
	case field != "":
		fault = fault.Fixf("Remove it, and set the configuration field %s.", field)
	}
	return fault
}

// history is what the tables of flags and of gates both know about a name.
type history interface {
	AddedIn(name string) int
	RemovedIn(name string) int
}

// explainUnknown says why a release lacks a name, and how sure that is.
func (s start) explainUnknown(fault finding.Finding, table history, name, described string) finding.Finding {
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
func removedFlags(s start) []finding.Finding {
	var faults []finding.Finding
	for _, flag := range s.parsed {
		if removedIn := flags.RemovedIn(flag.Name); removedIn != 0 && removedIn <= s.minor {
			faults = append(faults, s.unknownFlag(flag))
		}
	}
	return faults
}

// files reports the faults in the form of the configuration files.
func files(s start) []finding.Finding {
	var faults []finding.Finding
	for _, found := range s.node.Faults {
		fault := finding.ConfigRejected.
			At(pos.Origin{File: found.File, Line: found.Line}, "kubelet cannot load this file: %s.", found.Err).
			Stopping().Fixf("Correct the file.")
		if found.Field != "" {
			fault = fault.About(finding.Field(found.Field))
		}
		faults = append(faults, fault)
	}
	return faults
}

// dropInsOf129 is a late rule, because the real kubelet is always asked with the variable set.
func dropInsOf129(s start) []finding.Finding {
	const variable = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"
	flag := s.last["config-dir"]
	if flag.Value == "" || s.minor >= kubeletconfig.MinDropInMinor {
		return nil
	}
	fault := s.flagFault(flag, "kubelet 1.29 takes --config-dir only with "+variable+" set.",
		"Set that variable in the service, or upgrade kubelet.")
	return []finding.Finding{fault.Lacking(finding.Setting(variable)).Possible()}
}
