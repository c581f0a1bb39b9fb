// Package spec declares the options, their defaults and their validation, once
// for Packer, Ansible and the command line.
package spec

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeletconfig"
)

// Operation is what a run does.
type Operation string

// The operations.
const (
	Install Operation = "install"
	Verify  Operation = "verify"
	Remove  Operation = "remove"
)

// Words with a meaning of their own as an option's value.
const (
	Auto = "auto"
	None = "none"
	// Passive is the verify_method that is auto without the live probe.
	Passive = "passive"
)

// Spec is what the user asked for. Paths are empty until Complete fills them in.
type Spec struct {
	ServiceManager     string
	InstallPath        string
	KubeletPath        string
	NSSMPath           string
	FlagsFile          string
	ExtraArgs          []string
	Environment        map[string]string
	RuntimeService     string
	KubeletConfig      Document
	ExpectedConfig     Document
	KubeadmConfig      Templates
	KubeadmConfigNames []string
	RequireFlags       []string
	Strict             bool
	IgnoreFindings     []string
	VerifyMethod       string
	Root               string
	StartAtBoot        bool
	UnitDirectory      string
	LogDirectory       string
	LogMaxSizeMB       int
	LogMaxFiles        int
	FirewallRule       bool
	AddToPath          bool
}

// Document is a KubeletConfiguration, or until Complete the path of one.
type Document struct {
	kubeletconfig.Document
	Path string
}

// IsSet reports whether there is a configuration.
func (d Document) IsSet() bool { return d.Fields != nil }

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
		{"flags_file", "the file that kubeadm writes its flags to", AbsolutePath(&s.FlagsFile), all},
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
		{"require_flags", "a flag that the command line must have", requiredFlags(&s.RequireFlags), all},
		{"strict", "fail on warnings too", Bool(&s.Strict), all},
		{"ignore_findings", "the code of a finding to drop, or config-drift:FIELD", findingCodes(&s.IgnoreFindings), all},
		{"verify_method", "how to verify", Choice(&s.VerifyMethod, Auto, "live", "static", "running", Passive), all},
		{"root", "an unbooted Linux tree; for verify also a disk image, tar file or Windows drive", Text(&s.Root), all},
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
	// A removal accepts the options of an install, so that a task can switch between them by its state alone.
	return slices.DeleteFunc(options, func(o Option) bool { return operation == Verify && !o.verifies })
}
