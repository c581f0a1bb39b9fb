package powershell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// aliases has each command before its other names.
const aliases = `add-content ac|copy-item copy cp cpi|foreach-object % foreach|get-childitem dir gci ls|
	get-command gcm|get-content cat gc type|get-item gi|get-itemproperty gp|get-process gps ps|get-service gsv|
	get-wmiobject gwmi|import-module ipmo|invoke-expression iex|invoke-restmethod irm|invoke-webrequest iwr|
	measure-object measure|mkdir md|move-item mi move mv|new-item ni|remove-item del erase rd ri rm rmdir|
	select-object select|select-string sls|set-itemproperty sp|set-location cd chdir sl|sort-object sort|
	start-process saps start|start-sleep sleep|tee-object tee|where-object ? where|write-output echo write`

// desktopAliases hide programs of the same name in Windows PowerShell, and are gone in later versions.
const desktopAliases = "|invoke-webrequest curl wget|set-content sc"

func (r *reader) withoutAlias(name string) string {
	table := aliases
	if !r.isCore {
		table += desktopAliases
	}
	for entry := range strings.SplitSeq(table, "|") {
		if names := strings.Fields(entry); slices.Contains(names, name) {
			return names[0]
		}
	}
	return name
}

var (
	// silentCmdlets change nothing and give no value.
	silentCmdlets = strings.Fields(`out-host out-null start-sleep write-debug write-host write-information
		write-progress write-verbose write-warning`)
	// inquiries change nothing, and give facts about the machine.
	inquiries = strings.Fields(`get-ciminstance get-command get-computerinfo get-date get-disk get-dnsclientserveraddress
		get-hnsendpoint get-hnsnetwork get-hotfix get-itemproperty get-itempropertyvalue get-location get-mppreference
		get-netadapter get-netfirewallrule get-netipaddress get-netipconfiguration get-netipinterface get-netroute
		get-process get-random get-service get-volume get-windowsfeature get-wmiobject resolve-dnsname test-connection
		test-netconnection`)
	// filters change nothing, and give something made of their input.
	filters = strings.Fields(`compare-object convertfrom-json convertto-json format-list format-table measure-object
		out-string select-object sort-object split-path where-object foreach-object`)
	// fileInquiries change nothing, and give files or what is in them.
	fileInquiries = strings.Fields("get-acl get-childitem get-filehash get-item resolve-path select-string")
)

// cmdlet runs one of PowerShell's own commands, and reports whether it is one that we know.
func (r *reader) cmdlet(c call) bool {
	switch c.name {
	case "write-output":
		for _, v := range append(c.values(), c.input...) {
			r.emit(itemsOf(v)...)
		}
		if slices.ContainsFunc(c.arguments, func(a passed) bool { return a.name != "" }) {
			r.cannotEvaluate("a parameter of Write-Output")
		}
	case "write-error":
		r.complain(c, "it reports an error")
	case "set-strictmode", "export-modulemember":
		r.cannotEvaluate("the command " + c.name)
	case "invoke-expression":
		if given, isBound := r.bind(c, "command", "", ""); isBound {
			for _, code := range append(itemsOf(given["command"]), c.input...) {
				r.runText(r.text(code))
			}
		}
	case "import-module":
		if given, isBound := r.bind(c, "name", "", "force disablenamechecking global"); isBound {
			// A module of Windows only defines commands, which we judge when they are called.
			if name := r.text(given["name"]); strings.ContainsAny(name, `/\`) || !isExact(name) {
				r.importModule(r.path(name))
			}
		}
	case "start-process":
		r.startProcess(c)
	default:
		return r.filter(c) || r.fileCmdlet(c) || r.inquire(c)
	}
	return true
}

func (c call) values() array {
	var values array
	for _, a := range c.arguments {
		values = append(values, a.is)
	}
	return values
}

// bind matches a cmdlet's arguments. With one that we do not know, we cannot tell what the cmdlet does.
func (r *reader) bind(c call, positional, named, switches string) (map[string]value, bool) {
	given, rest := r.match(c, signature{
		strings.Fields(positional), strings.Fields(named + " erroraction ea"), strings.Fields(switches + " verbose confirm"),
	})
	if len(rest) > 0 {
		r.emit(r.cannotRead("arguments of "+c.name+" that we do not know", r.texts(c.values())...))
	}
	if literal, isGiven := given["literalpath"]; isGiven {
		given["path"] = literal
	}
	return given, len(rest) == 0 && r.flow == running
}

// complain reports an error that ends the script only if the error action says so.
func (r *reader) complain(c call, reason string) {
	action := r.preference("erroractionpreference")
	for i, a := range c.arguments {
		if name := strings.ToLower(strings.Trim(a.name, "-:")); name == "ea" || strings.HasPrefix(name, "errora") {
			action = strings.ToLower(r.text(cmp.Or(a.is, c.arguments[min(i+1, len(c.arguments)-1)].is)))
		}
	}
	r.noteFailure(reason)
	if !slices.Contains([]string{"", "stop", "continue", "silentlycontinue", "ignore"}, action) {
		r.cannotEvaluate("an error action")
	}
	r.raiseIf(action == "stop")
}

// filter evaluates ForEach-Object and Where-Object with one script block.
func (r *reader) filter(c call) bool {
	body, isBlock := collapse(c.values()).(block)
	if !isBlock || c.input == nil || c.name != "foreach-object" && c.name != "where-object" {
		return false
	}
	r.each(c.input, func(item value) {
		if c.name == "foreach-object" {
			r.runOnItem(body, item)
			return
		}
		keeps := r.truth(collapse(r.capture(func() { r.runOnItem(body, item) })))
		r.branch(keeps, func() { r.emit(item) }, func() {})
	})
	return true
}

// inquire runs a cmdlet that changes nothing.
func (r *reader) inquire(c call) bool {
	isOfVariable := strings.HasPrefix(strings.ToLower(r.text(collapse(c.values()[:min(1, len(c.arguments))]))), "env:")
	fromMachine := !slices.ContainsFunc(c.input, func(v value) bool {
		return !r.isShapeless(v) || r.widest(r.text(v)) == anything
	})
	switch {
	case slices.Contains(silentCmdlets, c.name):
		return true
	case slices.Contains(inquiries, c.name), slices.Contains(filters, c.name) && len(c.input) > 0 && fromMachine:
		r.emit(r.unknown("$("+c.name+")", someText))
	case slices.Contains(fileInquiries, c.name) && !isOfVariable:
		r.emit(r.readUnknownFile("what " + c.name + " finds"))
	case slices.Contains(filters, c.name), slices.Contains(fileInquiries, c.name):
		r.emit(r.cannotEvaluate("what " + c.name + " gives"))
	default:
		return false
	}
	for _, a := range c.arguments {
		if name := strings.ToLower(a.name); name == "-ov" || strings.HasPrefix(name, "-outv") {
			r.cannotRead("a cmdlet that sets a variable")
		}
	}
	// Given a name and not a block, ForEach-Object calls the method of that name.
	isName := func(v value) bool { return v != nil && isKnown(v) }
	if c.name == "foreach-object" && slices.ContainsFunc(c.values(), isName) {
		r.cannotRead("a method that ForEach-Object calls")
	}
	r.mayRun(c.values())
	return true
}

// startProcess joins its arguments with spaces, and quotes none.
func (r *reader) startProcess(c call) {
	given, isBound := r.bind(c, "filepath argumentlist", "args windowstyle", "wait nonewwindow passthru")
	if !isBound {
		return
	}
	if r.truth(given["wait"]) != script.Yes {
		r.cannotEvaluate("a program that is not waited for")
	}
	line := strings.Join(r.texts(slices.Concat(itemsOf(given["argumentlist"]), itemsOf(given["args"]))), " ")
	program := r.text(given["filepath"])
	r.machine.Program = programName(r.files.Base(program))
	r.capture(func() { r.runProgram(program, r.split(line), line) })
	if given["passthru"] != nil {
		r.emit(r.unknown("$(start-process)", someText))
	}
}
