// Package launcher starts kubelet with the flags that kubeadm's file holds at
// that moment, for service managers that cannot read the file themselves.
package launcher

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/logfile"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// Command is the guest program's subcommand that launches: "launch SETTINGS".
// Service definitions in released images hold it.
const Command = "launch"

// FormatVersion is that of the settings file.
const FormatVersion = 1

// Settings is the launcher's one file.
type Settings struct {
	Version     int               `json:"version"`
	Kubelet     string            `json:"kubelet"`
	DefaultArgs []string          `json:"default_args"`
	FlagsFile   string            `json:"flags_file"`
	ExtraArgs   []string          `json:"extra_args,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	Log         logfile.Log       `json:"log"`
}

// ParseSettings reads a settings file.
func ParseSettings(data []byte) (Settings, error) {
	var s Settings
	source, err := text.Decode(data)
	if err == nil {
		err = json.Unmarshal([]byte(source), &s)
	}
	switch {
	case s.Version > FormatVersion:
		return s, fmt.Errorf("it is from a newer kubeletsvc (format %d)", s.Version)
	case err != nil:
		return s, fmt.Errorf("it is damaged: %w", err)
	case s.Version < 1 || s.Kubelet == "" || s.FlagsFile == "":
		return s, errors.New("it lacks version, kubelet or flags_file")
	}
	return s, nil
}

// Encode returns the file, with one argument on each line.
func (s Settings) Encode() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(s); err != nil {
		panic(err) // Plain data always encodes.
	}
	return out.Bytes()
}

// Equivalent reports whether kubelet would behave the same under both.
func (s Settings) Equivalent(other Settings) bool {
	return tree.SameName(s.Kubelet, other.Kubelet) && tree.SameName(s.FlagsFile, other.FlagsFile) && tree.SameName(s.Log.Path, other.Log.Path) &&
		s.Log.MaxBytes == other.Log.MaxBytes && s.Log.MaxFiles == other.Log.MaxFiles && maps.Equal(s.Environment, other.Environment) &&
		flags.Equivalent(s.DefaultArgs, other.DefaultArgs) && flags.Equivalent(s.ExtraArgs, other.ExtraArgs)
}

// Redacted hides the environment's values.
func (s Settings) Redacted() Settings {
	s.Environment = maps.Clone(s.Environment)
	for name := range s.Environment {
		s.Environment[name] = "(hidden)"
	}
	return s
}

// Args is the one argument order: our defaults, the flags file, then extra_args.
func (s Settings) Args(fromFile []string) []string {
	return slices.Concat(s.DefaultArgs, fromFile, s.ExtraArgs)
}

// KubeletAnswersSCM reports whether the launcher is itself a Windows service's binPath.
func (s Settings) KubeletAnswersSCM() bool {
	return flags.Meaning(s.DefaultArgs).Value("windows-service") == "true"
}
