package check

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// credentials finds what keeps kubelet from getting or using its credentials. Nothing of their content is kept.
func credentials(p *pass) {
	kubeconfig := p.fileOfFlag("kubeconfig")
	bootstrap := p.fileOfFlag("bootstrap-kubeconfig")
	earlyRegistration(p, kubeconfig.path, bootstrap.path)
	switch {
	case p.Predicted && kubeconfig.path == "" && bootstrap.path == "":
		p.add(finding.KubeconfigUnset.
			At(p.Service.Today.Origin, "kubelet has no --kubeconfig, so it runs by itself, and no Node appears.").
			Lacking(finding.Flag("kubeconfig")).About(finding.KubeletService).
			Fixf("Pass --kubeconfig=%s and --bootstrap-kubeconfig=%s, or %s.",
				p.Paths.Path(target.Kubeconfig), p.Paths.Path(target.BootstrapKubeconfig), trace.Reinstall))
	case bootstrap.path != "" && !p.isMissing(bootstrap):
		// kubelet can then ask the cluster for new credentials.
	case p.Predicted && bootstrap.path == "" && p.isMissing(kubeconfig):
		p.add(finding.FileMissing.At(kubeconfig.at,
			"kubelet has no --bootstrap-kubeconfig, so it cannot get the credentials for %s, and stops.", kubeconfig.path).
			Lacking(finding.Flag("bootstrap-kubeconfig")).Stopping().
			Fixf("Pass --bootstrap-kubeconfig=%s, which kubeadm join writes.", p.Paths.Path(target.BootstrapKubeconfig)))
	case p.isMissing(kubeconfig):
		p.requireFile(finding.FileMissing, kubeconfig)
	case kubeconfig.state == awaitsKubeadm:
		// kubeadm join writes only the bootstrap file, and under its own name.
		p.requireFile(finding.FileMissing, bootstrap)
	case p.IsFinal && !p.Predicted && p.Paths.IsAbs(kubeconfig.path):
		// A predicted join has only stand-ins for its credentials.
		damagedKubeconfig(p, kubeconfig.path)
	}
}

// earlyRegistration finds a kubelet that can register as soon as the machine boots, before kubeadm has given it flags.
func earlyRegistration(p *pass, kubeconfigs ...string) {
	isWaiting := p.FlagsFile.Content == nil && p.Process == nil && !p.Options.IgnoresFlagsFile
	if !isWaiting || p.fileOfFlag("config").state != usable {
		return
	}
	if at := slices.IndexFunc(kubeconfigs, func(name string) bool { return name != "" && p.files.Exists(name) }); at >= 0 {
		p.add(finding.RegistersEarly.In(kubeconfigs[at],
			"With these credentials kubelet can register at boot, before %s exists, and so without its taints and labels.",
			p.FlagsFile.File).Fixf("Delete the file from the image, and let kubeadm join write it."))
	}
}

func damagedKubeconfig(p *pass, name string) {
	const fix = "Restore it, or join the node again."
	var kubeconfig *struct {
		Users []struct{ User map[string]any }
	}
	switch content, err := p.files.ReadFile(name); {
	case err != nil:
	case yaml.Unmarshal(content, &kubeconfig) != nil || kubeconfig == nil:
		p.add(finding.KubeconfigInvalid.In(name,
			"kubelet's kubeconfig is empty or does not parse, and there is no bootstrap file to make another from.").
			Stopping().Fixf(fix))
	case len(kubeconfig.Users) == 1: // kubeadm writes one user. Of several, some may be unused.
		user := kubeconfig.Users[0].User
		damagedPair(p, valueAt[string](user, "client-certificate"), valueAt[string](user, "client-key"), fix)
	}
}

// selfSignedPair judges kubelet's own serving certificate and key, if it will use them and not make them anew.
func selfSignedPair(p *pass) {
	hasOther := p.config.Text("tlsCertFile")+p.config.Text("tlsPrivateKeyFile") != "" ||
		p.config.Meaning("serverTLSBootstrap") == "true"
	certificateFile := p.Paths.Path(p.certificateFolder(), "kubelet.crt")
	keyFile := p.Paths.Path(p.certificateFolder(), "kubelet.key")
	isUsed := !hasOther && !p.isOff("enableServer") && p.Paths.IsAbs(p.certificateFolder())
	if isUsed && (!p.Target.Lacks(certificateFile) || !p.Target.Lacks(keyFile)) {
		damagedPair(p, certificateFile, keyFile, "Delete kubelet.crt and kubelet.key, and kubelet makes them anew.")
	}
}

func (p *pass) certificateFolder() string {
	return cmp.Or(p.Command.Value("cert-dir"), "/var/lib/kubelet/pki")
}

// damagedPair reports one file of a pair, since both have the same remedy and may be the same file.
func damagedPair(p *pass, certificateFile, keyFile, fix string) {
	for _, file := range []struct{ name, kind string }{{certificateFile, certificate}, {keyFile, privateKey}} {
		if stateOf(p.Target, file.name) == absent {
			p.stops(finding.FileMissing.In(file.name,
				"kubelet's own %s does not exist, and kubelet stops without it.", file.kind).
				Lacking(finding.File(file.name)).Fixf("%s", fix))
			return
		}
		if p.lacksPEM(file.name, file.kind) {
			p.stops(finding.CertificateInvalid.In(file.name, "This file holds no %s in PEM form, so kubelet stops.", file.kind).
				Fixf("%s", fix))
			return
		}
	}
}
