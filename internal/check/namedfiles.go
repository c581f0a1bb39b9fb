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
	// setting is a flag such as --config, or a field such as tlsCertFile, and subject is the same for a finding.
	setting string
	subject finding.Subject
	at      pos.Origin
	// path is empty if the setting has no value.
	path  string
	state fileState
}

// What a PEM file may hold.
const (
	certificate = "certificate"
	privateKey  = "private key"
)

// namedFiles finds the files that kubelet is told to read, and will not find.
func namedFiles(p *pass) {
	p.requireFile(finding.FileMissing, p.fileOfFlag("config"))
	p.requirePEM("authentication.x509.clientCAFile", certificate)
	// kubelet opens the serving pair even where serverTLSBootstrap would give it another.
	if !p.isOff("enableServer") {
		p.requirePEM("tlsCertFile", certificate)
		p.requirePEM("tlsPrivateKeyFile", privateKey)
	}
	if p.OS == target.Linux {
		// This is never an error, because kubelet reads the file only when it starts a pod.
		file := p.fileOfField("resolvConf")
		p.unlessCreated(file, finding.ResolverMissing.
			At(file.at, "resolvConf names %s, which does not exist, so kubelet can start no pod.", file.path).
			Lacking(finding.File(file.path)).
			Fixf("Name a file that exists, such as /etc/resolv.conf, or start the service that writes this one."))
	}
}

func (p *pass) requirePEM(field, kind string) {
	file := p.fileOfField(field)
	p.requireFile(finding.FileMissing, file)
	if p.lacksPEM(file.path, kind) {
		p.stops(finding.CertificateInvalid.
			At(file.at, "%s names %s, which holds no %s in PEM form, so kubelet stops.", field, file.path, kind).
			About(finding.File(file.path), file.subject).Fixf("Put the %s there in PEM form.", kind))
	}
}

func (p *pass) lacksPEM(name, kind string) bool {
	content, err := p.files.ReadFile(name)
	return err == nil && p.files.IsAbs(name) && !bytes.Contains(content, []byte(strings.ToUpper(kind)+"-----"))
}

// isMissing is false for a file that kubeadm has yet to write, or that is made at each boot.
func (p *pass) isMissing(file namedFile) bool {
	return file.state == absent || file.state == awaitsKubeadm && p.Joined && p.IsFinal
}

// requireFile reports a file without which kubelet stops, if it will not be there.
func (p *pass) requireFile(rule *finding.Rule, file namedFile) {
	p.unlessCreated(file, rule.
		At(file.at, "%s names %s, which does not exist, and kubelet stops without it.", file.setting, file.path).
		Lacking(finding.File(file.path)).About(file.subject).Stopping().Pending().
		Fixf("Put it there before kubelet starts, or correct the path."))
}

// runFolderOwners has the service that fills each well-known folder of /run.
var runFolderOwners = map[string]string{
	"systemd/resolve": "systemd-resolved", "NetworkManager": "NetworkManager", "resolvconf": "resolvconf",
}

// unlessCreated adds the finding that a file is absent, unless it exists or something creates it at each boot.
func (p *pass) unlessCreated(file namedFile, fault finding.Finding) {
	if p.isMissing(file) {
		p.add(fault)
	}
	if file.state != volatile {
		return
	}
	resolved, _ := p.files.Resolve(file.path)
	_, belowRun, _ := strings.Cut(resolved, "/run/")
	folder, _, _ := strings.Cut(belowRun, "/")
	if owner := runFolderOwners[path.Dir(belowRun)]; owner != "" {
		index, err := unit.NewIndex(p.files)
		if err == nil && !index.StartsAtBoot(owner+".service") && len(p.Target.Glob("/etc/runlevels/*/"+owner)) == 0 {
			fault.Message = fault.Message.Then("%s would create it at boot, but is not enabled.", owner)
			// A first boot may enable an installed unit by its preset.
			p.add(fault.Lacking(finding.Service(owner)).CertainIf(!hasService(p.Target, owner)))
		}
	} else if !p.isNamedAtBoot(folder) {
		fault.Message = fault.Message.Then("/run starts empty, and no enabled service is seen to create the file.")
		p.add(fault.Possible())
	}
}

func (p *pass) fileOfFlag(name string) namedFile {
	flag := flags.Last(p.Command.Flags(), name)
	file := namedFile{setting: "--" + name, subject: finding.Flag(name), path: flag.Value}
	if flag.Name != "" {
		file.at = p.Command.Args[flag.Index+len(flag.Args)-1].Origin
	}
	if !flag.Computed {
		file.state = stateOf(p.Target, flag.Value)
	}
	return file
}

func (p *pass) fileOfField(field string) namedFile {
	setting := p.config[field]
	if setting.Flag != "" {
		file := p.fileOfFlag(setting.FlagName)
		file.setting, file.subject = field, finding.Field(field)
		return file
	}
	// kubelet looks for a relative path beside its main file. On Windows a path without a drive is relative too.
	name, _ := setting.Value.(string)
	main := p.Command.Value("config")
	beside := p.files.Path(p.files.Dir(main), name)
	switch {
	case name == "" || !p.files.Same(setting.File, main):
	case !p.files.IsAbs(name), p.files.IsWindows() && p.files.Exists(beside):
		name = beside
	}
	return namedFile{field, finding.Field(field), setting.Origin, name, stateOf(p.Target, name)}
}

func stateOf(t *target.Target, name string) fileState {
	if isPlaceholder := strings.Contains(name, "{{"); !t.Files.IsAbs(name) || isPlaceholder || !t.Lacks(name) {
		return usable
	}
	switch resolved, _ := t.Files.Resolve(name); {
	case isKubeadms(t, name):
		return awaitsKubeadm
	case resolved == tree.Null:
		return usable
	case !t.Booted && (t.Files.IsWithin(resolved, "/run") || t.Files.IsWithin(resolved, "/var/run")):
		return volatile
	}
	return absent
}

// isKubeadms reports whether a join writes the file.
func isKubeadms(t *target.Target, name string) bool {
	written := []string{target.ConfigFile, target.Kubeconfig, target.BootstrapKubeconfig, target.CACertificate}
	return slices.ContainsFunc(written, func(own string) bool { return t.Files.Same(name, t.Files.Path(own)) })
}
