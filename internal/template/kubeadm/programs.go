package kubeadm

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

var plainProgram = lazy.Regexp(`^[\w.+\[:-]{1,64}$`)

// programName returns the name by which a message may call a program, or "" if the word is not a plain name.
func programName(word string) string {
	name := path.Base(strings.ReplaceAll(word, `\`, "/"))
	// What follows an equals sign is a value, and may be a secret.
	if !plainProgram().MatchString(name) || strings.Contains(word, "=") {
		return ""
	}
	return name
}

// call adds the effects of a simple command.
func (c *classifier) call(words []string) {
	if len(words) == 0 {
		return
	}
	// The body of a function was judged where it was defined.
	if c.predictor.functions[words[0]] {
		return
	}
	if _, isScript := c.ownProgram(words[0]); isScript && !strings.Contains(words[0], "nssm") {
		c.runFile(words[0])
		return
	}
	name := strings.TrimSuffix(strings.ToLower(programName(words[0])), ".exe")
	args := words[1:]
	operands := slices.DeleteFunc(slices.Clone(args), isOption)
	switch name {
	case "command":
		if !hasOption(args[:min(1, len(args))], "vV", "--help") {
			c.callThrough(name, args)
		}
	case "sudo", "exec", "nohup", "env", "nice":
		c.callThrough(name, args)
	case "timeout":
		c.callThrough(name, args[min(1, len(args)):])
	case "cd", "pushd":
		c.enter(operands)
	case "[", "test":
		c.hasBranches = true
	case "sysctl":
		c.write(name, "/proc/sys")
	case "sh", "bash", "dash", ".", "source", "powershell", "pwsh", "cmd":
		c.interpret(name, args)
	case "nssm":
		c.NSSM = words[0]
		c.controlService(name, args)
	case "systemctl", "service", "rc-service", "rc-update", "sc", "start-service", "stop-service", "restart-service":
		c.controlService(name, args)
	case "swapoff":
		c.add(name, ChangesSwap)
		c.changeSwap(swapOff)
	case "swapon":
		if len(operands) > 0 && !hasOption(args, "s", "--show") {
			c.changeSwap(swapOn)
		}
	case "apt", "apt-get", "dpkg", "yum", "dnf", "tdnf", "rpm", "zypper", "apk", "snap":
		c.managePackages(name, args, operands)
	case "kubeadm":
		if len(operands) > 0 && !slices.Contains([]string{"version", "config", "token", "completion"}, operands[0]) {
			c.add(name, ChangesFlags|ChangesConfig)
		}
	case "mount":
		c.add(name, ChangesAnyFile)
	case "tar", "unzip":
		c.unpack(name, args)
	case "wget":
		c.wget(args, operands)
	case "sort", "gpg", "openssl":
		c.write(name, valuesOf(args, "-o", "--output", "-out", "-keyout")...)
	case "dd":
		c.write(name, valuesOf(args, "of")...)
	case "awk", "gawk":
		if slices.ContainsFunc(args, awkWrites().MatchString) {
			c.judgeByArguments(name, args)
		}
	case "mkdir":
		for _, folder := range operands {
			c.create(name, folder)
		}
	case "mv":
		c.write(name, operands[:max(0, len(operands)-1)]...)
		c.copy(name, args, operands)
	case "tee", "rm", "touch", "truncate":
		c.write(name, operands...)
	case "chmod", "chown":
		c.write(name, operands[min(1, len(operands)):]...)
	case "cp", "ln", "install":
		c.copy(name, args, operands)
	case "sed":
		c.sed(args)
	case "curl":
		c.curl(args, operands)
	case "add-content", "set-content", "out-file":
		c.write(name, windowsPathArgument(args))
	default:
		c.callOther(name, words)
		return
	}
	c.add(name, 0)
}

// callThrough follows a program that runs another one.
func (c *classifier) callThrough(program string, args []string) {
	for len(args) > 0 && strings.Contains(args[0], "=") {
		args = args[1:]
	}
	if len(args) > 0 && isOption(args[0]) {
		// An option may take a value, so we cannot tell which word is the program.
		c.add(program, ChangesAnything)
		return
	}
	c.call(args)
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// hasOption reports whether one of the letters is among the short options, or the long option is given.
func hasOption(args []string, letters, long string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		isShort := isOption(arg) && !strings.HasPrefix(arg, "--")
		return isShort && strings.ContainsAny(arg, letters) || strings.HasPrefix(arg, long)
	})
}

// interpret follows a shell into its command or its script.
func (c *classifier) interpret(shell string, args []string) {
	windows := c.style.IsWindows()
	for i := 0; i < len(args); i++ {
		arg := strings.ToLower(args[i])
		switch {
		case arg == "-executionpolicy" || arg == "-o":
			i++
		case isOption(arg) || shell == "cmd" && arg == "/c":
		case windows:
			c.Program = ""
			c.script(strings.Join(args[i:], " "), true)
			return
		case hasOption(args[:i], "c", "--command"):
			c.Program = ""
			c.script(strings.ReplaceAll(args[i], computed, "$computed"), false)
			return
		default:
			c.runFile(args[i])
			return
		}
	}
	// The shell reads its commands from a pipe.
	c.add(shell, ChangesAnything)
}

var (
	runningVerb = lazy.Regexp(`(^| )(start|stop|restart|status|is-active)(-service)?( |$)`)
	// enabling has no slash, because enabling a unit by its path also installs it.
	enabling = lazy.Regexp(`^systemctl (-\S+ )*(enable|unmask) [^/]*$|^nssm set kubelet start `)
)

func (c *classifier) controlService(program string, args []string) {
	text := strings.ToLower(strings.Join(args, " "))
	if c.isComputed(text) || strings.Contains(text, "*") {
		c.add(program, ChangesAnything)
	}
	// Starting or stopping kubelet changes nothing, because kubeadm restarts it.
	onlyRuns := !slices.Contains(args, "set") && runningVerb().MatchString(program+" "+text)
	switch {
	case strings.Contains(text, "kubelet") && enabling().MatchString(program+" "+text):
		c.add(program, EnablesService)
	case strings.Contains(text, "kubelet") && !onlyRuns:
		c.add(program, ChangesService)
		if program == "nssm" || program == "sc" {
			c.add(program, ChangesFlags)
		}
	case strings.Contains(text, "swap"):
		c.add(program, ChangesSwap)
	}
	// To start or enable a runtime neither installs nor configures it.
	if runtimeName().MatchString(text) && !onlyRuns && !enabling().MatchString(program+" "+text) {
		c.add(program, ChangesRuntime)
	}
	for _, arg := range args {
		unit := "/etc/systemd/system/" + strings.TrimSuffix(arg, ".service") + ".service"
		if file, isOwn := c.predictor.templateFile(unit); isOwn && !strings.HasPrefix(arg, "kubelet") {
			c.runUnit(program, file)
		}
	}
}

var unitCommand = lazy.Regexp(`(?m)^\s*Exec(?:Start\w*|Condition)\s*=\s*[-+!:]*((?:.*\\\n)*.*)`)

// runUnit follows the commands of a unit that the template brings.
func (c *classifier) runUnit(program string, unit File) {
	if unit.Unknown {
		c.add(program, ChangesAnything)
		return
	}
	var lines []string
	for _, match := range unitCommand().FindAllSubmatch(unit.Content, -1) {
		lines = append(lines, string(match[1]))
	}
	c.follow(program, unit.Path, strings.Join(lines, "\n"))
}

func (c *classifier) copy(program string, args, operands []string) {
	if len(operands) < 2 || hasOption(args, "td", "--target") {
		c.add(program, ChangesAnything)
		return
	}
	destination := operands[len(operands)-1]
	for _, source := range operands[:len(operands)-1] {
		// Only a program of kubelet's name replaces it.
		if programFolder().MatchString(destination) {
			c.write(program, path.Join(destination, path.Base(source)))
		} else {
			c.write(program, destination)
		}
	}
}

// sedScriptOption matches -e and -f without their values. A letter after -i is a suffix for the backup, and no option.
var sedScriptOption = lazy.Regexp(`^(-[nrEsuz]*[ef]|--expression|--file)`)

func (c *classifier) sed(args []string) {
	if !hasOption(args, "i", "--in-place") {
		return
	}
	// The first operand is the script, unless an option gives one.
	hasScript := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case sedScriptOption().FindString(arg) == arg && arg != "":
			hasScript = true
			i++
		case isOption(arg):
			hasScript = hasScript || sedScriptOption().MatchString(arg)
		case hasScript:
			c.write("sed", arg)
		default:
			hasScript = true
			c.sedScript = arg
		}
	}
	c.sedScript = ""
}

func windowsPathArgument(args []string) string {
	for i, arg := range args {
		if strings.HasSuffix(strings.ToLower(arg), "path") && isOption(arg) && i+1 < len(args) {
			return args[i+1]
		}
	}
	if len(args) > 0 {
		return args[0]
	}
	return computed
}
