// Package spec declares the options, their defaults and their validation, once
// for Packer, Ansible and the command line.
package spec

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

// Operation is what a run does.
type Operation string

// The operations.
const (
	Install Operation = "install"
	Verify  Operation = "verify"
	Remove  Operation = "remove"
	// Lint judges templates without an image.
	Lint Operation = "lint"
)

// Words with a meaning of their own as an option's value.
const (
	Auto = "auto"
	None = "none"
	// Passive is the verify_method that is auto without the live probe.
	Passive = "passive"
)

// Spec is what the user asked for. Paths are empty until Complete fills them in.
// The fields' tags and comments are for packer-sdc, which makes the pages in .web-docs from them.
type Spec struct {
	// The service manager: `auto` (the default), `systemd`, `openrc`, `windows_service` or `nssm`.
	ServiceManager string `mapstructure:"service_manager"`
	// The folder for the launcher, and the first place to look for kubelet: by default `/usr/local/bin` or `C:\k`.
	InstallPath string `mapstructure:"install_path"`
	// The kubelet program. By default it is found in `install_path`, in the existing service or on PATH.
	KubeletPath string `mapstructure:"kubelet_path"`
	// The nssm program. By default it is found in `install_path` or on PATH.
	NSSMPath string `mapstructure:"nssm_path"`
	// The file that kubeadm writes its flags to: by default `/var/lib/kubelet/kubeadm-flags.env`.
	// For a verify it may be `none`, if the service is not meant to use kubeadm's flags.
	FlagsFile string `mapstructure:"flags_file"`
	// IgnoresFlagsFile is set by `flags_file = "none"`.
	IgnoresFlagsFile bool `mapstructure:"-" undocumented:"true"`
	// Install only. Arguments to put after kubeadm's.
	ExtraArgs []string `mapstructure:"extra_args"`
	// Install only. Variables for kubelet. Their values stay out of logs and reports.
	Environment map[string]string `mapstructure:"environment"`
	// The service to start after, or `none`: by default `containerd`.
	RuntimeService string `mapstructure:"runtime_service"`
	// Install only. KubeletConfiguration fields to bake in, as a text or the path of a file.
	KubeletConfig Document `mapstructure:"kubelet_config"`
	// The KubeletConfiguration or ConfigMap to compare the node's with, as a text or the path of a file.
	ExpectedConfig Document `mapstructure:"expected_config"`
	// Files, folders or texts with the Cluster API objects or kubeadm configuration that will boot the image.
	KubeadmConfig Templates `mapstructure:"kubeadm_config"`
	// Shell patterns for the names of the objects to use. By default all are used.
	KubeadmConfigNames []string `mapstructure:"kubeadm_config_names"`
	// A file on the build host for the image's profile, against which templates can be judged later.
	ProfileFile string `mapstructure:"profile_file"`
	// A file on the build host for the result: JUnit for `.xml`, SARIF for `.sarif`, text for `.txt`, otherwise JSON.
	ReportFiles ReportFiles `mapstructure:"report_file"`
	// Verify only. The release to judge by, such as `1.35`, in place of that of the image's kubelet.
	KubeletVersion string `mapstructure:"kubelet_version"`
	// Flags that must be in effect, as `--name` or `--name=value`.
	RequireFlags []string `mapstructure:"require_flags"`
	// Whether warnings fail the run too.
	Strict bool `mapstructure:"strict"`
	// Codes of findings to drop, or `CODE:SUBJECT`, as in `flag-rejected:--foo`.
	IgnoreFindings []string `mapstructure:"ignore_findings"`
	// How to verify: `auto` (the default), `live`, `static`, `running` or `passive`.
	VerifyMethod string `mapstructure:"verify_method"`
	// An unbooted image to work on, in place of the running system.
	Root string `mapstructure:"root"`
	// Install only. Whether the service starts at boot, as it does by default.
	StartAtBoot bool `mapstructure:"start_at_boot"`
	// Install only. The folder for a new systemd unit: by default `/etc/systemd/system`.
	UnitDirectory string `mapstructure:"unit_directory"`
	// Install only. The folder in which the launcher keeps kubelet's log: by default `/var/log/kubelet`.
	LogDirectory string `mapstructure:"log_directory"`
	// Install only. The size in MiB at which that log is rotated: by default 50.
	LogMaxSizeMB int `mapstructure:"log_max_size_mb"`
	// Install only. How many rotated logs to keep: by default 5.
	LogMaxFiles int `mapstructure:"log_max_files"`
	// Install only. Whether Windows allows inbound TCP 10250, as it does by default.
	FirewallRule bool `mapstructure:"firewall_rule"`
	// Install only. Whether `install_path` is put on Windows' PATH, as it is by default.
	AddToPath bool `mapstructure:"add_to_path"`

	Step Step `undocumented:"true"`
}

// Document is a KubeletConfiguration, or until Complete the path of one.
type Document struct {
	kubeletconfig.Document
	Path string
}

// IsSet reports whether there is a configuration.
func (d Document) IsSet() bool { return d.Fields != nil }

// Templates is the option kubeadm_config: paths on the build host, and texts.
type Templates []string

// IsSet reports whether there is any input.
func (t Templates) IsSet() bool { return len(t) > 0 }

// Defaults returns the Spec of a run with no options.
func Defaults() Spec {
	return Spec{
		ServiceManager: Auto, RuntimeService: "containerd", VerifyMethod: Auto,
		StartAtBoot: true, LogMaxSizeMB: 50, LogMaxFiles: 5, FirewallRule: true, AddToPath: true,
	}
}

// Runtime returns the service to start after, or "".
func (s Spec) Runtime() string {
	if s.RuntimeService == None {
		return ""
	}
	return s.RuntimeService
}

// IgnoresDriftOf reports whether ignore_findings names a field, or a mapping that holds it.
func (s Spec) IgnoresDriftOf(field string) bool {
	return slices.ContainsFunc(s.IgnoreFindings, func(entry string) bool {
		ignored, namesField := strings.CutPrefix(entry, "config-drift:")
		return namesField && strings.HasPrefix(field+".", ignored+".")
	})
}

// Option is one setting, under the name that every front uses.
type Option struct {
	Name string
	Help string
	Value
	// verifies marks the options that mean something without an install.
	verifies bool
}

// Options returns the options that an operation takes, bound to the fields of s.
// managers names the service managers that exist.
func (s *Spec) Options(operation Operation, managers []string) []Option {
	const all, installOnly = true, false
	options := []Option{
		{"service_manager", "the service manager",
			Choice(&s.ServiceManager, append([]string{Auto}, managers...)...), all},
		{"install_path", "the folder for the launcher, and the first place to look for kubelet",
			AbsolutePath(&s.InstallPath), all},
		{"kubelet_path", "the kubelet program, which must exist", AbsolutePath(&s.KubeletPath), all},
		{"nssm_path", "the nssm program, which must exist", AbsolutePath(&s.NSSMPath), all},
		{"flags_file", "the file that kubeadm writes its flags to, or none", s.flagsFileValue(), all},
		{"extra_args", "an argument to put after kubeadm's", arguments(&s.ExtraArgs), installOnly},
		{"environment", "NAME=VALUE for kubelet's environment", environment(&s.Environment), installOnly},
		{"runtime_service", "the service to start after, or none", serviceName(&s.RuntimeService), all},
		{"kubelet_config", "KubeletConfiguration fields to bake in, or a file of them",
			document(&s.KubeletConfig, kubeletconfig.ParseDropIn), installOnly},
		{"expected_config", "the KubeletConfiguration or ConfigMap to compare with, or a file of it",
			document(&s.ExpectedConfig, kubeletconfig.Parse), all},
		{"kubeadm_config", "a file, folder or text with Cluster API objects or kubeadm configuration",
			templates(&s.KubeadmConfig), all},
		{"kubeadm_config_names", "a pattern for the names of the objects to use", patterns(&s.KubeadmConfigNames), all},
		{"profile_file", "write the image's profile to this file", Text(&s.ProfileFile), all},
		{"report_file", "also write the result here: JUnit for .xml, SARIF for .sarif, text for .txt, otherwise JSON",
			Texts((*[]string)(&s.ReportFiles)), all},
		{"kubelet_version", "the release to judge by, such as 1.35", release(&s.KubeletVersion), all},
		{"require_flags", "a flag that the command line must have", requiredFlags(&s.RequireFlags), all},
		{"strict", "fail on warnings too", Bool(&s.Strict), all},
		{"ignore_findings", "the code of a finding to drop, or CODE:SUBJECT", findingCodes(&s.IgnoreFindings), all},
		{"verify_method", "how to verify", Choice(&s.VerifyMethod, Auto, "live", "static", "running", Passive), all},
		{"root", "an unbooted Linux tree; for verify also a profile, disk, archive or Windows drive",
			Text(&s.Root), all},
		{"start_at_boot", "start the service at boot", Bool(&s.StartAtBoot), installOnly},
		{"unit_directory", "the folder for a new systemd unit", AbsolutePath(&s.UnitDirectory), installOnly},
		{"log_directory", "the folder in which the launcher keeps kubelet's log",
			AbsolutePath(&s.LogDirectory), installOnly},
		{"log_max_size_mb", "the size in MiB at which the log is rotated",
			Int(&s.LogMaxSizeMB, 1, 10_000), installOnly},
		{"log_max_files", "how many rotated logs to keep", Int(&s.LogMaxFiles, 0, 1000), installOnly},
		{"firewall_rule", "on Windows, allow inbound TCP 10250", Bool(&s.FirewallRule), installOnly},
		{"add_to_path", "on Windows, put install_path on the machine's PATH", Bool(&s.AddToPath), installOnly},
	}
	return slices.DeleteFunc(options, func(o Option) bool { return !o.AppliesTo(operation) })
}

// AppliesTo reports whether an operation takes one of a Spec's options.
func (o Option) AppliesTo(operation Operation) bool {
	switch operation {
	case Verify:
		return o.verifies
	case Lint:
		return slices.Contains(lintOptions, o.Name)
	}
	// A removal accepts the options of an install, so that a task can switch between them by its state alone.
	return true
}

var lintOptions = []string{
	"kubeadm_config", "kubeadm_config_names", "kubelet_version", "strict", "ignore_findings", "report_file",
}
