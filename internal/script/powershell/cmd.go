package powershell

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

func isBatchFile(name string) bool {
	return strings.HasSuffix(name, ".cmd") || strings.HasSuffix(name, ".bat")
}

// cmd reads the command line of cmd.exe.
func (r *reader) cmd(line string) {
	start := strings.Index(strings.ToLower(line), "/c ")
	if start < 0 || strings.Trim(strings.ToLower(line[:start]), " /dsq") != "" {
		r.cannotRead("a command line of cmd that we do not read")
		return
	}
	command := strings.TrimSpace(line[start+len("/c "):])
	// cmd drops the first and the last quote, unless the only two enclose a program's path.
	if last := strings.LastIndex(command, `"`); strings.HasPrefix(command, `"`) && last > 0 {
		if strings.Count(command, `"`) > 2 || r.has(r.path(command[1:last])) != script.Yes {
			command = command[1:last] + command[last+1:]
		}
	}
	r.batch(command, nil)
}

func (r *reader) batchFile(path string, arguments []string) {
	text, isRead := r.readScript(path)
	if !isRead {
		return
	}
	outer, at := r.source, r.at
	r.source = source{path, -1}
	r.at.File = path
	r.batch(text, arguments)
	r.source, r.at = outer, at
}

// batch runs lines of cmd. It has no conditions, loops or labels.
func (r *reader) batch(text string, arguments []string) {
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines) && r.flow == running; i++ {
		r.at.Line = r.lineOf(i + 1)
		line := strings.TrimSuffix(lines[i], "\r")
		for strings.HasSuffix(line, "^") && i+1 < len(lines) && len(line) < maxSize {
			i++
			line = line[:len(line)-1] + strings.TrimSuffix(lines[i], "\r")
		}
		line = strings.TrimLeft(line, " \t@")
		if first, _, _ := strings.Cut(strings.ToLower(line), " "); first == "rem" || strings.HasPrefix(first, ":") {
			continue
		}
		r.spend(1 + len(line)/16)
		for _, c := range cutCommands(r.expandPercents(line, arguments)) {
			r.branch(c.runs, func() { r.simpleCommand(c) }, func() {})
			if r.flow == failing {
				r.flow = running
			}
		}
	}
}

func (r *reader) expandPercents(line string, arguments []string) string {
	var expanded strings.Builder
	for expanded.Len() <= maxSize {
		before, rest, found := strings.Cut(line, "%")
		if expanded.WriteString(before); !found {
			break
		}
		name, after, isClosed := strings.Cut(rest, "%")
		switch {
		case strings.HasPrefix(rest, "~dp0") && r.isInFile():
			expanded.WriteString(r.files.Dir(r.file) + `\`)
			line = rest[len("~dp0"):]
		case strings.HasPrefix(rest, "*") && r.isInFile():
			expanded.WriteString(quote.WindowsArgs(arguments...))
			line = rest[1:]
		case isClosed && name == "":
			expanded.WriteString("%")
			line = after
		case isClosed && strings.Trim(name, nameChars+"()") == "" && r.environment(strings.ToLower(name)) != nil:
			expanded.WriteString(r.text(r.environment(strings.ToLower(name))))
			line = after
		default:
			expanded.WriteString(r.cannotEvaluate("a % that we do not expand"))
			line = rest
		}
	}
	return r.bounded(expanded.String())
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
	var commands []simple
	var text strings.Builder
	next := simple{runs: script.Yes}
	finish := func(runs script.Answer) {
		next.text = strings.TrimLeft(text.String(), " \t@")
		commands = append(commands, next)
		next = simple{runs: runs}
		text.Reset()
	}
	p := parser{rest: line}
	for quoted := false; p.rest != ""; {
		switch {
		case quoted || p.peek() == '"':
			quoted = quoted != (p.peek() == '"')
			text.WriteString(p.take(1))
		case p.accept("^"):
			text.WriteString(p.take(1))
		case p.accept("||"):
			finish(script.Maybe)
		case p.accept("&&") || p.accept("&") || p.accept("|"):
			finish(next.runs)
		case p.accept(" 2>&1") || p.accept(" 1>&2") || p.accept(">&2"):
		case p.peek() == '>' || strings.HasPrefix(p.rest, " 1>") || strings.HasPrefix(p.rest, " 2>"):
			to := redirected{stderr: p.takeAll(" 12") == " 2", appends: p.takeAll(">") == ">>"}
			ends := " &|>"
			if p.takeAll(" "); p.accept(`"`) {
				ends = `"`
			}
			to.file = p.take(strings.IndexAny(p.rest+ends, ends))
			p.accept(`"`)
			next.outputs = append(next.outputs, to)
		default:
			text.WriteString(p.take(1))
		}
	}
	finish(script.Yes)
	return commands
}

func (r *reader) simpleCommand(c simple) {
	words := quote.SplitWindows(c.text)
	if r.spend(1); len(words) == 0 {
		return
	}
	_, rest, _ := strings.Cut(c.text, " ")
	if quoted, isQuoted := strings.CutPrefix(c.text, `"`); isQuoted {
		_, rest, _ = strings.Cut(quoted, `"`)
	}
	var operands []string
	for _, word := range words[1:] {
		if len(word) != len("/y") || word[0] != '/' {
			operands = append(operands, word)
		}
	}
	name := strings.ToLower(words[0])
	r.machine.Program = programName(r.files.Base(words[0]))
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
		r.flow = exiting
	case name == "call" && !strings.HasPrefix(rest, ":"):
		r.deeper(func() { r.simpleCommand(simple{text: rest}) })
	case name == "set" && isAssignment && !strings.HasPrefix(rest, "/") && isExact(variableName):
		if last := strings.LastIndex(text, `"`); rest[0] == '"' && last >= 0 {
			text = text[:last]
		}
		r.set(variable("env:"+strings.ToLower(variableName)), text)
	case (name == "cd" || name == "chdir") && len(operands) == 1:
		r.enter(operands[0])
	case (name == "copy" || name == "move") && len(operands) == 2:
		r.transfer(operands[0], operands[1], name == "move")
	case name == "mkdir", name == "md":
		for _, folder := range operands {
			r.makeFolder(folder)
		}
	case name == "del", name == "erase", name == "rd", name == "rmdir":
		for _, file := range operands {
			r.touch().Remove(r.change(file))
		}
	case name == "if", name == "for", name == "goto", name == "setlocal", strings.HasPrefix(name, "("):
		r.cannotRead("a condition, loop or block of cmd", words...)
		// We cannot tell which of the later lines run.
		r.departures = append(r.departures, departure{exiting, r.copyState(), r.at})
	default:
		r.runProgram(words[0], r.split(rest), rest)
		isInBatchFile := r.isInFile() && isBatchFile(r.files.Program(r.file))
		if isInBatchFile && isBatchFile(r.files.Program(r.findProgram(words[0]))) {
			// It shares its variables and its folder with this one, and without call it never comes back.
			r.readUnknownFile("another batch file")
		}
	}
}
