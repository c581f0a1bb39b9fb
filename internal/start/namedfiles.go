package start

import (
	"bytes"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// FileState says what is at a path.
type FileState int

// The states of a named file.
const (
	// FileUsable is also the state of a file that cannot be judged.
	FileUsable FileState = iota
	FileAbsent
	// FileFromKubeadm is absent, and kubeadm writes it at a join.
	FileFromKubeadm
	// FileVolatile is absent from an unbooted image, at a path under /run, which is filled at each boot.
	FileVolatile
	// FileNotPEM lacks the certificate or key that it should hold.
	FileNotPEM
)

// NamedFile is a file that the command line or the configuration names.
type NamedFile struct {
	// Setting is a flag such as --config, or a field such as tlsCertFile.
	Setting string
	// Origin is where it is named.
	pos.Origin
	// Path is empty if the setting has no value.
	Path  string
	State FileState
}

// File returns the file that a setting names. Its Path is empty if there is none.
func (m Machine) File(setting string) NamedFile {
	for _, file := range m.Files {
		if file.Setting == setting {
			return file
		}
	}
	return NamedFile{Setting: setting}
}

// The settings that name files.
const (
	ConfigFlag     = "--config"
	KubeconfigFlag = "--kubeconfig"
	BootstrapFlag  = "--bootstrap-kubeconfig"
	ClientCAField  = "authentication.x509.clientCAFile"
	TLSCertField   = "tlsCertFile"
	TLSKeyField    = "tlsPrivateKeyFile"
	ResolverField  = "resolvConf"
	clientKeyField = "client-key"
)

// PEMKind returns the words that end the heading of the PEM block which a field's file must hold.
func PEMKind(field string) string {
	if field == TLSKeyField || field == clientKeyField {
		return "PRIVATE KEY"
	}
	return "CERTIFICATE"
}

func (s *Start) readNamedFiles(t *target.Target) []NamedFile {
	var files []NamedFile
	for _, flag := range []string{ConfigFlag, KubeconfigFlag, BootstrapFlag} {
		files = append(files, s.fileOfFlag(t, flag))
	}
	for _, field := range []string{ClientCAField, TLSCertField, TLSKeyField} {
		file := s.fileOfField(t, field)
		if lacksPEM(t, file) {
			file.State = FileNotPEM
		}
		files = append(files, file)
	}
	return append(files, s.fileOfField(t, ResolverField))
}

func lacksPEM(t *target.Target, file NamedFile) bool {
	content, err := t.Files.ReadFile(file.Path)
	return err == nil && t.Files.IsAbs(file.Path) && !bytes.Contains(content, []byte(PEMKind(file.Setting)+"-----"))
}

func (s *Start) fileOfFlag(t *target.Target, setting string) NamedFile {
	file := NamedFile{Setting: setting}
	for _, flag := range s.Command.Flags() {
		if "--"+flag.Name != setting {
			continue
		}
		value := s.Command.Args[flag.Index+len(flag.Args)-1]
		file = NamedFile{Setting: setting, Origin: value.Origin, Path: flag.Value}
		if !value.Computed {
			file.State = stateOf(t, flag.Value)
		}
	}
	return file
}

func (s *Start) fileOfField(t *target.Target, field string) NamedFile {
	setting := s.Config.Effective[field]
	name, _ := setting.Value.(string)
	if setting.Flag != "" {
		file := s.fileOfFlag(t, "--"+flags.Parse(strings.SplitN(setting.Flag, " ", 2))[0].Name)
		file.Setting = field
		return file
	}
	file := NamedFile{Setting: field, Origin: setting.Origin, Path: name, State: stateOf(t, name)}
	// kubelet looks for a relative path beside its main file. On Windows a path without a drive is relative too.
	main := s.Command.Value("config")
	beside := t.Files.Path(t.Files.Dir(main), name)
	switch {
	case name == "" || !t.Files.Same(setting.File, main):
	case !t.Files.IsAbs(name), t.Files.IsWindows() && t.Files.Exists(beside):
		file.Path = beside
		file.State = stateOf(t, beside)
	}
	return file
}

func stateOf(t *target.Target, name string) FileState {
	isPlaceholder := strings.Contains(name, "{{")
	if !t.Files.IsAbs(name) || isPlaceholder || !isAbsent(t, name) {
		return FileUsable
	}
	written := []string{target.ConfigFile, target.Kubeconfig, target.BootstrapKubeconfig, target.CACertificate}
	if slices.ContainsFunc(written, func(own string) bool { return t.Files.Same(name, t.Files.Path(own)) }) {
		return FileFromKubeadm
	}
	resolved, _ := t.Files.Resolve(name)
	if resolved == tree.Null {
		return FileUsable
	}
	if !t.Booted && (t.Files.IsWithin(resolved, "/run") || t.Files.IsWithin(resolved, "/var/run")) {
		return FileVolatile
	}
	return FileAbsent
}
