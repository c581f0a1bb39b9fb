package launcher

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
)

// Settings say how to start kubelet. Released images hold them, so their JSON never changes; a new format gets a new
// type and version.
type Settings struct {
	Kubelet     string            `json:"kubelet"`
	DefaultArgs []string          `json:"default_args"`
	FlagsFile   string            `json:"flags_file"`
	ExtraArgs   []string          `json:"extra_args,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	Log         logfile.Log       `json:"log"`
}

// storedV1 is version 1 of the settings file.
type storedV1 struct {
	Version int `json:"version"`
	Settings
}

// ParseSettings reads a settings file. With an error it still returns the fields that it could read.
func ParseSettings(data []byte) (Settings, error) {
	var stored storedV1
	source, err := text.Decode(data)
	if err == nil {
		err = json.Unmarshal([]byte(source), &stored)
	}
	switch {
	case stored.Version > 1:
		return stored.Settings, fmt.Errorf("it is from a newer kubeletsvc (format %d)", stored.Version)
	case err != nil:
		return stored.Settings, fmt.Errorf("it is damaged: %w", err)
	case stored.Version < 1 || stored.Kubelet == "" || stored.FlagsFile == "":
		return stored.Settings, errors.New("it lacks version, kubelet or flags_file")
	}
	return stored.Settings, nil
}

// Encode returns the settings file, with one argument on each line.
func (s Settings) Encode() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(storedV1{1, s}); err != nil {
		panic(err) // Plain data always encodes.
	}
	return out.Bytes()
}

// Equivalent reports whether kubelet would behave the same under both.
func (s Settings) Equivalent(other Settings) bool {
	return samePath(s.Kubelet, other.Kubelet) &&
		samePath(s.FlagsFile, other.FlagsFile) &&
		samePath(s.Log.Path, other.Log.Path) &&
		s.Log.MaxBytes == other.Log.MaxBytes &&
		s.Log.MaxFiles == other.Log.MaxFiles &&
		maps.Equal(s.Environment, other.Environment) &&
		flags.Equivalent(s.DefaultArgs, other.DefaultArgs) &&
		flags.Equivalent(s.ExtraArgs, other.ExtraArgs)
}

// samePath ignores case in a path that begins with a drive, as Windows does.
func samePath(a, b string) bool {
	hasDrive := strings.Index(a, ":") == 1
	return a == b || hasDrive && strings.EqualFold(a, b)
}

// Redacted hides the environment's values.
func (s Settings) Redacted() Settings {
	s.Environment = maps.Clone(s.Environment)
	for name := range s.Environment {
		s.Environment[name] = secret.Hidden
	}
	return s
}

// Args returns kubelet's arguments in order: our defaults, the flags file, then extra_args.
func (s Settings) Args(fromFile []string) []string {
	return slices.Concat(s.DefaultArgs, fromFile, s.ExtraArgs)
}

// KubeletAnswersSCM reports whether the launcher is itself a Windows service's binPath.
func (s Settings) KubeletAnswersSCM() bool {
	return flags.Meaning(s.DefaultArgs).Value("windows-service") == "true"
}
