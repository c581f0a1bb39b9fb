package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// namedFiles finds the files that kubelet is told to read, and will not find.
func namedFiles(s *start.Start) []finding.Finding {
	needed := []string{start.ConfigFlag, start.ClientCAField}
	// kubelet opens the serving pair even where serverTLSBootstrap would give it another.
	if s.Config.Effective.Meaning("enableServer") != "false" {
		needed = append(needed, start.TLSCertField, start.TLSKeyField)
	}
	var findings []finding.Finding
	for _, setting := range needed {
		file := s.Machine.File(setting)
		if isMissing(s, file) {
			findings = append(findings, missingFile(s, finding.FileMissing, file))
		} else if file.State == start.FileNotPEM {
			kind := strings.ToLower(start.PEMKind(setting))
			fault := finding.CertificateInvalid.At(file.Origin,
				"%s names %s, which holds no %s in PEM form, so kubelet stops.", setting, file.Path, kind).
				About(finding.File(file.Path), subjectOf(file)).Fixf("Put the %s there in PEM form.", kind).Stopping()
			findings = append(findings, fault.Pending())
		}
	}
	return slices.Concat(findings, missingKubeconfig(s), missingResolver(s))
}

// isMissing is false for a file that kubeadm has yet to write, or that is made at each boot.
func isMissing(s *start.Start, file start.NamedFile) bool {
	return file.State == start.FileAbsent || file.State == start.FileFromKubeadm && s.Joined && s.IsFinal
}

func missingFile(s *start.Start, rule *finding.Rule, file start.NamedFile) finding.Finding {
	fault := rule.At(file.Origin,
		"%s names %s, which does not exist, and kubelet stops without it.", file.Setting, file.Path).
		Lacking(finding.File(file.Path)).About(subjectOf(file)).
		Fixf("Put it there before kubelet starts, or correct the path.")
	return fault.Stopping().Pending()
}

// missingKubeconfig allows for kubelet making its kubeconfig from the bootstrap one.
func missingKubeconfig(s *start.Start) []finding.Finding {
	kubeconfig := s.Machine.File(start.KubeconfigFlag)
	bootstrap := s.Machine.File(start.BootstrapFlag)
	switch {
	case bootstrap.Path != "" && !isMissing(s, bootstrap):
		return nil
	case s.Predicted && bootstrap.Path == "" && isMissing(s, kubeconfig):
		return one(finding.FileMissing.At(kubeconfig.Origin,
			"kubelet has no --bootstrap-kubeconfig, so it cannot get the credentials for %s, and stops.", kubeconfig.Path).
			Lacking(finding.Flag("bootstrap-kubeconfig")).Stopping().
			Fixf("Pass --bootstrap-kubeconfig=%s, which kubeadm join writes.", s.Paths.Path(target.BootstrapKubeconfig)))
	case isMissing(s, kubeconfig):
		return one(missingFile(s, finding.FileMissing, kubeconfig))
	case kubeconfig.State == start.FileFromKubeadm && bootstrap.Path != "":
		// kubeadm join writes only the bootstrap file, and under its own name.
		return one(missingFile(s, finding.FileMissing, bootstrap))
	}
	return nil
}

// missingResolver is never an error, because kubelet reads the file only when it starts a pod.
func missingResolver(s *start.Start) []finding.Finding {
	file := s.Machine.File(start.ResolverField)
	if s.OS != target.Linux || file.State != start.FileAbsent {
		return nil
	}
	return one(finding.ResolverMissing.At(file.Origin,
		"resolvConf names %s, which does not exist, so kubelet can start no pod.", file.Path).
		Lacking(finding.File(file.Path)).
		Fixf("Name a file that exists, such as /etc/resolv.conf, or start the service that writes this one."))
}

// subjectOf returns the flag or the field that names a file.
func subjectOf(file start.NamedFile) finding.Subject {
	if name, isFlag := strings.CutPrefix(file.Setting, "--"); isFlag {
		return finding.Flag(name)
	}
	return finding.Field(file.Setting)
}
