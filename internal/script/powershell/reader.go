// Package powershell reads PowerShell and cmd without running them. It says with what arguments a service's script
// starts kubelet, and what a template's commands change.
//
// It evaluates a subset exactly. Beyond that it tells two things apart: a value that it cannot evaluate, which changes
// nothing, and code that it cannot read, which may do anything. It never guesses at either.
package powershell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Service is a service's command, and the surroundings in which it runs.
type Service struct {
	// At is where the command is set.
	At pos.Origin
	// Program is one that Runs accepts, and Arguments is the rest of the command line, as Windows passes it.
	Program, Arguments string
	// Folder is the working folder, or "" if it is not known.
	Folder string
	// Environment adds to the machine's variables.
	Environment map[string]flags.Word
	// IsKubelet picks out the program that the script is there to start.
	IsKubelet func(program string) bool
	// IsUnsettled reports whether a file may come or go before the start.
	IsUnsettled func(path string) bool
}

// Start is what a service's command would do. A phrase in it is a flags.Word, with the place that it is about.
type Start struct {
	// Launch is nil if the script ends without starting kubelet, or if we could not follow it that far.
	// Only its place, its arguments and FirstOpen are set.
	Launch *shell.Launch
	// Unknown is the first thing before the launch that we could not work out. It completes "depends on".
	Unknown flags.Word
	// MayReadAnything means that there is code which we cannot read, or that a file's name is not known.
	MayReadAnything bool
	// Read lists the scripts and files that are read, Missing those that are absent, and Written those that change.
	Read, Missing, Written []string
	// Failure is the first error before the launch. It completes "because".
	Failure flags.Word
	// Change is the first thing, before or after the launch, that may change the machine. It completes "The script".
	Change flags.Word
}

// reader holds the state of one evaluation.
type reader struct {
	machine *script.Machine
	files   tree.Style
	// service is zero for a template's commands.
	service Service
	// start stays as it is once kubelet is launched, but for its Change.
	start Start

	session
	at     pos.Origin
	state  state
	output output
	// labels has the names by which a report shows unknown values.
	labels []string
	// lines has every line that was read, so that an argument can be traced to where it is written.
	lines []flags.Word

	flow flow
	// branches counts the open branches whose condition is not known.
	branches   int
	departures []departure

	readsUnknownFile bool
	// These count towards the limits.
	steps, calls int
}

// session is what one process of PowerShell or cmd has to itself.
type session struct {
	scope *scope
	// module is the scope of the module that is being imported.
	module *scope
	folder string
	// isCore tells PowerShell 7 from Windows PowerShell 5.1.
	isCore bool
	// attempts counts the open try blocks that have a catch.
	attempts int
	// item is the value of $_.
	item value
	// fetchedService is the name that the latest command gave to Get-Service, or nil.
	fetchedService value
}

func newReader(m *script.Machine, at pos.Origin) *reader {
	return &reader{
		machine: m, files: m.Files.Style, at: at, state: state{}, labels: []string{firstLabel},
		session: session{scope: &scope{isScript: true}},
	}
}

// Runs reports whether a program is PowerShell, cmd or a batch file.
func Runs(files tree.Style, program string) bool {
	name := files.Program(program)
	return slices.Contains([]string{"powershell", "pwsh", "cmd"}, name) || isBatchFile(name)
}

// Follow works out what a service's command does. What it changes goes to the machine.
func Follow(m *script.Machine, service Service) Start {
	r := newReader(m, service.At)
	r.service = service
	r.folder = service.Folder
	for name, word := range service.Environment {
		r.state[slot{nil, strings.ToLower(name)}] = word.Text
	}
	r.runProgram(service.Program, quote.SplitWindows(service.Arguments), service.Arguments)
	return r.start
}

// Run applies a template's commands to the machine. cloudbase-init makes them the lines of one batch file.
func Run(m *script.Machine, commands ...script.Command) {
	r := newReader(m, pos.Origin{})
	m.Exit = nil
	// cloudbase-init is a service, and Windows starts each of those in this folder.
	r.folder = r.text(r.environment("systemroot")) + `\System32`
	for _, command := range commands {
		m.Begin(command.At)
		r.steps = 0
		r.batch(command.Text, batchFile{isFile: true})
		if r.flow == exiting && !r.isUnsure() {
			m.Exit = &command.At
			return
		}
		// After an exit that may not be reached, the next commands run, and are not certain to.
		r.flow = running
	}
}

// spend counts work, and gives up once there has been too much.
func (r *reader) spend(steps int) {
	if r.steps += steps; r.steps > maxSteps {
		r.giveUp("a script that takes too many steps")
	}
}

func (r *reader) giveUp(what string) {
	if r.flow != stopped {
		r.cannotRead(what)
		r.flow = stopped
	}
}

func (r *reader) phrase(format string, args ...any) flags.Word {
	return flags.Word{Origin: r.at, Text: r.forReport(fmt.Sprintf(format, args...))}
}

// beforeLaunch returns the Start while it may still be added to, and after that one which nobody reads.
func (r *reader) beforeLaunch() *Start {
	if r.start.Launch != nil && r.start.Unknown.Text == "" {
		return &Start{}
	}
	return &r.start
}

// cannotEvaluate notes a value that is outside the subset, but that changes nothing and reads no file.
func (r *reader) cannotEvaluate(what string) string {
	if start := r.beforeLaunch(); r.flow == running {
		start.Unknown = cmp.Or(start.Unknown, r.phrase("%s", what))
	}
	return anyValue
}

// cannotRead notes code that may do anything. The words are those that it is given.
func (r *reader) cannotRead(what string, words ...string) string {
	if r.flow == running {
		r.beforeLaunch().MayReadAnything = true
		r.changes("has %s", what)
		r.touch().Unreadable(r.pathsAmong(words)...)
	}
	return r.cannotEvaluate(what)
}

// changes notes something that may change the machine, whether or not it matters to kubelet.
func (r *reader) changes(format string, args ...any) {
	r.start.Change = cmp.Or(r.start.Change, r.phrase(format, args...))
}

// touch returns the machine, having told it whether the present statement is certain to run.
func (r *reader) touch() *script.Machine {
	r.machine.Unsure = r.isUnsure()
	if r.service.Program != "" {
		r.machine.At = r.at
	}
	return r.machine
}

// pathsAmong leaves out options such as /quiet, which look like paths.
func (r *reader) pathsAmong(words []string) []string {
	var paths []string
	for _, word := range words {
		if r.files.IsAbs(word) && strings.ContainsAny(word[1:], `/\`) {
			paths = append(paths, r.path(word))
		}
	}
	return paths
}

// fail ends the present statement with an error.
func (r *reader) fail(reason string) {
	if r.flow == running {
		r.noteFailure(reason)
		r.flow = failing
	}
}

// noteFailure keeps the first, since later ones usually follow from it.
func (r *reader) noteFailure(reason string) {
	start := r.beforeLaunch()
	start.Failure = cmp.Or(start.Failure, r.phrase("%s", reason))
}

// launch records the first start of kubelet.
func (r *reader) launch(argv []string) {
	if r.isUnsure() {
		doubt := r.phrase("a condition that only the booted machine can decide")
		if len(r.departures) > 0 {
			doubt.Origin = r.departures[0].at
		}
		r.beforeLaunch().Unknown = cmp.Or(r.start.Unknown, doubt)
	}
	if r.start.Launch != nil {
		return
	}
	launch := &shell.Launch{At: r.at}
	for i, arg := range argv {
		word := flags.Word{Text: r.forReport(arg), Origin: r.originOf(arg), Computed: strings.ContainsFunc(arg, isMark)}
		launch.Argv = append(launch.Argv, word)
		if launch.FirstOpen == 0 && isOpen(arg) {
			launch.FirstOpen = i
		}
	}
	r.start.Launch = launch
}

// originOf finds the line that has an argument, or else the one that has its name.
func (r *reader) originOf(arg string) pos.Origin {
	name, _, _ := strings.Cut(arg, "=")
	for _, wanted := range []string{arg, name + "="} {
		for _, line := range r.lines {
			if r.spend(len(line.Text) / 4096); len(name) > 2 && strings.Contains(line.Text, wanted) {
				return line.Origin
			}
		}
	}
	return r.at
}
