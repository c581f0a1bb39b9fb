package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// The codes for files that the command line or the configuration names.
const (
	FileMissing        report.Code = "file-missing"
	CertificateInvalid report.Code = "certificate-invalid"
	ResolverMissing    report.Code = "resolver-missing"
)

// namedFiles finds the files that kubelet is told to read, and will not find.
func namedFiles(s *start.Snapshot) []report.Finding {
	needed := []string{start.ConfigFlag, start.ClientCAField}
	// kubelet opens the serving pair even where serverTLSBootstrap would give it another.
	if s.Config.Effective.Meaning("enableServer") != "false" {
		needed = append(needed, start.TLSCertField, start.TLSKeyField)
	}
	var findings []report.Finding
	for _, setting := range needed {
		file := s.Machine.File(setting)
		if isMissing(s, file) {
			findings = append(findings, missingFile(s, FileMissing, file))
		} else if file.State == start.FileNotPEM {
			kind := strings.ToLower(start.PEMKind(setting))
			finding := CertificateInvalid.Warnf(file.Origin,
				"%s names %s, which holds no %s in PEM form, so kubelet stops.", setting, file.Path, kind).
				Fixf("Put the %s there in PEM form.", kind).Stopping()
			findings = append(findings, gap(s, finding, s.Paths.Base(file.Path)))
		}
	}
	return slices.Concat(findings, missingKubeconfig(s), missingResolver(s))
}

// isMissing is false for a file that kubeadm has yet to write, or that is made at each boot.
func isMissing(s *start.Snapshot, file start.NamedFile) bool {
	return file.State == start.FileAbsent || file.State == start.FileFromKubeadm && s.Joined && s.Final
}

func missingFile(s *start.Snapshot, code report.Code, file start.NamedFile) report.Finding {
	finding := code.Warnf(file.Origin,
		"%s names %s, which does not exist, and kubelet stops without it.", file.Setting, file.Path).
		Fixf("Put it there before kubelet starts, or correct the path.")
	return gap(s, finding.Stopping(), s.Paths.Base(file.Path))
}

// missingKubeconfig allows for kubelet making its kubeconfig from the bootstrap one.
func missingKubeconfig(s *start.Snapshot) []report.Finding {
	kubeconfig := s.Machine.File(start.KubeconfigFlag)
	bootstrap := s.Machine.File(start.BootstrapFlag)
	switch {
	case bootstrap.Path != "" && !isMissing(s, bootstrap):
		return nil
	case isMissing(s, kubeconfig):
		return one(missingFile(s, FileMissing, kubeconfig))
	case kubeconfig.State == start.FileFromKubeadm && bootstrap.Path != "":
		// kubeadm join writes only the bootstrap file, and under its own name.
		return one(missingFile(s, FileMissing, bootstrap))
	}
	return nil
}

// missingResolver is never an error, because kubelet reads the file only when it starts a pod.
func missingResolver(s *start.Snapshot) []report.Finding {
	file := s.Machine.File(start.ResolverField)
	if s.OS != target.Linux || file.State != start.FileAbsent {
		return nil
	}
	return one(ResolverMissing.Warnf(file.Origin,
		"resolvConf names %s, which does not exist, so kubelet can start no pod.", file.Path).
		Fixf("Name a file that exists, such as /etc/resolv.conf, or start the service that writes this one."))
}
