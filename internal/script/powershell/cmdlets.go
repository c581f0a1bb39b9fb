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
	start-process saps start|start-sleep sleep|where-object ? where|write-output echo write`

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
		out-string select-object sort-object split-path where-object foreach-object write-output`)
	// fileInquiries change nothing, and give files or what is in them.
	fileInquiries = strings.Fields("get-acl get-childitem get-filehash get-item resolve-path select-string")
)

// signatures has the cmdlets whose arguments we bind.
var signatures = map[string]signature{
	"add-content":       {"path value", "literalpath encoding", "force nonewline"},
	"copy-item":         {"path destination", "literalpath", "force recurse"},
	"get-content":       {"path", "literalpath encoding", "raw"},
	"import-module":     {"name", "", "force disablenamechecking global"},
	"invoke-expression": {"command", "", ""},
	"join-path":         {"path childpath", "", ""},
	"mkdir":             {"path", "", "force"},
	"move-item":         {"path destination", "literalpath", "force"},
	"new-item":          {"path", "itemtype type name value target", "force"},
	"out-file":          {"filepath", "path literalpath encoding", "append force nonewline"},
	"remove-item":       {"path", "literalpath", "force recurse"},
	"set-content":       {"path value", "literalpath encoding", "force nonewline"},
	"set-location":      {"path", "literalpath", ""},
	"start-process":     {"filepath argumentlist", "args windowstyle", "wait nonewwindow passthru"},
	"test-path":         {"path", "literalpath pathtype", ""},
	"write-error":       {"message", "category", ""},
}

// cmdlet runs one of PowerShell's own commands, and reports whether it is one that we know.
func (r *reader) cmdlet(c call) bool {
	s, isBound := signatures[c.name]
	if !isBound {
		return r.filter(c) || r.inquire(c)
	}
	var rest array
	c.given, rest = r.match(c, signature{s.positional, s.named + " erroraction ea", s.switches + " verbose confirm"})
	switch {
	case len(rest) > 0:
		r.emit(r.cannotRead("arguments of "+c.name+" that we do not know", r.texts(c.values())...))
	case r.flow != running:
	case c.name == "write-error":
		r.complain(c, "it reports an error")
	case c.name == "invoke-expression":
		for _, code := range append(c.items("command"), c.input...) {
			r.runText(r.text(code))
		}
	case c.name == "import-module":
		// A module of Windows only defines commands, which we judge when they are called.
		if name := r.text(c.given["name"]); strings.ContainsAny(name, `/\`) || !isExact(name) {
			r.importModule(r.path(name))
		}
	case c.name == "start-process":
		r.startProcess(c)
	default:
		r.fileCmdlet(c)
	}
	return true
}

// items returns what is given to any of the parameters.
func (c call) items(parameters ...string) array {
	var items array
	for _, name := range parameters {
		items = append(items, itemsOf(c.given[name])...)
	}
	return items
}

func (c call) isOn(parameter string) bool { return truth(c.given[parameter]) == script.Yes }

// complain reports an error that ends the script only if the error action says so.
func (r *reader) complain(c call, reason string) {
	r.noteFailure(reason)
	switch cmp.Or(strings.ToLower(r.text(c.items("erroraction", "ea"))), r.preference("erroractionpreference")) {
	case "", "continue", "silentlycontinue", "ignore":
	case "stop":
		r.leave(throwing)
	default:
		r.cannotEvaluate("an error action")
	}
}

// filter evaluates ForEach-Object and Where-Object with one script block.
func (r *reader) filter(c call) bool {
	body, isBlock := collapse(c.values()).(*block)
	if !isBlock || c.input == nil || c.name != "foreach-object" && c.name != "where-object" {
		return false
	}
	r.each(c.input, func(item value) {
		if c.name == "foreach-object" {
			r.runOnItem(body, item)
			return
		}
		keeps := truth(collapse(r.capture(func() { r.runOnItem(body, item) })))
		r.when(keeps, func() { r.emit(item) })
	})
	return true
}

// inquire runs a cmdlet that changes nothing.
func (r *reader) inquire(c call) bool {
	isOfVariable := strings.HasPrefix(strings.ToLower(r.text(collapse(c.values()[:min(1, len(c.arguments))]))), "env:")
	fromMachine := !slices.ContainsFunc(c.input, func(v value) bool {
		return !isShapeless(v) || widest(r.text(v)) == anything
	})
	switch {
	case slices.Contains(silentCmdlets, c.name):
		return true
	case c.name == "write-output" && !slices.ContainsFunc(c.arguments, func(a passed) bool { return a.name != "" }):
		for _, v := range append(c.values(), c.input...) {
			r.emit(itemsOf(v)...)
		}
		return true
	case c.name == "set-strictmode", c.name == "export-modulemember":
		r.cannotEvaluate("the command " + c.name)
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
	if !c.isOn("wait") {
		r.cannotEvaluate("a program that is not waited for")
	}
	program, line := r.text(c.given["filepath"]), r.text(c.items("argumentlist", "args"))
	r.machine.Program = r.programName(program)
	r.capture(func() { r.runProgram(program, splitLine(line), line) })
	if c.isOn("passthru") {
		r.emit(r.unknown("$(start-process)", someText))
	}
}
