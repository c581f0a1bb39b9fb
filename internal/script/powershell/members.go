package powershell

import (
	"slices"
	"strings"
)

const whiteSpace = " \t\n\v\f\r"

// pureMethods change nothing and read no file, whatever kind of object has them.
var pureMethods = strings.Fields(`addminutes addseconds compareto contains containskey endswith equals getbytes
	getstring gettype indexof lastindexof padleft padright split startswith substring tochararray tolower
	tolowerinvariant tostring touniversaltime toupper toupperinvariant trim trimend trimstart`)

// member reads a property, or calls a method.
func (r *reader) member(target value, m member, arguments array) value {
	text, isText := target.(string)
	keepsShape := slices.Contains([]string{"tolower", "toupper", "trim"}, m.name) && len(arguments) == 0
	switch {
	case r.flow != running:
		return nil
	case m.isCall && target == nil:
		r.fail("a method is called on a value that is null")
		return nil
	case isText && len([]rune(text)) == 1 && isMark([]rune(text)[0]) && (keepsShape || !m.isCall):
		return text
	case m.isCall:
		return r.method(target, m.name, arguments)
	}
	return r.cannotEvaluate("the property " + m.name)
}

func (r *reader) method(target value, name string, arguments array) value {
	text, isText := target.(string)
	items, isArray := target.(array)
	switch {
	case !isKnown(target) || !isKnown(arguments...):
	case isText:
		if result := r.textMethod(text, name, arguments); result != nil {
			return result
		}
	case isArray && len(items) > 0:
		// An array hands a method that it lacks to each of its items.
		var results array
		for _, item := range items {
			if _, isText := item.(string); !isText {
				return r.cannotEvaluate("the method " + name)
			}
			results = append(results, itemsOf(r.method(item, name, arguments))...)
			r.spend(1)
		}
		return collapse(results)
	}
	// A file has a method named Replace too.
	if slices.Contains(pureMethods, name) || name == "replace" && !r.readsUnknownFile {
		return r.cannotEvaluate("the method " + name)
	}
	return r.cannotRead("the method " + name)
}

// textMethod returns nil for a call that we do not evaluate.
func (r *reader) textMethod(text, name string, arguments array) value {
	if slices.ContainsFunc(arguments, func(v value) bool { return !same(v, r.text(v)) }) {
		return nil
	}
	texts := r.texts(arguments)
	// The Trim methods take a set of characters, and not a prefix.
	set := strings.Join(texts, "")
	isSet := set != "" && (len(texts) == 1 || len(texts) == len(set) && !slices.Contains(texts, ""))
	if len(texts) == 0 {
		set, isSet = whiteSpace, true
	}
	switch {
	case name == "trim" && isSet:
		return strings.Trim(text, set)
	case name == "trimstart" && isSet:
		return strings.TrimLeft(text, set)
	case name == "trimend" && isSet:
		return strings.TrimRight(text, set)
	case name == "split" && len(texts) == 1 && len(set) == 1:
		// With a longer text, Windows PowerShell splits at each of its characters and later versions do not.
		return arrayOf(strings.Split(text, set))
	case name == "replace" && len(texts) == 2 && texts[0] != "" && r.machine.Searched(texts[0]) == texts[0]:
		if strings.Count(text, texts[0])*len(texts[1]) < maxSize {
			return r.bounded(strings.ReplaceAll(text, texts[0], texts[1]))
		}
	case name == "tolower" && len(texts) == 0:
		return strings.ToLower(text)
	}
	return nil
}

// pureClasses have no static method that changes anything or reads a file.
var pureClasses = strings.Fields(`convert datetime guid int io.path ipaddress math net.dns net.ipaddress regex string
	text.encoding timespan uri version`)

// static reads a static property of .NET, or calls a static method.
func (r *reader) static(class string, m member, arguments array) value {
	texts := r.texts(arguments)
	isOfProcess := len(texts) == 2 || len(texts) == 3 && strings.EqualFold(texts[2], "Process")
	switch name := class + "::" + m.name; {
	case r.flow != running:
		return nil
	case name == "environment::machinename", name == "net.dns::gethostname":
		return r.unknown("$(hostname)", oneWord)
	case !m.isCall:
		return r.unknown("["+class+"]::"+m.name, someText)
	case name == "environment::setenvironmentvariable" && isOfProcess && isExact(texts[0]):
		r.set(variable("env:"+strings.ToLower(texts[0])), texts[1])
		return nil
	case name == "environment::setenvironmentvariable" && len(texts) == 3:
		r.setMachineVariable(texts[0])
		return nil
	case slices.Contains(pureClasses, class), name == "environment::getenvironmentvariable":
		r.mayRun(arguments)
		return r.cannotEvaluate("[" + class + "]::" + m.name)
	}
	return r.cannotRead("["+class+"]::"+m.name, texts...)
}
