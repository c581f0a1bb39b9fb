package launcher

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
)

// Settings say how to start kubelet.
type Settings struct {
	Kubelet     string
	DefaultArgs []string
	FlagsFile   string
	ExtraArgs   []string
	Environment map[string]string
	Log         logfile.Log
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
