package finding

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"

// Subject is a thing that a fault is in, or that a command changes.
type Subject struct {
	Kind SubjectKind
	// Name is empty for every thing of the kind.
	Name string
}

// SubjectKind is a kind of Subject.
type SubjectKind string

// The kinds.
const (
	FlagKind    SubjectKind = "flag"
	FieldKind   SubjectKind = "field"
	ValueKind   SubjectKind = "value"
	FileKind    SubjectKind = "file"
	LineKind    SubjectKind = "line"
	ServiceKind SubjectKind = "service"
	ProgramKind SubjectKind = "program"
	SettingKind SubjectKind = "setting"
)

// Flag is one of kubelet's flags, without its dashes.
func Flag(name string) Subject { return Subject{FlagKind, name} }

// Field is a path in a configuration, such as evictionHard.memory.available. It covers the fields below it.
func Field(path string) Subject { return Subject{FieldKind, path} }

// Value is a word within a flag or a field, such as a label or a feature gate.
// It covers every subject that has the word in its name.
func Value(text string) Subject { return Subject{ValueKind, text} }

// File is a file, or a folder and all that is in it. A bare name is a file whose folder is not known.
func File(path string) Subject { return Subject{FileKind, path} }

// Line is one line of a file.
func Line(at pos.Origin) Subject { return Subject{LineKind, at.String()} }

// Service is a service, by its name without a suffix, such as kubelet.
func Service(name string) Subject { return Subject{ServiceKind, name} }

// Program is a program, by its name without a folder or a suffix, such as kubeadm.
func Program(name string) Subject { return Subject{ProgramKind, name} }

// Setting is a state of the machine: "swap", or the name of a sysctl.
func Setting(name string) Subject { return Subject{SettingKind, name} }

var (
	// AnyFlag covers every flag.
	AnyFlag = Flag("")
	// AnyFile covers every file. In Supplies it covers programs and services too, since they are files.
	AnyFile = File("")
	// KubeletService is the service that this is all about.
	KubeletService = Service("kubelet")
	// KubeletDisabled is whether Windows refuses to start that service.
	KubeletDisabled = Setting("kubelet disabled")
	// Swap is whether the machine has swap turned on.
	Swap = Setting("swap")
)

// Unknown is something that we cannot work out: a placeholder, a Secret, a command, a hook or a stale journal.
type Unknown struct {
	At pos.Origin
	// What names it in a sentence, as in "sed in preKubeadmCommands". It never quotes a command or a file.
	What string
	// Hides lists the subjects whose values are not known. Nothing is said about those.
	Hides []Subject
	// Changes lists the subjects that it is seen to address. An error in one of them becomes a warning.
	Changes []Subject
	// Supplies lists the subjects that it may create. The error that one of them is absent becomes a warning.
	Supplies []Subject
	// Unreadable marks a command that we cannot read at all. It lowers no error, but a fault in the wiring
	// then makes the verdict unknown.
	Unreadable bool
}
