package kubeadm

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// harmlessPrograms change nothing that kubelet's start depends on, unless their output is redirected.
var harmlessPrograms = strings.Fields(`: [ test true false exit return set unset export cd pwd sleep date echo printf
	cat grep head tail cut tr wc base64 jq envsubst basename dirname readlink ls id whoami uname which seq logger
	hostname hostnamectl timedatectl modprobe ip dhclient iptables ip6tables ping nslookup getent sync
	update-ca-certificates update-ca-trust useradd usermod groupadd chpasswd
	write-host write-output start-sleep rename-computer add-mppreference set-mppreference out-null get-content
	test-path new-netfirewallrule ipconfig netsh rem`)

var plainProgram = regexp.MustCompile(`^[\w.+\[:-]{1,64}$`)

// programName returns the name by which a message may call a program, or "" if the word is not a plain name.
func programName(word string) string {
	name := path.Base(strings.ReplaceAll(word, `\`, "/"))
	// What follows an equals sign is a value, and may be a secret.
	if !plainProgram.MatchString(name) || strings.Contains(word, "=") {
		return ""
	}
	return name
}

// call adds the effects of a simple command.
func (c *classifier) call(words []string) {
	if len(words) == 0 {
		return
	}
	if _, isScript := c.predictor.templateFile(words[0]); isScript && !strings.Contains(words[0], "nssm") {
		c.runFile(words[0])
		return
	}
	name := strings.TrimSuffix(strings.ToLower(programName(words[0])), ".exe")
	args := words[1:]
	operands := slices.DeleteFunc(slices.Clone(args), isOption)
	c.add(name, 0)
	switch name {
	case "sudo", "exec", "nohup", "command", "env":
		c.callThrough(name, args)
	case "sysctl":
		c.write(name, "/proc/sys")
	case "sh", "bash", "dash", ".", "source", "powershell", "pwsh", "cmd":
		c.interpret(name, args)
	case "nssm":
		c.NSSM = words[0]
		c.controlService(name, args)
	case "systemctl", "service", "rc-service", "rc-update", "sc", "start-service", "stop-service", "restart-service":
		c.controlService(name, args)
	case "swapoff", "swapon", "mkswap":
		c.add(name, ChangesSwap)
	case "ctr", "crictl", "containerd":
		c.add(name, ChangesRuntime)
	case "mkdir":
		for _, folder := range operands {
			c.create(name, folder)
		}
	case "tee", "rm", "mv", "touch", "truncate":
		c.write(name, operands...)
	case "chmod", "chown":
		c.write(name, operands[min(1, len(operands)):]...)
	case "cp", "ln", "install":
		c.copy(name, args, operands)
	case "sed":
		c.sed(args)
	case "curl":
		c.curl(args)
	case "add-content", "set-content", "out-file":
		c.write(name, windowsPathArgument(args))
	default:
		if !slices.Contains(harmlessPrograms, name) {
			c.add(name, ChangesAnything)
		}
	}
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
	runningVerb = regexp.MustCompile(`(^| )(start|stop|restart|status|is-active)(-service)?( |$)`)
	// enabling has no slash, because enabling a unit by its path also installs it.
	enabling = regexp.MustCompile(`^systemctl (-\S+ )*(enable|unmask) [^/]*$|^nssm set kubelet start `)
)

func (c *classifier) controlService(program string, args []string) {
	text := strings.ToLower(strings.Join(args, " "))
	if c.isComputed(text) || strings.Contains(text, "*") {
		c.add(program, ChangesAnything)
	}
	// Starting or stopping kubelet changes nothing, because kubeadm restarts it.
	onlyRuns := !slices.Contains(args, "set") && runningVerb.MatchString(program+" "+text)
	switch {
	case strings.Contains(text, "kubelet") && enabling.MatchString(program+" "+text):
		c.add(program, EnablesService)
	case strings.Contains(text, "kubelet") && !onlyRuns:
		c.add(program, ChangesService)
		if program == "nssm" || program == "sc" {
			c.add(program, ChangesFlags)
		}
	case strings.Contains(text, "swap"):
		c.add(program, ChangesSwap)
	}
	if strings.Contains(text, "containerd") || strings.Contains(text, "crio") || strings.Contains(text, "docker") {
		c.add(program, ChangesRuntime)
	}
	// A unit that the template brings may run anything.
	for _, arg := range args {
		unit := "/etc/systemd/system/" + strings.TrimSuffix(arg, ".service") + ".service"
		if _, isOwn := c.predictor.templateFile(unit); isOwn && !strings.HasPrefix(arg, "kubelet") {
			c.add(program, ChangesAnything)
		}
	}
}

func (c *classifier) copy(program string, args, operands []string) {
	if len(operands) < 2 || hasOption(args, "td", "--target") {
		c.add(program, ChangesAnything)
		return
	}
	c.write(program, operands[len(operands)-1])
}

// sedScriptOption matches -e and -f without their values. A letter after -i is a suffix for the backup, and no option.
var sedScriptOption = regexp.MustCompile(`^(-[nrEsuz]*[ef]|--expression|--file)`)

func (c *classifier) sed(args []string) {
	if !hasOption(args, "i", "--in-place") {
		return
	}
	// The first operand is the script, unless an option gives one.
	hasScript := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case sedScriptOption.FindString(arg) == arg && arg != "":
			hasScript = true
			i++
		case isOption(arg):
			hasScript = hasScript || sedScriptOption.MatchString(arg)
		case hasScript:
			c.write("sed", arg)
		default:
			hasScript = true
		}
	}
}

func (c *classifier) curl(args []string) {
	for i, arg := range args {
		isShort := isOption(arg) && !strings.HasPrefix(arg, "--")
		if (arg == "--output" || isShort && strings.HasSuffix(arg, "o")) && i+1 < len(args) {
			c.write("curl", args[i+1])
		} else if hasOption([]string{arg}, "oO", "--remote-name") || arg == "--output-dir" {
			c.add("curl", ChangesAnything)
		}
	}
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

func (c *classifier) isComputed(word string) bool {
	return strings.ContainsAny(word, computed+"$%") || HasUnknown(word)
}

func (c *classifier) isPlainPath(word string) bool {
	isAbsolute := strings.HasPrefix(word, "/") || c.style.IsAbs(word)
	return isAbsolute && !c.isComputed(word) && !strings.ContainsAny(word, "*?[{")
}

func (c *classifier) create(program, folder string) {
	if c.isPlainPath(folder) {
		c.Creates = append(c.Creates, c.style.Path(folder))
	} else if strings.Trim(folder, "01234567") != "" {
		c.add(program, ChangesAnyFile)
	}
}

func (c *classifier) write(program string, files ...string) {
	for _, file := range files {
		switch {
		case strings.HasPrefix(file, "/dev/") || file == "-" || file == "$null" || strings.EqualFold(file, "nul"):
		case c.isPlainPath(file):
			c.Writes = append(c.Writes, c.style.Path(file))
			c.add(program, effectsOfWriting(c.style.Path(file)))
		default:
			c.add(program, ChangesAnything)
		}
	}
}

// places says what is kept where. Each pattern is tried on a path in lower case, with slashes and without a drive.
var places = []struct {
	pattern *regexp.Regexp
	effects Effect
}{
	{regexp.MustCompile(`^/(etc|usr|opt|var|var/lib|run|lib|usr/lib|usr/local)?$|/extensions(/|$)`), ChangesAnything},
	{regexp.MustCompile(`/systemd(/system)?$|/kubelet\.service|/system/service\.d`), ChangesService | ChangesFlags},
	{regexp.MustCompile(`/init\.d(/kubelet)?$|kubelet[^/]*\.(ps1|cmd|bat|sh)$`), ChangesService | ChangesFlags},
	{regexp.MustCompile(`^/etc/(default|sysconfig|conf\.d)(/kubelet)?$|kubeadm-flags\.env$`), ChangesFlags},
	{regexp.MustCompile(`^/run/kubeadm|^/etc/kubeadm\.ya?ml$|^/var/lib/kubelet$`), ChangesFlags | ChangesConfig},
	{regexp.MustCompile(`kubelet.*\.(ya?ml|json|conf|conf\.d)$|/patches(/|$)|^/etc/kubernetes$`), ChangesConfig},
	{regexp.MustCompile(`/s?bin(/kubelet|/kubeadm)?$|/(kubelet|kubeadm)\.exe$|^/k$`), ChangesPrograms},
	{regexp.MustCompile(`^/etc/fstab$|swap`), ChangesSwap},
	{regexp.MustCompile(`containerd|/crio|/docker`), ChangesRuntime},
}

func effectsOfWriting(file string) Effect {
	if drivePath.MatchString(file) {
		file = strings.ReplaceAll(file[len("C:"):], `\`, "/")
	}
	var effects Effect
	for _, place := range places {
		if place.pattern.MatchString(strings.ToLower(file)) {
			effects |= place.effects
		}
	}
	return effects
}
