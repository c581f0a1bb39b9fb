package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

// Decode reads JSON-like values into a Spec and into a front's own options, and
// reports every bad one at once.
func Decode(operation Operation, managers []string, values map[string]any, own ...Option) (Spec, error) {
	s := Defaults()
	options := append(s.Options(operation, managers), own...)
	if _, hasStep := values[StepOption]; hasStep {
		options = append(options, Option{Name: StepOption, Value: Text((*string)(&s.Step))})
	}
	problems := []error{Set(options, values), s.ReportFiles.Spare(values)}
	if len(s.KubeadmConfigNames) > 0 && IsEmpty(values["kubeadm_config"]) {
		problems = append(problems,
			errors.New("kubeadm_config_names: it picks among the objects of kubeadm_config; set that too"))
	}
	if s.KubeletVersion != "" && operation == Install {
		problems = append(problems,
			errors.New("kubelet_version: an install is judged by the kubelet that it installs; use this with verify"))
	}
	if s.IgnoresFlagsFile && (operation != Verify || !IsEmpty(values["kubeadm_config"])) {
		problems = append(problems, errors.New("flags_file: none is only for a verify without kubeadm_config, "+
			"because an install and a join both rest on kubeadm's flags"))
	}
	isUnbooted := s.Root != "" && s.Root != "/"
	if isUnbooted && (s.VerifyMethod == "live" || s.VerifyMethod == "running") {
		problems = append(problems, fmt.Errorf(
			"verify_method: %s needs a booted guest, but root names an unbooted tree; use static", s.VerifyMethod))
	}
	return s, errors.Join(problems...)
}

// Set reads JSON-like values into the options of their names, and reports every bad one at once.
func Set(options []Option, values map[string]any) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(values)) {
		at := slices.IndexFunc(options, func(o Option) bool { return o.Name == name })
		switch {
		case at < 0:
			problems = append(problems, unknownOption(name, options))
		case !IsEmpty(values[name]):
			if err := options[at].set(values[name]); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	return errors.Join(problems...)
}

// IsEmpty reports whether a value means "use the default".
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value) == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil
}

func unknownOption(name string, options []Option) error {
	isInstalls := slices.Contains(names(new(Spec).Options(Install, nil)), name)
	if isInstalls && !slices.Contains(names(options), "root") && slices.Contains(names(options), "kubeadm_config") {
		return fmt.Errorf("%s: lint has no image for this option to apply to; use verify", name)
	}
	if isInstalls {
		return fmt.Errorf("%s: only an install takes this option; "+
			"to check flags or fields, use require_flags or expected_config", name)
	}
	if meant := text.Closest(name, names(options)); meant != "" {
		//nolint:staticcheck // The message is a question, so it ends with a question mark.
		return fmt.Errorf("%s: unknown option; did you mean %s?", name, meant)
	}
	return fmt.Errorf("%s: unknown option; the options are %s", name, strings.Join(names(options), ", "))
}

func names(options []Option) []string {
	list := make([]string, len(options))
	for i, option := range options {
		list[i] = option.Name
	}
	return list
}
