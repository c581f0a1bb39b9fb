package check

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// fileState says what is at a path.
type fileState int

const (
	// usable is also the state of a file that cannot be judged.
	usable fileState = iota
	absent
	// awaitsKubeadm is absent, and kubeadm writes it at a join.
	awaitsKubeadm
	// volatile is absent from an unbooted image, at a path under /run, which is filled at each boot.
	volatile
)

// namedFile is a file that the command line or the configuration names.
type namedFile struct {
	// setting is a flag such as --config, or a field such as tlsCertFile.
	setting string
	at      pos.Origin
	// path is empty if the setting has no value.
	path  string
	state fileState
}

// namedFiles finds the files that kubelet is told to read, and will not find.
func namedFiles(s *start.Start) []finding.Finding {
	findings := missing(s, finding.FileMissing, fileOfFlag(s, "--config"))
	fields := []string{"authentication.x509.clientCAFile"}
	// kubelet opens the serving pair even where serverTLSBootstrap would give it another.
	if s.Config.Effective.Meaning("enableServer") != "false" {
		fields = append(fields, "tlsCertFile", "tlsPrivateKeyFile")
	}
	for _, field := range fields {
		file := fileOfField(s, field)
		findings = append(findings, missing(s, finding.FileMissing, file)...)
		kind := certificate
		if field == "tlsPrivateKeyFile" {
			kind = privateKey
		}
		if lacksPEM(s.Target, file.path, kind) {
			findings = append(findings, finding.CertificateInvalid.
				At(file.at, "%s names %s, which holds no %s in PEM form, so kubelet stops.", field, file.path, kind).
				About(finding.File(file.path), file.subject()).Stopping().Pending().
				Fixf("Put the %s there in PEM form.", kind))
		}
	}
	return slices.Concat(findings, missingResolver(s))
}

// What a PEM file may hold.
const (
	certificate = "certificate"
	privateKey  = "private key"
)

func lacksPEM(t *target.Target, name, kind string) bool {
	content, err := t.Files.ReadFile(name)
	return err == nil && t.Files.IsAbs(name) && !bytes.Contains(content, []byte(strings.ToUpper(kind)+"-----"))
}

// isMissing is false for a file that kubeadm has yet to write, or that is made at each boot.
func (f namedFile) isMissing(s *start.Start) bool {
	return f.state == absent || f.state == awaitsKubeadm && s.Joined && s.IsFinal
}

// missing returns the finding for a file without which kubelet stops, if it will not be there.
func missing(s *start.Start, rule *finding.Rule, file namedFile) []finding.Finding {
	found := rule.At(file.at, "%s names %s, which does not exist, and kubelet stops without it.", file.setting, file.path).
		Lacking(finding.File(file.path)).About(file.subject()).Stopping().Pending().
		Fixf("Put it there before kubelet starts, or correct the path.")
	return unlessCreated(s, file, found)
}

// missingResolver is never an error, because kubelet reads the file only when it starts a pod.
func missingResolver(s *start.Start) []finding.Finding {
	if s.OS != target.Linux {
		return nil
	}
	file := fileOfField(s, "resolvConf")
	return unlessCreated(s, file, finding.ResolverMissing.
		At(file.at, "resolvConf names %s, which does not exist, so kubelet can start no pod.", file.path).
		Lacking(finding.File(file.path)).
		Fixf("Name a file that exists, such as /etc/resolv.conf, or start the service that writes this one."))
}

// runFolderOwners has the service that fills each well-known folder of /run.
var runFolderOwners = map[string]string{
	"systemd/resolve": "systemd-resolved", "NetworkManager": "NetworkManager", "resolvconf": "resolvconf",
}

// unlessCreated returns the finding that a file is absent, unless it exists or something creates it at each boot.
func unlessCreated(s *start.Start, file namedFile, found finding.Finding) []finding.Finding {
	if file.isMissing(s) {
		return one(found)
	}
	if file.state != volatile {
		return nil
	}
	resolved, _ := s.Target.Files.Resolve(file.path)
	_, belowRun, _ := strings.Cut(resolved, "/run/")
	if owner := runFolderOwners[path.Dir(belowRun)]; owner != "" {
		index, err := unit.NewIndex(s.Target.Files)
		if err != nil || index.StartsAtBoot(owner+".service") || len(s.Target.Glob("/etc/runlevels/*/"+owner)) > 0 {
			return nil
		}
		found.Message = found.Message.Then("%s would create it at boot, but is not enabled.", owner)
		// A first boot may enable an installed unit by its preset.
		return one(found.Lacking(finding.Service(owner)).CertainIf(!hasService(s.Target, owner)))
	}
	if folder, _, _ := strings.Cut(belowRun, "/"); isNamedAtBoot(s, folder) {
		return nil
	}
	found.Message = found.Message.Then("/run starts empty, and no enabled service is seen to create the file.")
	return one(found.Possible())
}

// subject returns the flag or the field that names the file.
func (f namedFile) subject() finding.Subject {
	if name, isFlag := strings.CutPrefix(f.setting, "--"); isFlag {
		return finding.Flag(name)
	}
	return finding.Field(f.setting)
}

func fileOfFlag(s *start.Start, setting string) namedFile {
	file := namedFile{setting: setting}
	for _, flag := range s.Command.Flags() {
		if "--"+flag.Name != setting {
			continue
		}
		value := s.Command.Args[flag.Index+len(flag.Args)-1]
		file = namedFile{setting: setting, at: value.Origin, path: flag.Value}
		if !value.Computed {
			file.state = stateOf(s.Target, flag.Value)
		}
	}
	return file
}

func fileOfField(s *start.Start, field string) namedFile {
	t := s.Target
	setting := s.Config.Effective[field]
	name, _ := setting.Value.(string)
	if setting.Flag != "" {
		file := fileOfFlag(s, "--"+flags.Parse(strings.SplitN(setting.Flag, " ", 2))[0].Name)
		file.setting = field
		return file
	}
	// kubelet looks for a relative path beside its main file. On Windows a path without a drive is relative too.
	main := s.Command.Value("config")
	beside := t.Files.Path(t.Files.Dir(main), name)
	switch {
	case name == "" || !t.Files.Same(setting.File, main):
	case !t.Files.IsAbs(name), t.Files.IsWindows() && t.Files.Exists(beside):
		name = beside
	}
	return namedFile{setting: field, at: setting.Origin, path: name, state: stateOf(t, name)}
}

func stateOf(t *target.Target, name string) fileState {
	isPlaceholder := strings.Contains(name, "{{")
	if !t.Files.IsAbs(name) || isPlaceholder || !t.Lacks(name) {
		return usable
	}
	if isKubeadms(t, name) {
		return awaitsKubeadm
	}
	resolved, _ := t.Files.Resolve(name)
	if resolved == tree.Null {
		return usable
	}
	if !t.Booted && (t.Files.IsWithin(resolved, "/run") || t.Files.IsWithin(resolved, "/var/run")) {
		return volatile
	}
	return absent
}

// isKubeadms reports whether a join writes the file.
func isKubeadms(t *target.Target, name string) bool {
	written := []string{target.ConfigFile, target.Kubeconfig, target.BootstrapKubeconfig, target.CACertificate}
	return slices.ContainsFunc(written, func(own string) bool { return t.Files.Same(name, t.Files.Path(own)) })
}
