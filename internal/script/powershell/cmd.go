package powershell

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

func isBatchFile(name string) bool {
	return strings.HasSuffix(name, ".cmd") || strings.HasSuffix(name, ".bat")
}

// batchFile is where lines of cmd come from. It is zero for a command line, and has no path for a template's commands.
type batchFile struct {
	isFile    bool
	path      string
	arguments []string
}

var (
	cmdOptions = lazy.Regexp(`(?is)^[ /dsq]*/c (.*)`)
	// batchLine matches a line with those that continue it.
	batchLine = lazy.Regexp(`(?:.*\^\n)*.*\n`)
	remark    = lazy.Regexp(`(?i)^[ \t@]*(rem\s|:)`)
	percent   = lazy.Regexp(`%(~dp0|\*|[\w()]*%)?`)
	// cmdToken matches a joining of outputs, a redirection with its file, an operator, quoted text or a character.
	cmdToken  = lazy.Regexp(`( [12])?>&[12]|( [12])?(>>?) *("[^"]*"?|[^ &|>]*)|\|\|?|&&?|"[^"]*"?|\^?.`)
	firstWord = lazy.Regexp(`^("[^"]*"?|[^ ]* ?)`)
)

// cmd reads the command line of cmd.exe.
func (r *reader) cmd(line string) {
	match := cmdOptions().FindStringSubmatch(line)
	if match == nil {
		r.cannotRead("a command line of cmd that we do not read")
		return
	}
	command := strings.TrimSpace(match[1])
	// cmd drops the first and the last quote, unless the only two enclose a program's path.
	if last := strings.LastIndex(command, `"`); strings.HasPrefix(command, `"`) && last > 0 {
		if strings.Count(command, `"`) > 2 || r.has(r.path(command[1:last])) != script.Yes {
			command = command[1:last] + command[last+1:]
		}
	}
	r.batch(command, batchFile{})
}

// batch runs lines of cmd. It has no conditions, loops or labels.
func (r *reader) batch(text string, from batchFile) {
	number := 1
	for _, line := range batchLine().FindAllString(strings.ReplaceAll(text+"\n", "\r\n", "\n"), -1) {
		if r.spend(1 + len(line)/16); r.flow != running {
			return
		}
		if from.path != "" {
			r.at = pos.Origin{File: from.path, Line: number}
		}
		number += strings.Count(line, "\n")
		if remark().MatchString(line) {
			continue
		}
		line = strings.NewReplacer("^\n", "", "\n", "").Replace(line)
		commands := cutCommands(r.expandPercents(line, from))
		// Whether an exit beside other commands is reached, or takes effect before them, is not worked out.
		exits := script.Maybe
		if len(commands) == 1 {
			exits = script.Yes
		}
		for _, c := range commands {
			r.when(c.runs, func() {
				r.until(func() {
					if r.simpleCommand(c, from.isFile) {
						r.when(exits, func() { r.leave(exiting) })
					}
				}, failing)
			})
		}
	}
}

func (r *reader) expandPercents(line string, from batchFile) string {
	return r.bounded(percent().ReplaceAllStringFunc(line, func(written string) string {
		name := strings.ToLower(strings.Trim(written, "%"))
		switch {
		case r.flow != running:
			return ""
		case written == "%%":
			return "%"
		case written == "%~dp0" && from.path != "":
			return r.files.Dir(from.path) + `\`
		case written == "%*" && from.path != "":
			return r.bounded(quote.WindowsArgs(from.arguments...))
		case name != "" && r.environment(name) != nil:
			return r.bounded(r.text(r.environment(name)))
		}
		return r.cannotEvaluate("a % that we do not expand")
	}))
}

// simple is one command of a line.
type simple struct {
	text string
	// runs is script.Maybe after ||.
	runs    script.Answer
	outputs []redirected
}

type redirected struct {
	file            string
	appends, stderr bool
}

// cutCommands cuts a line at &, &&, | and ||, and takes out its redirections.
func cutCommands(line string) []simple {
	commands := []simple{{runs: script.Yes}}
	var text strings.Builder
	for _, match := range cmdToken().FindAllStringSubmatch(line, -1) {
		last := &commands[len(commands)-1]
		switch token, stream, arrows, file := match[0], match[2], match[3], match[4]; {
		case token == "||":
			commands = append(commands, simple{runs: script.Maybe})
			text.Reset()
		case token == "|" || token == "&" || token == "&&":
			commands = append(commands, simple{runs: last.runs})
			text.Reset()
		case arrows != "":
			last.outputs = append(last.outputs, redirected{strings.Trim(file, `"`), arrows == ">>", stream == " 2"})
		case token[0] == '"' || !strings.Contains(token, ">&"):
			text.WriteString(strings.TrimPrefix(token, "^"))
			last.text = strings.TrimLeft(text.String(), " \t@")
		}
	}
	return commands
}

// fileCommands are those of cmd that do what PowerShell's commands of the same names do.
var fileCommands = strings.Fields("cd chdir copy del erase md mkdir move rd rmdir")

// simpleCommand reports whether the command ends the lines that it is in.
func (r *reader) simpleCommand(c simple, isInFile bool) (exits bool) {
	words := quote.SplitWindows(c.text)
	if r.spend(1); len(words) == 0 {
		return false
	}
	name, rest := strings.ToLower(words[0]), firstWord().ReplaceAllString(c.text, "")
	r.machine.Program = r.programName(words[0])
	for _, to := range c.outputs {
		content := script.Computed
		if name == "echo" && !to.stderr {
			content = rest + "\r\n"
		}
		r.write(to.file, content, to.appends)
	}
	switch variableName, text, isAssignment := strings.Cut(strings.TrimPrefix(rest, `"`), "="); {
	case r.flow != running:
	case name == "echo", name == "echo.", name == "title", name == "dir", name == "endlocal":
	case name == "type":
		r.readUnknownFile("what type prints")
	case name == "setlocal" && rest == "":
	case name == "exit":
		return true
	case name == "call" && !strings.HasPrefix(rest, ":"):
		r.until(func() { exits = r.simpleCommand(simple{text: rest}, isInFile) })
		if exits {
			// That batch file comes back, having shared its variables and its folder with this one.
			r.readUnknownFile("another batch file")
		}
	case name == "set" && isAssignment && !strings.HasPrefix(rest, "/") && isExact(variableName):
		if last := strings.LastIndex(text, `"`); rest[0] == '"' && last >= 0 {
			text = text[:last]
		}
		r.set(variable("env:"+strings.ToLower(variableName)), text)
	case slices.Contains(fileCommands, name):
		isOption := func(word string) bool { return len(word) == len("/y") && word[0] == '/' }
		r.cmdlet(callOf(r.withoutAlias(name), slices.DeleteFunc(words[1:], isOption)))
	case name == "if", name == "for", name == "goto", name == "setlocal", strings.HasPrefix(name, "("):
		r.cannotRead("a condition, loop or block of cmd", words...)
		// We cannot tell which of the later lines run.
		r.when(script.Maybe, func() { r.leave(exiting) })
	default:
		r.runProgram(words[0], splitLine(rest), rest)
		// Without call, another batch file never comes back.
		path := r.findProgram(words[0])
		return isInFile && isBatchFile(r.files.Program(path)) && r.has(path) != script.No
	}
	return false
}
