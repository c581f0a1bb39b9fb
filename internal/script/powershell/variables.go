package powershell

import (
	"maps"
	"slices"
	"strings"
)

// scope is where variables and functions live: one for each session, script and call.
type scope struct {
	parent *scope
	// isScript marks the scope that $script: names.
	isScript  bool
	functions map[string]definition
	// types has the type that a variable was declared with, to which each later value is converted.
	types map[string]string
}

func newScope(parent *scope, isScript bool) *scope {
	return &scope{parent, isScript, map[string]definition{}, map[string]string{}}
}

// slot names a variable. Those of the environment have no scope.
type slot struct {
	scope *scope
	name  string
}

// state holds every variable in one map, so that a branch can work on a copy.
type state map[slot]value

var (
	// sessionVariables are set by PowerShell to things that we do not model.
	sessionVariables = strings.Fields(`? $ ^ _ error executioncontext home host input iswindows lastexitcode
		myinvocation pid profile psboundparameters pscmdlet psculture psedition pshome psitem psversiontable pwd`)
	// accountVariables are in a service's environment, but not in the machine's registry key.
	accountVariables = strings.Fields(`appdata localappdata number_of_processors psmodulepath temp tmp userdomain
		username userprofile`)
	// settings change how the rest of a script is read.
	settings = []string{"ofs", "psdefaultparametervalues", "whatifpreference", "true", "false", "_", "input"}
)

// locate returns where an assignment to a variable goes.
func (r *reader) locate(name variable) (slot, bool) {
	prefix, rest, hasPrefix := strings.Cut(string(name), ":")
	in := r.scope
	switch {
	case !hasPrefix:
		return slot{in, prefix}, true
	case prefix == "env":
		return slot{nil, rest}, true
	case prefix == "global" || prefix == "script":
		for in.parent != nil && (prefix == "global" || !in.isScript) {
			in = in.parent
		}
	case prefix != "local":
		return slot{}, false
	}
	return slot{in, rest}, true
}

func (r *reader) get(name variable) value {
	at, isSupported := r.locate(name)
	switch {
	case !isSupported:
		return r.cannotRead("a variable of another drive")
	case at.scope == nil:
		return r.environment(at.name)
	case name == "true" || name == "false":
		return name == "true"
	case name == "null":
		return nil
	case name == "psscriptroot" && r.isInFile():
		return r.files.Dir(r.file)
	case name == "pscommandpath" && r.isInFile():
		return r.file
	}
	if v, isSet := r.lookUp(at, variable(at.name) == name); isSet {
		return v
	}
	if slices.Contains(sessionVariables, at.name) {
		return r.unknown("$"+at.name, someText)
	}
	return nil
}

func (r *reader) lookUp(at slot, inherits bool) (v value, isSet bool) {
	for ; at.scope != nil; at.scope = at.scope.parent {
		if v, isSet = r.state[at]; isSet || !inherits {
			break
		}
	}
	return v, isSet
}

// preference returns a variable such as $ErrorActionPreference in lower case.
func (r *reader) preference(name string) string {
	v, _ := r.lookUp(slot{r.scope, name}, true)
	return strings.ToLower(r.text(v))
}

func (r *reader) environment(name string) value {
	if v, isSet := r.state[slot{nil, name}]; isSet {
		return v
	}
	if name == "computername" {
		return r.unknown("%COMPUTERNAME%", oneWord)
	}
	if slices.Contains(accountVariables, name) {
		return r.unknown("%"+strings.ToUpper(name)+"%", someText)
	}
	if text := r.machine.ExpandVariables("%"+name+"%", nil); text != "%"+name+"%" {
		return text
	}
	return nil
}

func (r *reader) set(name variable, v value) {
	at, isSupported := r.locate(name)
	switch {
	case name == "null":
		return
	case !isSupported:
		r.cannotRead("a variable of another drive")
		return
	case at.scope == nil && r.text(v) == "":
		v = nil
	case at.scope == nil:
		v = r.text(v)
	case slices.Contains(settings, at.name):
		r.cannotEvaluate("$" + at.name)
	case at.scope.types[at.name] != "":
		v = r.convert(at.scope.types[at.name], v)
	}
	r.state[at] = v
}

func (r *reader) assign(target node, v value) {
	switch target := target.(type) {
	case variable:
		r.set(target, v)
	case cast:
		if name, isVariable := target.operand.(variable); isVariable {
			r.declare(name, target.to)
		}
		r.assign(target.operand, v)
	case list:
		for _, item := range target.items {
			r.assign(item, r.cannotEvaluate("an assignment to several variables"))
		}
	case index:
		r.assignWithin(target.target)
	case member:
		r.assignWithin(target.target)
	default:
		r.cannotRead("syntax that we do not read")
	}
}

// assignWithin forgets an object of which a part is set. A static property, such as the TLS version, is no variable.
func (r *reader) assignWithin(object node) {
	if _, isStatic := object.(typeName); !isStatic {
		// The object may be a file, whose attributes and times are set in this way.
		if r.readsUnknownFile {
			r.changes("sets a property of what may be a file")
		}
		r.assign(object, r.cannotEvaluate("an assignment to a part of an object"))
	}
}

func (r *reader) declare(name variable, typeName string) {
	if at, _ := r.locate(name); at.scope != nil && !strings.HasPrefix(typeName, "parameter(") {
		at.scope.types[at.name] = typeName
	}
}

func (r *reader) copyState() state {
	r.spend(len(r.state) / 8)
	return maps.Clone(r.state)
}

// merge makes the present state cover another one too.
func (r *reader) merge(other state) {
	for at, v := range other {
		if mine, isSet := r.state[at]; isSet {
			r.state[at] = r.either(mine, v)
		}
	}
	for _, pair := range [][2]state{{r.state, other}, {other, r.state}} {
		for at := range pair[0] {
			if _, isInBoth := pair[1][at]; !isInBoth {
				r.state[at] = r.unknown("$(...)", anything)
			}
		}
	}
}

// within runs a function or a script in a scope of its own, and then drops that scope's variables.
func (r *reader) within(inner *scope, run func()) {
	outer := r.scope
	r.scope = inner
	run()
	r.scope = outer
	r.spend(len(r.state) / 8)
	maps.DeleteFunc(r.state, func(at slot, _ value) bool { return at.scope == inner })
}
