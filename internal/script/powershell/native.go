package powershell

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// nativeArguments returns what a program gets, and the command line from which it gets it.
//
// Windows PowerShell does not pass arguments: it writes a command line, in which it drops empty values and escapes no
// quotes. So '--resolv-conf=""' arrives without its quotes. PowerShell 7.3 and later pass each value as it is.
func (r *reader) nativeArguments(arguments []passed) (argv []string, line string) {
	isLegacy := !r.isCore || r.preference("psnativecommandargumentpassing") == "legacy"
	var words []string
	for _, a := range arguments {
		items := r.texts(slices.DeleteFunc(slices.Clone(itemsOf(a.is)), func(item value) bool { return item == nil }))
		if slices.Contains(items, "--%") {
			r.cannotEvaluate("the token --%")
		}
		if isLegacy {
			for i, item := range items {
				items[i] = r.legacyQuote(item)
			}
		}
		written, hasCommas := a.value.(list)
		switch {
		case hasCommas && (!isLegacy || written.spaced || len(items) != len(written.items) || slices.Contains(items, "")),
			a.name != "" && len(items) > 1:
			words = append(words, r.cannotEvaluate("an argument with commas"))
		case hasCommas || a.name != "":
			words = append(words, a.name+strings.Join(items, ","))
		default:
			words = append(words, items...)
		}
	}
	if !isLegacy {
		return words, r.bounded(quote.WindowsArgs(words...))
	}
	line = r.bounded(strings.Join(words, " "))
	return quote.SplitWindows(line), line
}

// legacyQuote puts quotes round a value if it has white space outside quotes of its own.
func (r *reader) legacyQuote(item string) string {
	switch needed := hasUnquotedSpace(item); {
	case needed != hasUnquotedSpace(strings.ReplaceAll(item, `\"`, "")):
		return r.cannotEvaluate("a backslash before a quote, which PowerShell's versions pass differently")
	case !needed:
		return item
	case r.isCore:
		// Windows PowerShell lacks this step, so there a final backslash escapes the closing quote.
		item += item[len(strings.TrimRight(item, `\`)):]
	}
	return `"` + item + `"`
}

func hasUnquotedSpace(item string) bool {
	for i, part := range strings.Split(item, `"`) {
		if i%2 == 0 && strings.ContainsAny(part, whiteSpace) {
			return true
		}
	}
	return false
}

// splitLine cuts a command line that nobody has quoted for us, so a value with spaces may become several arguments.
func splitLine(line string) []string {
	argv := quote.SplitWindows(line)
	for i, arg := range argv {
		if widest(arg) > oneWord {
			argv[i] += anyValue
		}
	}
	return argv
}

// findProgram returns the file that a command names. A bare name that is not on PATH has script.Computed as its folder.
func (r *reader) findProgram(name string) string {
	var candidates []string
	if strings.ContainsAny(name, `/\`) || !isExact(name) {
		candidates = []string{r.path(name)}
	} else {
		for folder := range strings.SplitSeq(r.text(r.environment("path")), ";") {
			candidates = append(candidates, r.path(strings.Trim(folder, `"`)+`\`+name))
		}
	}
	for _, candidate := range candidates {
		for _, suffix := range []string{".exe", ".cmd", ".bat", ""} {
			if r.spend(1); r.has(candidate+suffix) == script.Yes {
				return candidate + suffix
			}
		}
	}
	if strings.ContainsAny(name, `/\`) {
		return r.path(name)
	}
	return script.Computed + `\` + forMachine(name)
}

// versionQuery matches a command that only prints. To any other program, "version" may mean anything or nothing.
var versionQuery = lazy.Regexp(`^(kube(let|adm|ctl|-proxy)|containerd(-shim-runhcs-v1)?|crictl|ctr|docker|az)` +
	` (--version|version|--help)( |$)`)

// runProgram follows a program other than a script of PowerShell.
func (r *reader) runProgram(written string, argv []string, line string) {
	path := r.findProgram(written)
	name := r.files.Program(path)
	switch {
	case r.flow != running:
	case versionQuery().MatchString(name + " " + strings.Join(argv, " ")):
		r.emit(r.unknown("$("+r.programName(name)+")", someText))
	case r.service.IsKubelet != nil && r.service.IsKubelet(path):
		if script.IsComputed(path) {
			r.cannotEvaluate("where " + r.programName(path) + " is found")
			path = r.files.Base(path)
		}
		r.launch(append([]string{path}, argv...))
	case name == "powershell" || name == "pwsh":
		r.process(func() { r.powerShell(path, argv) })
	case name == "cmd":
		r.process(func() { r.cmd(line) })
	case isBatchFile(name):
		if text, isRead := r.readScript(path); isRead {
			r.process(func() { r.batch(text, batchFile{true, path, argv}) })
		}
	case r.tool(name, written, argv):
	case r.has(path) == script.No:
		r.touch().NotFound(path)
		r.fail(path + " does not exist")
	default:
		r.emit(r.cannotRead(strings.TrimSpace("the command "+r.programName(path)), argv...))
	}
}

// process runs something in a process of its own, which inherits only the environment and the working folder.
func (r *reader) process(run func()) {
	defer r.comeBackTo(r.at)
	outer, before := r.session, r.copyState()
	r.session = session{scope: &scope{isScript: true}, folder: r.folder}
	r.capture(func() { r.until(run, breaking, continuing, returning, exiting, throwing, failing) })
	r.session, r.state = outer, before
	r.emit(anyValue)
}

// powerShell reads the command line of powershell.exe or pwsh.exe.
func (r *reader) powerShell(program string, argv []string) {
	r.isCore = r.files.Program(program) == "pwsh"
	// Without an option that says which, one takes its arguments as a command and the other as a file.
	isFile, hasProfile, policy := r.isCore, true, ""
options:
	for len(argv) > 0 && (strings.HasPrefix(argv[0], "-") || strings.EqualFold(argv[0], "/c")) {
		option := strings.ToLower(argv[0][1:])
		is := func(name string, shortest int) bool {
			return len(option) >= shortest && strings.HasPrefix(name, option)
		}
		argv = argv[1:]
		switch {
		case is("noprofile", 3):
			hasProfile = false
		case is("nologo", 3), is("noninteractive", 4), is("sta", 3), is("mta", 3):
		case len(argv) > 0 && (is("executionpolicy", 2) || option == "ep"):
			policy, argv = argv[0], argv[1:]
		case len(argv) > 0 && is("windowstyle", 1):
			argv = argv[1:]
		case is("command", 1), is("file", 1):
			isFile = option[0] == 'f'
			break options
		default:
			argv = nil
		}
	}
	if len(argv) == 0 || argv[0] == "-" || argv[0] == "" {
		r.cannotRead("a command line of PowerShell that we do not read")
		return
	}
	r.checkPolicy(policy)
	if hasProfile {
		r.runProfiles(program)
	}
	if !isFile {
		r.runText(strings.Join(argv, " "))
		return
	}
	r.machine.Program = r.programName(argv[0])
	r.runScript(r.path(argv[0]), callOf("", argv[1:]), true)
}

// checkPolicy notes an execution policy that may keep scripts from running. Windows Server's default lets them.
func (r *reader) checkPolicy(given string) {
	stored := func(key string) string {
		values, _ := r.machine.Windows.Values(key)
		return values.Get("ExecutionPolicy").Text
	}
	for _, policy := range []string{
		stored(`SOFTWARE\Policies\Microsoft\Windows\PowerShell`),
		given,
		stored(`SOFTWARE\Microsoft\PowerShell\1\ShellIds\Microsoft.PowerShell`),
	} {
		switch strings.ToLower(policy) {
		case "", "undefined":
			continue
		case "restricted", "allsigned":
			r.cannotEvaluate("the execution policy " + policy)
		}
		return
	}
}

// runProfiles runs the scripts with which PowerShell begins, for all users and then for SYSTEM.
func (r *reader) runProfiles(program string) {
	system := r.text(r.environment("systemroot")) + `\System32`
	folders := []string{system + `\WindowsPowerShell\v1.0`, system + `\config\systemprofile\Documents\WindowsPowerShell`}
	if r.isCore {
		folders = []string{r.files.Dir(program), system + `\config\systemprofile\Documents\PowerShell`}
	}
	for _, folder := range folders {
		for _, name := range []string{`\profile.ps1`, `\Microsoft.PowerShell_profile.ps1`} {
			if r.has(folder+name) == script.Yes {
				r.runScript(folder+name, call{}, true)
			}
		}
	}
}
