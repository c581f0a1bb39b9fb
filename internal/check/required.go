package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// requiredFlags holds the command line against the option require_flags.
func requiredFlags(s *start.Start) []finding.Finding {
	if len(s.Options.RequireFlags) == 0 {
		return nil
	}
	settings := s.Command.Settings()
	// A running kubelet is judged as it is, unless a restart is due anyway and has its own warning.
	if p := s.Process; p != nil && p.Args != nil && p.NewerFile == "" && !p.Redefined {
		settings = flags.Meaning(flags.Texts(s.Process.Args))
	}
	var findings []finding.Finding
	for _, required := range s.Options.RequireFlags {
		flag := flags.Parse([]string{required})[0]
		hasValue := strings.Contains(required, "=")
		if !settings.Has(flag.Name) || hasValue && !settings.Includes(flag) {
			findings = append(findings, finding.RequiredFlagMissing.At(s.Service.Today.Origin,
				"require_flags asks for %s, which is not in effect.", required).
				Lacking(finding.Flag(flag.Name)).
				Fixf("Add it to kubeletExtraArgs or extra_args. kubeadm's flags exist only once the node has joined."))
		}
	}
	return findings
}
