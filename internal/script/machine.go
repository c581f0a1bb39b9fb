// Package script answers one question: what may a command change?
//
// Nothing is ever run. A Machine applies to an overlay what can be worked out, so that the result can be judged, and
// describes the rest as Unknowns. A harmless command leaves no trace.
package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Computed stands in a text for a value that only the booted machine knows. It is a plain word, so it means nothing to
// a shell, to systemd or to YAML. A template's placeholders get the same word with other numbers.
const Computed = "unknown0value"

// ComputedPattern matches Computed and the words that stand in for placeholders.
const ComputedPattern = `unknown\d+value`

// Excerpt is a line that marks a text as only a part of the real file, so that the positions of its lines mean nothing.
const Excerpt = "# excerpt of a longer file\n"

var computed = lazy.Regexp(ComputedPattern)

// IsComputed reports whether some of a text is not known.
func IsComputed(text string) bool {
	return strings.Contains(text, "unknown") && computed().MatchString(text)
}

// Answer is the outcome of a test or a command.
type Answer = shell.Status

// The answers.
const (
	Yes = shell.Success
	No  = shell.Failure
	// Maybe means that only the booted machine can tell.
	Maybe = shell.Unsure
)

// AnswerOf returns Yes or No.
func AnswerOf(isTrue bool) Answer { return shell.StatusOf(isTrue) }

// Command is a command line. Its text may hold secrets, and is never shown.
type Command struct {
	At   pos.Origin
	Text string
}

// Edit is a change that a command makes, or may make, to a file or a folder.
type Edit struct {
	At pos.Origin
	// What names the command, as in a finding.Unknown.
	What string
	// Path has its links resolved.
	Path string
	// Before and After are the content. They are empty if there is no file, and hold Computed for what is not known.
	Before, After string
	// IsCertain means that the command is sure to run.
	IsCertain bool
	// Applied means that the overlay shows the change. Otherwise one of the Unknowns stands for it.
	Applied bool
	// Needs is a file that a profile lacks, and on which the command or its condition depends. It may be "".
	Needs string
}

// Absent is a command's use of a file that does not exist.
type Absent struct {
	At   pos.Origin
	Path string
}

// Machine is an overlay on which commands are imagined to run, and the record of what they do.
type Machine struct {
	*target.Writable
	Edits    []Edit
	Unknowns []finding.Unknown
	Missing  []Absent
	// Exit is the command that is sure to end the shell of the latest RunShell, or nil.
	Exit *pos.Origin
	// Guards lists the commands that end that shell unless a file has appeared by then. One without a path ends it
	// unless a program in its condition fails.
	Guards []Absent
	// Losses lists the programs of a join that the commands have put out of use.
	Losses []Loss
	// NotInProfile lists the files that a profile lacks, and that are scripts or decide a change to kubelet's service.
	NotInProfile []string

	// Where says in what the commands are written, as in "preKubeadmCommands".
	Where string
	// At and Program describe the current command. Program is shown to users, so it must not be a value.
	At      pos.Origin
	Program string
	// Unsure means that the current command may or may not run.
	Unsure bool

	// unsettled has the resolved paths that the overlay no longer describes, nor anything below them.
	unsettled map[string]bool
	// mayBeFolder has the folders that a command may have made.
	mayBeFolder map[string]bool
	// filled lists the folders into which an archive was unpacked.
	filled []string
	// mayHaveAnyFile means that an earlier command may have created any file.
	mayHaveAnyFile bool
	// runnableFolders lists the folders whose files chmod -R has made runnable.
	runnableFolders []string
	// isHook means that nothing is applied, and that only scripts are read.
	isHook bool
	// missed is the latest file that the current statement, or a condition round it, has asked of a profile in vain.
	missed string
	// masked is the latest file that was read from a profile with some of its words withheld.
	masked string
	// emptied is the file that the current command's > has opened.
	emptied string
	// lacked is a file that the current command has tested for or called in vain.
	lacked string
	// isAssumed means that a condition of the current command holds only because we take a program to succeed.
	isAssumed bool
	// failures counts the changes that the overlay has refused, as the real file system would.
	failures int
	// work counts the bytes that commands have handled.
	work int
}

// NewMachine returns a machine on which nothing has run. It writes to the overlay.
func NewMachine(overlay *target.Writable) *Machine {
	return &Machine{Writable: overlay, unsettled: map[string]bool{}, mayBeFolder: map[string]bool{}}
}

// ForHooks returns a machine for commands that run at each start of a service. By then any file may have come or
// changed, so all that they do is reported.
func ForHooks(t *target.Target) *Machine {
	m := NewMachine(t.Overlay())
	m.Where = "a hook of the service"
	m.isHook, m.mayHaveAnyFile = true, true
	return m
}

// Begin starts a command that shares nothing with those before it.
func (m *Machine) Begin(at pos.Origin) { m.At, m.Program, m.missed = at, "", "" }

// MayChange records that the current command addresses the subjects, with a result that we cannot work out.
func (m *Machine) MayChange(subjects ...finding.Subject) {
	unknown := m.unknown()
	unknown.Changes = including(unknown.Changes, subjects)
	if slices.Contains(subjects, finding.KubeletService) {
		m.needMissed()
	}
}

// needMissed records that the prediction cannot do without the file that a profile lacks, if the command missed one.
func (m *Machine) needMissed() {
	if m.missed != "" {
		m.NotInProfile = append(m.NotInProfile, m.missed)
	}
}

// MaySupply records that the current command may create the subjects.
func (m *Machine) MaySupply(subjects ...finding.Subject) {
	unknown := m.unknown()
	unknown.Supplies = including(unknown.Supplies, subjects)
	m.mayHaveAnyFile = m.mayHaveAnyFile || slices.Contains(subjects, finding.AnyFile)
}

// MayFill records that the current command may create any file in a folder.
func (m *Machine) MayFill(folder string) {
	m.MaySupply(finding.File(folder))
	m.filled = append(m.filled, folder)
}

var absolutePath = lazy.Regexp(`(?:^|[\s"'=(,:])(/[\w.+@-]+(?:/[\w.+@-]+)+)`)

// Unreadable records that the current command runs code which we cannot follow. It is seen to address the paths that
// the words name, other than programs and folders as general as /var/lib.
func (m *Machine) Unreadable(words ...string) {
	const mostPaths = 100
	m.unknown().Unreadable = true
	m.MaySupply(finding.AnyFile)
	names := words
	if !m.Files.IsWindows() {
		names = nil
		for _, match := range absolutePath().FindAllStringSubmatch(strings.Join(words, " "), mostPaths) {
			names = append(names, match[1])
		}
	}
	for _, name := range names {
		isProgram := m.OS.HasModes && m.Files.IsExecutable(name)
		isGeneral := m.isFolder(name) && m.isNearRoot(name)
		if m.Files.IsAbs(name) && !IsComputed(name) && !isProgram && !isGeneral {
			m.edit(name, m.Files.Resolve, Computed, nil)
		}
	}
}

// NotFound records that the current command calls a script or a program which does not exist, and so does nothing.
func (m *Machine) NotFound(path string) {
	if call := (Absent{m.At, path}); !m.Unsure && !slices.Contains(m.Missing, call) {
		m.Missing = append(m.Missing, call)
	}
}

func (m *Machine) what() string {
	what := cmp.Or(m.Program, "a command")
	if m.Where != "" {
		what += " in " + m.Where
	}
	return what
}

// unknown returns the record of the current command.
func (m *Machine) unknown() *finding.Unknown {
	last := len(m.Unknowns) - 1
	if last < 0 || m.Unknowns[last].At != m.At || m.Unknowns[last].What != m.what() {
		m.Unknowns = append(m.Unknowns, finding.Unknown{At: m.At, What: m.what()})
		last++
	}
	return &m.Unknowns[last]
}

func including(subjects, more []finding.Subject) []finding.Subject {
	for _, subject := range more {
		if !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// These limits keep hostile commands from using much time or memory. Work is counted in bytes.
const (
	maxWork  = 16 << 20
	stepCost = 512
	fileCost = 1 << 10
)

// spend counts work, and reports whether there may be more. What is left undone counts as unreadable.
func (m *Machine) spend(work int) bool {
	if m.work <= maxWork && m.work+work > maxWork {
		m.Unreadable()
	}
	m.work += work
	return m.work <= maxWork
}
