package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// start is one start of kubelet, as the rules look at it.
type start struct {
	minor   int
	windows bool
	node    kubeletconfig.Node
	config  kubeletconfig.Config
	// last has the last flag of each name.
	last map[string]flags.Flag
	// isAnyRelease means that minor only stands in for a release that is not known.
	isAnyRelease bool
	// staged is the path of the main file if a join has yet to write it.
	staged string
	faults []finding.Finding
}

func newStart(sources kubeletconfig.Sources) *start {
	node := kubeletconfig.Merge(sources.Staged())
	s := &start{minor: sources.Minor, windows: sources.Windows, node: node, config: node.Effective}
	s.last = map[string]flags.Flag{}
	for _, flag := range node.Flags {
		s.last[flag.Name] = flag
	}
	if sources.Main == nil {
		s.staged = s.last["config"].Value
	}
	return s
}

// mayBeNewer reports whether the release may know names that the tables lack.
func (s *start) mayBeNewer() bool { return s.minor > tables.Newest || s.isAnyRelease }

func (s *start) has(path string) bool {
	_, known := tables.Fields().Find(path, s.minor)
	return known
}

// text returns a field's value. kubelet ignores a field that its release lacks, so that has no value.
func (s *start) text(path string) string {
	if !s.has(path) {
		return ""
	}
	return s.config.Text(path)
}

func (s *start) isOn(path string) bool { return s.text(path) == "true" }

func (s *start) number(path string) float64 {
	number, _ := strconv.ParseFloat(s.text(path), 64)
	return number
}

func (s *start) duration(path string) time.Duration {
	duration, _ := time.ParseDuration(s.text(path))
	return duration
}

func (s *start) words(path string) []string {
	if !s.has(path) {
		return nil
	}
	var words []string
	for _, item := range s.config.Items(path) {
		words = append(words, fmt.Sprint(item))
	}
	return words
}

// gate reports whether a gate is on. A gate that has been removed stays as it last was.
func (s *start) gate(name string) bool {
	if removedIn := tables.FeatureGates().RemovedIn(name); removedIn != 0 && s.minor >= removedIn {
		last, _ := tables.FeatureGates().Latest(name)
		return last.Default
	}
	return s.config.Gate(name, s.minor)
}

// isBaked reports whether a field is set by something that a join does not write.
func (s *start) isBaked(path string) bool {
	setting, isSet := s.config[path]
	return isSet && !setting.Default && (setting.Flag != "" || setting.File != s.staged)
}

func (s *start) isSet(path string) bool { return s.text(path) != "" }

// name gives a field's path, and its flag if that is what set it.
func (s *start) name(path string) string {
	if flag := s.config[path].FlagName; flag != "" {
		return fmt.Sprintf("%s (--%s)", path, flag)
	}
	return path
}

func (s *start) add(fault finding.Finding) { s.faults = append(s.faults, fault) }

// fields are the paths that a fault is in.
type fields []string

// fieldFault blames the first of the fields that somebody set. Before a join, the fault is certain only if all the
// fields are baked in, because the cluster's configuration can set the others.
func (s *start) fieldFault(paths fields, format string, args ...any) finding.Finding {
	fault := finding.ConfigRejected.At(pos.Origin{}, format, args...).Stopping()
	for _, path := range paths {
		if !s.isBaked(path) {
			fault = fault.CertainIf(s.staged == "")
			continue
		}
		setting := s.config[path]
		fault.At = cmp.Or(fault.At, setting.Origin)
		if setting.Flag != "" {
			fault.Rule = finding.FlagRejected
			fault = fault.About(finding.Flag(setting.FlagName))
		}
	}
	for _, path := range paths {
		if len(paths) > 1 && !s.isBaked(path) {
			fault = fault.Lacking(finding.Field(path))
		} else {
			fault = fault.About(finding.Field(path))
		}
	}
	return fault
}

// valueFault says that one field has a value that kubelet refuses.
func (s *start) valueFault(path, wanted string) finding.Finding {
	return s.fieldFault(fields{path}, "kubelet refuses %q for %s.", s.config.Text(path), s.name(path)).
		Fixf("Make it %s.", wanted)
}

// require refuses a field's value unless it is valid.
func (s *start) require(isValid bool, path, wanted string) {
	if !isValid {
		s.add(s.valueFault(path, wanted))
	}
}

// oneOf refuses a field's value unless it is among the allowed ones.
func (s *start) oneOf(path string, allowed ...string) {
	if s.has(path) && !slices.Contains(allowed, s.text(path)) {
		s.add(s.valueFault(path, "one of "+strings.TrimPrefix(strings.Join(allowed, ", "), ", ")))
	}
}

func flagFault(flag flags.Flag, format string, args ...any) finding.Finding {
	return finding.FlagRejected.At(flag.Origin, format, args...).About(finding.Flag(flag.Name)).Stopping()
}
