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
	args    []flags.Word
	parsed  []flags.Flag
	// last has the last flag of each name.
	last map[string]flags.Flag
	// isAnyRelease means that minor only stands in for a release that is not known.
	isAnyRelease bool
	// staged is the path of the main file if a join has yet to write it.
	staged string
}

func newStart(sources kubeletconfig.Sources) start {
	node := kubeletconfig.Merge(sources.Staged())
	s := start{
		minor:   sources.Minor,
		windows: sources.Windows,
		node:    node,
		config:  node.Effective,
		args:    sources.Args,
		parsed:  flags.Parse(flags.Texts(sources.Args)),
		last:    map[string]flags.Flag{},
	}
	for _, flag := range s.parsed {
		s.last[flag.Name] = flag
	}
	if sources.AwaitsJoin() {
		s.staged = node.Sources.Main.Path
	}
	return s
}

// mayBeNewer reports whether the release may know names that the tables lack.
func (s start) mayBeNewer() bool { return s.minor > tables.Newest || s.isAnyRelease }

func (s start) has(path string) bool {
	_, known := tables.Fields().Find(path, s.minor)
	return known
}

// text returns a field's value. kubelet ignores a field that its release lacks, so that has no value.
func (s start) text(path string) string {
	if !s.has(path) {
		return ""
	}
	return s.config.Text(path)
}

func (s start) isOn(path string) bool { return s.text(path) == "true" }

func (s start) number(path string) float64 {
	number, _ := strconv.ParseFloat(s.text(path), 64)
	return number
}

func (s start) duration(path string) time.Duration {
	duration, _ := time.ParseDuration(s.text(path))
	return duration
}

func (s start) words(path string) []string {
	var words []string
	for _, item := range s.config.Items(path) {
		words = append(words, fmt.Sprint(item))
	}
	return words
}

// gate reports whether a gate is on. A gate that has been removed stays as it last was.
func (s start) gate(name string) bool {
	if removedIn := tables.FeatureGates().RemovedIn(name); removedIn != 0 && s.minor >= removedIn {
		last, _ := tables.FeatureGates().Latest(name)
		return last.Default
	}
	return s.config.Gate(name, s.minor)
}

// isBaked reports whether a field is set by something that a join does not write.
func (s start) isBaked(path string) bool {
	setting, isSet := s.config[path]
	return isSet && !setting.Default && (setting.Flag != "" || setting.File != s.staged)
}

// fieldFault blames the first of the fields that somebody set. Before a join, the fault is certain only if all the
// fields are baked in, because the cluster's configuration can set the others.
func (s start) fieldFault(fields []string, message, fix string) finding.Finding {
	fault := finding.ConfigRejected.At(pos.Origin{}, "%s", message).Fixf("%s", fix).Stopping()
	for _, path := range fields {
		if !s.isBaked(path) {
			fault = fault.CertainIf(s.staged == "")
			continue
		}
		setting := s.config[path]
		fault.At = cmp.Or(fault.At, setting.Origin)
		if setting.Flag != "" {
			fault.Rule = finding.FlagRejected
			fault = fault.About(finding.Flag(flagName(setting)))
		}
	}
	for _, path := range fields {
		if len(fields) > 1 && !s.isBaked(path) {
			fault = fault.Lacking(finding.Field(path))
		} else {
			fault = fault.About(finding.Field(path))
		}
	}
	return fault
}

// valueFault says that one field has a value that kubelet refuses.
func (s start) valueFault(path, wanted string) finding.Finding {
	message := fmt.Sprintf("kubelet refuses %q for %s.", s.config.Text(path), s.name(path))
	return s.fieldFault([]string{path}, message, "Make it "+wanted+".")
}

// name gives a field's path, and its flag if that is what set it.
func (s start) name(path string) string {
	if flag := flagName(s.config[path]); flag != "" {
		return fmt.Sprintf("%s (--%s)", path, flag)
	}
	return path
}

func flagName(setting kubeletconfig.Setting) string {
	argument, _, _ := strings.Cut(setting.Flag, " ")
	return flags.Parse([]string{argument})[0].Name
}

func (s start) flagFault(flag flags.Flag, message, fix string) finding.Finding {
	return finding.FlagRejected.At(s.args[flag.Index].Origin, "%s", message).
		About(finding.Flag(flag.Name)).Fixf("%s", fix).Stopping()
}

// isComputed reports whether a flag has text that is worked out at each start, so that we do not know it.
func (s start) isComputed(flag flags.Flag) bool {
	words := s.args[flag.Index : flag.Index+len(flag.Args)]
	return slices.ContainsFunc(words, func(word flags.Word) bool { return word.Computed })
}
