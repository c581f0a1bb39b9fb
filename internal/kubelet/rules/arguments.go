package rules

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// arguments checks each flag's name and the form of its value.
func arguments(s start) []Fault {
	var faults []Fault
	for _, flag := range s.parsed {
		known, exists := tables.Flags().Find(flag.Name, s.minor)
		_, err := kubeletconfig.ParseFlagValue(known.Type, flag.Value)
		isForOtherOS := known.OS != "" && (known.OS == "windows") != s.windows
		fault := func(message, fix string) { faults = append(faults, s.flagFault(Flag, flag, message, fix)) }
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

func (s start) unknownFlag(flag flags.Flag) Fault {
	fault := s.flagFault(Flag, flag, "", "Remove it.")
	explainUnknown(&fault, tables.Flags(), flag.Name, "flag --"+flag.Name, s.minor)
	field := text.Closest(strings.ReplaceAll(flag.Name, "-", ""), tables.Fields().Names(s.minor))
	meant := text.Closest(flag.Name, tables.Flags().Names(s.minor))
	switch {
	case flags.IsKnown(flag.Name):
	case meant != "":
		fault.Fix = fmt.Sprintf("Write --%s, if that is what you meant.", meant)
	case field != "":
		fault.Fix = fmt.Sprintf("Remove it, and set the configuration field %s.", field)
	}
	return fault
}

// history is what the tables of flags and of gates both know about a name.
type history interface {
	AddedIn(name string) int
	RemovedIn(name string) int
}

// explainUnknown says why a release lacks a name, and how sure that is.
func explainUnknown(fault *Fault, table history, name, described string, minor int) {
	removedIn := table.RemovedIn(name)
	addedIn := table.AddedIn(name)
	fault.Name = name
	fault.UnknownName = true
	fault.otherRelease = removedIn > tables.Oldest || addedIn != 0
	switch {
	case removedIn != 0 && removedIn <= minor:
		fault.Message = fmt.Sprintf("kubelet has no %s from 1.%d on, and this one is 1.%d.",
			described, removedIn, minor)
	case addedIn > minor:
		fault.Message = fmt.Sprintf("kubelet has the %s only from 1.%d on, and this one is 1.%d.",
			described, addedIn, minor)
	case minor > tables.NewestComplete:
		fault.Message = fmt.Sprintf("kubelet has no %s, unless it was added after 1.%d.",
			described, tables.NewestComplete)
		fault.Certain = false
	default:
		fault.Message = fmt.Sprintf("kubelet 1.%d has no %s.", minor, described)
	}
}

// removedFlags is all that is known about a release older than the tables.
func removedFlags(sources kubeletconfig.Sources) []Fault {
	s := newStart(sources)
	var faults []Fault
	for _, flag := range s.parsed {
		if removedIn := flags.RemovedIn(flag.Name); removedIn != 0 && removedIn <= s.minor {
			faults = append(faults, s.unknownFlag(flag))
		}
	}
	return faults
}

// files reports the faults in the form of the configuration files.
func files(s start) []Fault {
	var faults []Fault
	for _, found := range s.node.Faults {
		fault := Fault{
			Subject: File,
			Message: fmt.Sprintf("kubelet cannot load this file: %s.", found.Err),
			Fix:     "Correct the file.",
			Origin:  pos.Origin{File: found.File, Line: found.Line},
			Certain: true,
		}
		if found.Field != "" {
			fault.Fields = []string{found.Field}
		}
		faults = append(faults, fault)
	}
	if flag := s.last["config-dir"]; flag.Value != "" && s.minor < kubeletconfig.MinDropInMinor {
		fault := s.flagFault(Flag, flag,
			"kubelet 1.29 takes --config-dir only with KUBELET_CONFIG_DROPIN_DIR_ALPHA set.",
			"Set that variable in the service, or upgrade kubelet.")
		fault.Certain = false
		// The real kubelet is always asked with that variable set, so its answer says nothing about this.
		fault.Late = true
		fault.UnlessVariable = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"
		faults = append(faults, fault)
	}
	return faults
}
