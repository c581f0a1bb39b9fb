package trace

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// SystemShell is the one program that every Linux guest is taken to have.
const SystemShell = "/bin/sh"

// NewShell returns a shell that sees the guest as the service will. It fills in the config's files and dialect.
func NewShell(t *target.Target, s spec.Spec, program string, config shell.Config) *shell.Shell {
	config.Files = startFiles{t, s.FlagsFile}
	config.Dialect = dialectOf(t, program)
	config.IsHarmless = func(argv []flags.Word) bool { return leavesStartAlone(t, s, argv) }
	return shell.New(config)
}

func dialectOf(t *target.Target, program string) shell.Dialect {
	resolved, _ := t.Files.Resolve(program)
	if path.Base(program) == "bash" {
		return shell.Bash
	}
	behind := map[string]shell.Dialect{"bash": shell.BashAsSh, "busybox": shell.Busybox, "dash": shell.Dash}
	return cmp.Or(behind[path.Base(resolved)], shell.AnySh)
}

// leavesStartAlone reports whether a command shows no sign of running kubelet or of touching the flags file.
func leavesStartAlone(t *target.Target, s spec.Spec, argv []flags.Word) bool {
	words := flags.Texts(argv)
	scripts := append(ReadScripts(t, words...), Script{Text: strings.Join(words, " ")})
	_, namesKubelet := scripts.Mention("kubelet")
	_, namesFile := scripts.Mention(path.Base(s.FlagsFile))
	return !namesKubelet && !namesFile && !EffectOf(t, shell.Launch{Argv: argv}).Changes(s.FlagsFile)
}

// maxScriptDepth bounds a chain of scripts that start each other.
const maxScriptDepth = 4

// followScript evaluates d.Program, if it is a shell or a shell script, and reports whether that settled the start.
// If it did not, d is unchanged but for its WhyUnknown.
func (d *Definition) followScript(t *target.Target, s spec.Spec, args []flags.Word) bool {
	if d.ScriptDepth >= maxScriptDepth {
		return false
	}
	if !t.OS.UsesExecve {
		return d.followWindowsScript(t, s, args)
	}
	call, isShell := shellCallOf(t, flags.Word{Text: d.Program, Origin: d.Origin}, args)
	if !isShell {
		return false
	}
	sh, status := call.evaluate(t, s, d.Environment)

	followed := *d
	followed.ScriptDepth++
	followed.Examined = slices.Concat(d.Examined, sh.Examined)
	if call.script.Line == 0 {
		followed.Inputs = append(slices.Clip(d.Inputs), call.script.File)
		followed.Examined = append(followed.Examined, call.script.File)
	}
	if sh.WhyUnknown.Text == "" && sh.Launch == nil {
		followed.wrapCommand(t, args)
		followed.Missing = sh.Missing
		followed.Fail(endsEarly(sh, status, call.script.Origin))
	} else if sh.WhyUnknown.Text == "" && followed.FollowLaunch(t, s, sh) != nil {
		return false
	}
	if sh.WhyUnknown.Text != "" {
		d.WhyUnknown = fmt.Sprintf("%s (%s)", sh.WhyUnknown.Text, cmp.Or(sh.WhyUnknown.Origin, call.script.Origin))
		return false
	}
	if followed.Reach == Wrapper {
		d.WhyUnknown = followed.WhyUnknown
		return false
	}
	followed.Scripted = true
	followed.NoteJoinFiles(t, Scripts{{Text: call.script.Text}})
	followed.NoteUnusedFlags(s, sh)
	if sh.Launch != nil && followed.Cause.Equal(d.Cause) && d.givesFlags(t, s, sh, args) {
		followed.Cause = blameLaunch(s, sh.Launch)
	}
	*d = followed
	return true
}

// blameLaunch explains how a script that has the flags would lose them.
func blameLaunch(s spec.Spec, launch *shell.Launch) finding.Finding {
	if launch.CutAt.File != "" {
		return finding.FlagsLost.
			At(launch.CutAt, "This comment ends the command, so the lines after it are not kubelet's arguments.").
			Fixf("Delete the comment, or move it above the command.")
	}
	return finding.FlagsLost.
		At(launch.At, "The script has the flags from %s, but does not pass them on.", s.FlagsFile).
		Fixf(`Add "$@" or $%s to this command, or %s.`, flags.Variable, Reinstall)
}

// givesFlags reports whether the flags file's content came as far as a script.
func (d *Definition) givesFlags(t *target.Target, s spec.Spec, sh *shell.Shell, args []flags.Word) bool {
	names := slices.Clone(sh.Read)
	for _, word := range slices.Concat(args, slices.Collect(maps.Values(d.Environment))) {
		if !slices.Contains(names, word.File) {
			names = append(names, word.File)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return t.Files.Same(name, s.FlagsFile) })
}

func endsEarly(sh *shell.Shell, status shell.Status, script pos.Origin) finding.Finding {
	const fix = "Correct the script, or %s."
	if status == shell.Failure && sh.Fault.Text != "" {
		return finding.ServiceBroken.
			At(sh.Fault.Origin, "The script stops before it starts kubelet, because %s.", sh.Fault.Text).
			Fixf(fix, Reinstall)
	}
	return finding.ServiceBroken.At(cmp.Or(sh.At(), script), "The script ends without starting kubelet.").
		Fixf(fix, Reinstall)
}

// FollowLaunch goes on to the program that an evaluated script starts.
// It makes the shell give up if the script changes a file that the start depends on.
func (d *Definition) FollowLaunch(t *target.Target, s spec.Spec, sh *shell.Shell) error {
	argv := sh.Launch.Argv
	d.Environment = sh.Launch.Environment
	d.Inputs = slices.Concat(d.Inputs, sh.Read)
	d.IsChild = d.IsChild || !sh.Launch.Replaces
	depth := d.ScriptDepth
	if err := d.Follow(t, s, argv[0].Text, argv[1:]); err != nil {
		return err
	}
	goesOn := d.ScriptDepth > depth || d.Launcher
	doubtComputedArguments(t, s, sh, goesOn)
	changed := sh.Changed()
	for _, name := range slices.Concat(d.Inputs, []string{s.FlagsFile, argv[0].Text, d.Program}) {
		if resolved, _ := t.Files.Resolve(name); slices.Contains(changed, resolved) {
			sh.GiveUpAt(sh.Launch.At, "a script that changes %s", name)
		}
	}
	return nil
}

// doubtComputedArguments makes the shell give up if a value that it does not know could decide whether the flags
// arrive. goesOn means that the arguments are not kubelet's yet, but go to another script.
func doubtComputedArguments(t *target.Target, s spec.Spec, sh *shell.Shell, goesOn bool) {
	argv := sh.Launch.Argv
	computed := slices.IndexFunc(argv, func(word flags.Word) bool { return word.Computed })
	if computed >= 0 && goesOn {
		sh.GiveUpAt(argv[computed].Origin, "%s, a value that only the booted machine knows", argv[computed].Text)
	}
	// Unknown words can swallow the flags that follow them, or supply missing ones. They cannot harm earlier ones.
	if open := sh.Launch.FirstOpen; open > 0 && lacksFlags(t, s, argv[:open]) {
		sh.GiveUpAt(argv[open].Origin,
			"%s, a value without quotes that only the booted machine knows", argv[open].Text)
	}
}

// lacksFlags reports whether one of the flags file's plain flags is not among the words.
func lacksFlags(t *target.Target, s spec.Spec, words []flags.Word) bool {
	content, _ := t.Files.ReadFile(s.FlagsFile)
	file, _ := flags.ParseFile(content)
	return slices.ContainsFunc(flags.Missing(file.Args, flags.Texts(words)), flags.IsPlain)
}

// NoteUnusedFlags warns of kubelet's flags in a script's variable that nothing reads.
func (d *Definition) NoteUnusedFlags(s spec.Spec, sh *shell.Shell) {
	for _, assignment := range sh.Unread() {
		lost := d.Lacks(Scripts{{Origin: assignment.Origin, Text: assignment.Text}}.Flags())
		holdsFlags := strings.HasPrefix(strings.TrimSpace(assignment.Text), "-")
		// If kubeadm's own variable goes unused, the verdict says so.
		if len(lost) == 0 || assignment.File == s.FlagsFile || !holdsFlags {
			continue
		}
		const message = "Nothing uses this value of %s, so kubelet never gets %s."
		d.Note(finding.VariableUnused.
			At(assignment.Origin, message, assignment.Name, text.Show(flags.Texts(lost)...)).
			Fixf("Put the flags in a variable that the command uses, or in extra_args."))
	}
}

// Lacks returns those of the flags that kubelet does not get. It returns none if kubelet's arguments are not known.
func (d *Definition) Lacks(words []flags.Word) []flags.Word {
	if d.Reach != Kubelet || len(words) == 0 {
		return nil
	}
	given := flags.Meaning(flags.Texts(d.Args))
	return slices.DeleteFunc(words, func(word flags.Word) bool {
		flag := flags.Parse([]string{word.Text})[0]
		return given.Includes(flag) || given.Has(flag.Name) && (word.Computed || flag.LacksValue())
	})
}

// shellCall is a command line that makes a shell read a script.
type shellCall struct {
	shell   string
	options []string
	// script has Line 0 if it is a whole file.
	script flags.Word
	args   []flags.Word
}

func (c shellCall) evaluate(
	t *target.Target, s spec.Spec, environment map[string]flags.Word,
) (*shell.Shell, shell.Status) {
	sh := NewShell(t, s, c.shell, shell.Config{Environment: environment, Args: c.args})
	sh.Eval("set -x "+strings.Join(c.options, " "), c.script.Origin)
	return sh, sh.Run(c.script)
}

// shellOptions matches the options that we follow, as in sh -eu and sh -ec.
var shellOptions = lazy.Regexp(`^-[aefuxc]+$`)

// shellCallOf understands a script with #!, "sh script" and "sh -c text".
func shellCallOf(t *target.Target, program flags.Word, args []flags.Word) (shellCall, bool) {
	command := append([]flags.Word{program}, args...)
	if !isShell(t, program.Text) {
		command = append(flags.Words(program.Origin, interpreterOf(t, program.Text)...), command...)
	}
	call := shellCall{shell: command[0].Text}
	if !isShell(t, call.shell) {
		return call, false
	}
	isInline := false
	rest := command[1:]
	for len(rest) > 0 && shellOptions().MatchString(rest[0].Text) {
		isInline = isInline || strings.Contains(rest[0].Text, "c")
		call.options = append(call.options, strings.ReplaceAll(rest[0].Text, "c", "x"))
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0].Computed || strings.HasPrefix(rest[0].Text, "-") {
		return call, false
	}
	if isInline {
		// The word after the text becomes $0.
		call.script = rest[0]
		call.script.Line = max(1, call.script.Line)
		call.args = rest[min(2, len(rest)):]
		return call, true
	}
	name := rest[0].Text
	content, err := t.Files.ReadFile(name)
	call.script = flags.Word{Text: string(content), Origin: pos.Origin{File: name}}
	call.args = rest[1:]
	return call, err == nil && path.IsAbs(name)
}

func isShell(t *target.Target, program string) bool {
	hasName := slices.Contains([]string{"sh", "ash", "bash", "dash"}, path.Base(program))
	isInstalled := slices.Contains([]string{"/bin", "/usr/bin"}, path.Dir(program)) && t.Files.IsExecutable(program)
	return program == SystemShell || hasName && isInstalled
}

// interpreterOf returns the words after a script's #!, with env resolved, or none if it has no sound line of that kind.
func interpreterOf(t *target.Target, script string) []string {
	words, _ := readFirstLine(t, script, true)
	if len(words) == 2 && words[0] == "/usr/bin/env" {
		return []string{t.FindProgram(words[1])}
	}
	return words
}
