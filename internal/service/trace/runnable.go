package trace

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Requirements is what a command on Linux takes in order to begin at all.
type Requirements struct {
	// Files lists the programs, interpreters and scripts that are opened.
	Files []string
	// Missing is the one of Files that is absent, or is a program without the right to be executed.
	Missing string
	// Flaw says why a script cannot be run though it is there, in a clause that begins with its name.
	Flaw string
}

// maxInterpreters bounds a chain of programs that hand over to each other.
const maxInterpreters = 6

// RequirementsOf follows a command through #! lines and such programs as env. A shell also runs a script that has no
// #! line, which the kernel refuses. searchPath is the command's PATH, or "" for the usual one.
func RequirementsOf(t *target.Target, argv []string, searchPath string, fromShell bool) Requirements {
	var r Requirements
	for range maxInterpreters {
		program := argv[0]
		if !path.IsAbs(program) {
			break
		}
		r.Files = append(r.Files, program)
		if !isTakenForGranted(t, program) && !t.Files.IsExecutable(program) {
			r.Missing = program
			break
		}
		if length := shell.PrefixLength(argv); length > 0 {
			argv = slices.Concat([]string{onSearchPath(t, argv[length], searchPath)}, argv[length+1:])
			fromShell = true
			continue
		}
		if script := scriptArgument(argv); script != "" {
			r.Files = append(r.Files, script)
			if !t.Files.Exists(script) {
				r.Missing = script
			}
			break
		}
		if program == SystemShell {
			break
		}
		interpreter, flaw := readFirstLine(t, program, fromShell)
		if flaw != "" {
			r.Flaw = program + " " + flaw
		}
		if interpreter == nil {
			break
		}
		argv = slices.Concat(interpreter, argv)
	}
	return r
}

// isTakenForGranted reports whether a program counts as present unseen. A tree without even /bin/sh is only a part of
// an image, so it says nothing about the other usual interpreters.
func isTakenForGranted(t *target.Target, program string) bool {
	isUsual := slices.Contains([]string{"/bin/bash", "/usr/bin/bash", "/usr/bin/env", "/usr/bin/sh"}, program)
	return program == SystemShell || isUsual && !t.Files.Exists(SystemShell)
}

// onSearchPath returns the file that a command's name stands for, or its usual place if there is no such program.
func onSearchPath(t *target.Target, name, searchPath string) string {
	if strings.Contains(name, "/") {
		return name
	}
	if found := t.FindProgram(name, strings.Split(searchPath, ":")...); found != "" {
		return found
	}
	if name == path.Base(SystemShell) {
		return SystemShell
	}
	return path.Join("/usr/bin", name)
}

var (
	interpreterName = lazy.Regexp(`^((a|ba|da|k|z)?sh|perl|python[0-9.]*|ruby)$`)
	// switches matches the options of those interpreters after which the next word is still the script.
	switches = lazy.Regexp(`^-[-eluvx]+$`)
)

// scriptArgument returns the file in a command such as "bash -e /opt/script", or "" for another kind of command.
func scriptArgument(argv []string) string {
	if !interpreterName().MatchString(path.Base(argv[0])) {
		return ""
	}
	for _, arg := range argv[1:] {
		if path.IsAbs(arg) && !strings.ContainsAny(arg, " \n") {
			return arg
		}
		if !switches().MatchString(arg) {
			break
		}
	}
	return ""
}

// readFirstLine returns the words that the kernel takes from a script's #! line, or else what is wrong with that line.
// It returns neither for a compiled program.
func readFirstLine(t *target.Target, program string, fromShell bool) (interpreter []string, flaw string) {
	beginning, err := t.Files.Examine(program, tree.Beginning)
	if err != nil || beginning == tree.BeginsAsELF || beginning == tree.BeginsAsBinary {
		return nil, ""
	}
	line, hasMark := strings.CutPrefix(beginning, "#!")
	line = strings.Trim(strings.ReplaceAll(line, "\t", " "), " ")
	name, argument, _ := strings.Cut(line, " ")
	argument = strings.TrimLeft(argument, " ")
	takesOneWord := interpreterName().MatchString(path.Base(name)) && strings.HasSuffix(name, "sh") ||
		path.Base(name) == "env" && !strings.HasPrefix(argument, "-")
	switch {
	case (!hasMark || name == "") && fromShell:
		return nil, ""
	case beginning == tree.BeginsEmpty:
		return nil, "is empty, and so does not begin with a #! line"
	case !hasMark && beginning != tree.BeginsAsText:
		return nil, "does not begin with #!, because of its " + beginning
	case !hasMark || name == "":
		return nil, "does not begin with a #! line"
	case strings.HasSuffix(name, "\r"), strings.HasSuffix(argument, "\r") && takesOneWord:
		return nil, "has CRLF line ends"
	case !path.IsAbs(name):
		return nil, "has no absolute path after #!"
	case strings.Contains(argument, " ") && takesOneWord:
		return nil, "has several words after its interpreter, which Linux passes as one"
	case argument == "":
		return []string{name}, ""
	}
	return []string{name, argument}, ""
}
