package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// credentials finds damage to the files that kubelet keeps for itself.
func credentials(s *start.Start) []finding.Finding {
	own := s.Machine.Credentials
	findings := firstDamaged(s, own.Serving, "Delete kubelet.crt and kubelet.key, and kubelet makes them anew.")
	bootstrap := s.Machine.File(start.BootstrapFlag)
	if bootstrap.Path != "" && !isMissing(s, bootstrap) {
		return findings // kubelet can then ask the cluster for new credentials.
	}
	const fix = "Restore it, or join the node again."
	if own.KubeconfigDamaged {
		name := s.Machine.File(start.KubeconfigFlag).Path
		fault := finding.KubeconfigInvalid.At(pos.Origin{File: name},
			"kubelet's kubeconfig is empty or does not parse, and there is no bootstrap file to make another from.").
			Fixf(fix).Stopping()
		findings = append(findings, fault.Pending())
	}
	return append(findings, firstDamaged(s, own.Client, fix)...)
}

// firstDamaged reports one file of a pair, since both have the same remedy and may be the same file.
func firstDamaged(s *start.Start, pair []start.NamedFile, fix string) []finding.Finding {
	for _, file := range pair {
		at := pos.Origin{File: file.Path}
		kind := strings.ToLower(start.PEMKind(file.Setting))
		var fault finding.Finding
		switch file.State {
		case start.FileAbsent:
			fault = finding.FileMissing.At(at, "kubelet's own %s does not exist, and kubelet stops without it.", kind).
				Lacking(finding.File(file.Path))
		case start.FileNotPEM:
			fault = finding.CertificateInvalid.At(at, "This file holds no %s in PEM form, so kubelet stops.", kind)
		default:
			continue
		}
		return one(fault.Fixf("%s", fix).Stopping().Pending())
	}
	return nil
}
