// Package start describes kubelet's next start on a target: its service, command line and configuration.
package start

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Start is kubelet's next start. Build makes it, and it does not change after that.
type Start struct {
	// Target is where a check reads its own facts.
	Target  *target.Target
	Manager manager.Manager
	OS      target.OS
	// Paths spells and compares paths as the target does.
	Paths   tree.Style
	Options spec.Spec
	// Installing is true if an install is being judged, and false for a verify.
	Installing bool
	Joined     bool
	// Predicted is true for the first start of a machine that boots from a template.
	Predicted bool
	// IsFinal is true on a node and in a prediction, where no later step will create a missing file.
	IsFinal bool
	// HasNodesKernel means that the running kernel is the one that kubelet will meet.
	HasNodesKernel bool
	// AwaitsConfig means that kubeadm has yet to write the file that --config names.
	AwaitsConfig bool
	// HasExtensions means that system extensions add programs at boot, which we cannot see.
	HasExtensions bool

	Service   Service
	FlagsFile FlagsFile
	// Live is what the live probe saw, or nil if there was none.
	Live *canary.Trials
	// Process is the kubelet that is running, or nil if that was not looked at.
	Process *Process
	// Outage is set for a joined node on which no kubelet stays up.
	Outage *Outage

	Command Command
	Kubelet Kubelet
	Config  Config
	// Unknowns lists what comes before the start, and cannot be worked out.
	Unknowns []finding.Unknown

	// Image is the start of the image by itself, if this one is Predicted.
	Image *Start
	// SwapFrom and SysctlsFrom have the files by which swap was turned on and the kernel was set. They are the Target,
	// unless a template changes those files too late for the first boot.
	SwapFrom, SysctlsFrom *target.Target

	answers map[asked]string
	kernel  map[string]string
}

// Service is the service as its definition describes it.
type Service struct {
	// Today is the definition with the target's own flags file.
	Today trace.Definition
	// OnCanary is the definition with Canary in the flags file. If it is Scripted, that
	// file has only the ordinary flags, and Mangled says what becomes of the tricky ones.
	OnCanary trace.Definition
	Canary   canary.Canary
	Mangled  []canary.Tricky
	// MangledByManager lists the tricky values that are changed before a wrapper gets them as its arguments.
	MangledByManager []canary.Tricky
	// Kubelets lists the programs that the service might run, likeliest first.
	Kubelets []string
}

// FlagsFile is the target's own kubeadm-flags.env.
type FlagsFile struct {
	pos.Origin
	// Content is nil if there is no such file.
	Content []byte
	// Meant lists the arguments that its author meant to give.
	Meant []string
	// Malformed says why the file does not parse. Meant is then only a guess.
	Malformed string
	// OtherNames lists the links through which the service reads the file.
	OtherNames []string
}

// Holds reports whether an argument comes from the flags file.
func (f FlagsFile) Holds(word flags.Word) bool {
	return word.File == f.File || slices.Contains(f.OtherNames, word.File)
}

// Process is a running kubelet.
type Process struct {
	PID int
	// Args is nil if the command line cannot be read.
	Args []flags.Word
	// NewerFile names a file that it starts from, or its own program, if that has changed since its start.
	NewerFile string
	// Redefined means that this run has just changed how kubelet starts.
	Redefined bool
}

// Kubelet is the program that the command line is held against.
type Kubelet struct {
	// Path is the program that the service runs.
	Path string
	// Asked is the program that the fields below describe. It differs from Path if
	// kubelet_path names another, and it is empty if there is no such program.
	Asked   string
	Version kubelet.Version
	// IsSupposed means that Version is from the option kubelet_version, so that no program can be asked.
	IsSupposed bool
	// Installed is the release of Path.
	Installed kubelet.Version
	// Answer is what the program said of the whole start.
	Answer ask.Answer
	// WhyNoAnswer is set if the program can be run here, and yet there is no Answer.
	WhyNoAnswer string
	// Rejections are then the flags whose names or syntax it refused.
	Rejections []kubelet.Rejection
	// WhyBroken is set if the file is incomplete, or this machine cannot run it at all.
	WhyBroken string
	// LacksExecuteBit means that kubelet_path names a file which only its mode keeps from being a program.
	LacksExecuteBit bool
	// WhyNotKubelet is set if kubelet_path names some other program, which is then not asked anything.
	WhyNotKubelet string

	isWrapper, isStamped bool
}
