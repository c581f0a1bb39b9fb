package check

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// credentials finds what keeps kubelet from getting or using its credentials. Nothing of their content is kept.
func credentials(s *start.Start) []finding.Finding {
	kubeconfig := fileOfFlag(s, "--kubeconfig")
	bootstrap := fileOfFlag(s, "--bootstrap-kubeconfig")
	findings := slices.Concat(selfSignedPair(s), earlyRegistration(s, kubeconfig, bootstrap))
	switch {
	case s.Predicted && kubeconfig.path == "" && bootstrap.path == "":
		return append(findings, finding.KubeconfigUnset.
			At(s.Service.Today.Origin, "kubelet has no --kubeconfig, so it runs by itself, and no Node appears.").
			Lacking(finding.Flag("kubeconfig")).About(finding.KubeletService).
			Fixf("Pass --kubeconfig=%s and --bootstrap-kubeconfig=%s, or %s.",
				s.Paths.Path(target.Kubeconfig), s.Paths.Path(target.BootstrapKubeconfig), trace.Reinstall))
	case bootstrap.path != "" && !bootstrap.isMissing(s):
		return findings // kubelet can then ask the cluster for new credentials.
	case s.Predicted && bootstrap.path == "" && kubeconfig.isMissing(s):
		return append(findings, finding.FileMissing.At(kubeconfig.at,
			"kubelet has no --bootstrap-kubeconfig, so it cannot get the credentials for %s, and stops.", kubeconfig.path).
			Lacking(finding.Flag("bootstrap-kubeconfig")).Stopping().
			Fixf("Pass --bootstrap-kubeconfig=%s, which kubeadm join writes.", s.Paths.Path(target.BootstrapKubeconfig)))
	case kubeconfig.isMissing(s):
		return append(findings, missing(s, finding.FileMissing, kubeconfig)...)
	case kubeconfig.state == awaitsKubeadm:
		// kubeadm join writes only the bootstrap file, and under its own name.
		return append(findings, missing(s, finding.FileMissing, bootstrap)...)
	}
	return append(findings, damagedKubeconfig(s, kubeconfig.path)...)
}

// earlyRegistration finds a kubelet that can register as soon as the machine boots, before kubeadm has given it flags.
func earlyRegistration(s *start.Start, kubeconfigs ...namedFile) []finding.Finding {
	isWaiting := s.FlagsFile.Content == nil && s.Process == nil && !s.Options.IgnoresFlagsFile
	if !isWaiting || fileOfFlag(s, "--config").state != usable {
		return nil
	}
	for _, file := range kubeconfigs {
		if file.path != "" && s.Target.Files.Exists(file.path) {
			return one(finding.RegistersEarly.At(pos.Origin{File: file.path},
				"With these credentials kubelet can register at boot, before %s exists, and so without its taints and labels.",
				s.FlagsFile.File).
				Fixf("Delete the file from the image, and let kubeadm join write it."))
		}
	}
	return nil
}

func damagedKubeconfig(s *start.Start, name string) []finding.Finding {
	// A predicted join has only stand-ins for its credentials.
	if !s.IsFinal || s.Predicted || !s.Paths.IsAbs(name) {
		return nil
	}
	content, err := s.Target.Files.ReadFile(name)
	if err != nil {
		return nil
	}
	const fix = "Restore it, or join the node again."
	var kubeconfig *struct {
		Users []struct{ User map[string]any }
	}
	if yaml.Unmarshal(content, &kubeconfig) != nil || kubeconfig == nil {
		return one(finding.KubeconfigInvalid.At(pos.Origin{File: name},
			"kubelet's kubeconfig is empty or does not parse, and there is no bootstrap file to make another from.").
			Stopping().Fixf(fix))
	}
	// kubeadm writes one user. Of several, some may be unused.
	if len(kubeconfig.Users) != 1 {
		return nil
	}
	certificateFile, _ := kubeconfig.Users[0].User["client-certificate"].(string)
	keyFile, _ := kubeconfig.Users[0].User["client-key"].(string)
	return damagedPair(s, certificateFile, keyFile, fix)
}

// selfSignedPair judges kubelet's own serving certificate and key, if it will use them and not make them anew.
func selfSignedPair(s *start.Start) []finding.Finding {
	config := s.Config.Effective
	hasOther := config.Text("tlsCertFile")+config.Text("tlsPrivateKeyFile") != "" ||
		config.Meaning("serverTLSBootstrap") == "true"
	if hasOther || config.Meaning("enableServer") == "false" || s.Config.Unreadable != nil {
		return nil
	}
	dir := certificateFolder(s)
	certificateFile := s.Paths.Path(dir, "kubelet.crt")
	keyFile := s.Paths.Path(dir, "kubelet.key")
	if !s.Paths.IsAbs(dir) || s.Target.Lacks(certificateFile) && s.Target.Lacks(keyFile) {
		return nil
	}
	return damagedPair(s, certificateFile, keyFile, "Delete kubelet.crt and kubelet.key, and kubelet makes them anew.")
}

func certificateFolder(s *start.Start) string {
	return cmp.Or(s.Command.Value("cert-dir"), "/var/lib/kubelet/pki")
}

// damagedPair reports one file of a pair, since both have the same remedy and may be the same file.
func damagedPair(s *start.Start, certificateFile, keyFile, fix string) []finding.Finding {
	for _, file := range []struct{ name, kind string }{{certificateFile, certificate}, {keyFile, privateKey}} {
		at := pos.Origin{File: file.name}
		var found finding.Finding
		switch {
		case stateOf(s.Target, file.name) == absent:
			found = finding.FileMissing.At(at, "kubelet's own %s does not exist, and kubelet stops without it.", file.kind).
				Lacking(finding.File(file.name))
		case lacksPEM(s.Target, file.name, file.kind):
			found = finding.CertificateInvalid.At(at, "This file holds no %s in PEM form, so kubelet stops.", file.kind)
		default:
			continue
		}
		return one(found.Stopping().Pending().Fixf("%s", fix))
	}
	return nil
}
