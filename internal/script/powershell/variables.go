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
	isScript bool
}

// These begin the names of the slots for a function, and for the type to which a variable's values are converted.
const functionSlot, typeSlot = "function:", "type:"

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
	case (name == "_" || name == "psitem") && r.item != nil:
		return r.item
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
	case r.state[slot{at.scope, typeSlot + at.name}] != nil:
		v = r.convert(r.text(r.state[slot{at.scope, typeSlot + at.name}]), v)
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
	case binary:
		r.assign(target.left, r.cannotEvaluate("an assignment to a part of an object"))
	case member:
		// A static property, such as the TLS version, is no variable.
		if _, isStatic := target.target.(typeName); isStatic {
			return
		}
		// The object may be a file, whose attributes and times are set in this way.
		if r.readsUnknownFile {
			r.changes("sets a property of what may be a file")
		}
		r.assign(target.target, r.cannotEvaluate("an assignment to a part of an object"))
	default:
		r.cannotRead("syntax that we do not read")
	}
}

func (r *reader) declare(name variable, typeName string) {
	if at, _ := r.locate(name); at.scope != nil {
		r.state[slot{at.scope, typeSlot + at.name}] = typeName
	}
}

// define makes all of a module's functions known outside it. They keep its variables.
func (r *reader) define(f function) {
	in := r.scope
	if in == r.module {
		in = in.parent
	}
	f.module = r.module
	r.state[slot{in, functionSlot + f.name}] = &f.block
}

func (r *reader) copyState() state {
	r.spend(len(r.state) / 8)
	return maps.Clone(r.state)
}

// merge makes the present state cover another one too.
func (r *reader) merge(other state) {
	for at := range other {
		if _, isSet := r.state[at]; !isSet {
			r.state[at] = anyValue
		}
	}
	for at, mine := range r.state {
		r.state[at] = anyValue
		if theirs, isSet := other[at]; isSet {
			r.state[at] = r.either(mine, theirs)
		}
	}
}
