package start

import (
	"cmp"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Credentials describes the files that kubelet keeps for itself. Nothing of their content is kept.
type Credentials struct {
	// KubeconfigDamaged means that a node's kubeconfig is empty, or is not a YAML mapping.
	KubeconfigDamaged bool
	// Client has the certificate and the key that a node's kubeconfig names.
	Client []NamedFile
	// Serving has the self-signed certificate and its key, if kubelet will use them and not make them anew.
	Serving []NamedFile
}

func (s *Start) readCredentials(t *target.Target) Credentials {
	var found Credentials
	found.Serving = s.readSelfSigned(t)
	name := s.Machine.File(KubeconfigFlag).Path
	// A predicted join has only stand-ins for its credentials.
	if !s.IsFinal || s.Predicted || !t.Files.IsAbs(name) {
		return found
	}
	content, err := t.Files.ReadFile(name)
	if err != nil {
		return found
	}
	var kubeconfig *struct {
		Users []struct{ User map[string]any }
	}
	found.KubeconfigDamaged = yaml.Unmarshal(content, &kubeconfig) != nil || kubeconfig == nil
	// kubeadm writes one user. Of several, some may be unused.
	if found.KubeconfigDamaged || len(kubeconfig.Users) != 1 {
		return found
	}
	for _, field := range []string{"client-certificate", clientKeyField} {
		if path, _ := kubeconfig.Users[0].User[field].(string); t.Files.IsAbs(path) {
			found.Client = append(found.Client, pemFile(t, field, path))
		}
	}
	return found
}

func (s *Start) readSelfSigned(t *target.Target) []NamedFile {
	config := s.Config.Effective
	hasOther := config.Text(TLSCertField)+config.Text(TLSKeyField) != "" || config.Meaning("serverTLSBootstrap") == "true"
	if hasOther || config.Meaning("enableServer") == "false" || s.Config.Unreadable != nil {
		return nil
	}
	dir := cmp.Or(s.Command.Value("cert-dir"), "/var/lib/kubelet/pki")
	certificate := t.Files.Path(dir, "kubelet.crt")
	key := t.Files.Path(dir, "kubelet.key")
	if !t.Files.IsAbs(dir) || isAbsent(t, certificate) && isAbsent(t, key) {
		return nil
	}
	return []NamedFile{pemFile(t, TLSCertField, certificate), pemFile(t, TLSKeyField, key)}
}

func pemFile(t *target.Target, field, name string) NamedFile {
	file := NamedFile{Setting: field, Path: name, State: stateOf(t, name)}
	if lacksPEM(t, file) {
		file.State = FileNotPEM
	}
	return file
}
