package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// KubeconfigInvalid is the code for a node's kubeconfig that is empty or does not parse.
const KubeconfigInvalid report.Code = "kubeconfig-invalid"

// credentials finds damage to the files that kubelet keeps for itself.
func credentials(s *start.Snapshot) []report.Finding {
	own := s.Machine.Credentials
	findings := firstDamaged(s, own.Serving, "Delete kubelet.crt and kubelet.key, and kubelet makes them anew.")
	bootstrap := s.Machine.File(start.BootstrapFlag)
	if bootstrap.Path != "" && !isMissing(s, bootstrap) {
		return findings // kubelet can then ask the cluster for new credentials.
	}
	const fix = "Restore it, or join the node again."
	if own.KubeconfigDamaged {
		name := s.Machine.File(start.KubeconfigFlag).Path
		finding := KubeconfigInvalid.Warnf(pos.Origin{File: name},
			"kubelet's kubeconfig is empty or does not parse, and there is no bootstrap file to make another from.").
			Fixf(fix).Stopping()
		findings = append(findings, gap(s, finding, s.Paths.Base(name)))
	}
	return append(findings, firstDamaged(s, own.Client, fix)...)
}

// firstDamaged reports one file of a pair, since both have the same remedy and may be the same file.
func firstDamaged(s *start.Snapshot, pair []start.NamedFile, fix string) []report.Finding {
	for _, file := range pair {
		at := pos.Origin{File: file.Path}
		kind := strings.ToLower(start.PEMKind(file.Setting))
		var finding report.Finding
		switch file.State {
		case start.FileAbsent:
			finding = FileMissing.Warnf(at, "kubelet's own %s does not exist, and kubelet stops without it.", kind)
		case start.FileNotPEM:
			finding = CertificateInvalid.Warnf(at, "This file holds no %s in PEM form, so kubelet stops.", kind)
		default:
			continue
		}
		return one(gap(s, finding.Fixf("%s", fix).Stopping(), s.Paths.Base(file.Path)))
	}
	return nil
}
