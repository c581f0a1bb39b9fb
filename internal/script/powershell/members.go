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
	items, isArray := target.(array)
	isCount := m.name == "count" || m.name == "length"
	keepsShape := slices.Contains([]string{"tolower", "toupper", "trim", "tostring"}, m.name) && len(arguments) == 0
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
	case isCount && isArray && !slices.ContainsFunc(items, r.isShapeless):
		return len(items)
	case m.name == "length" && isText && isKnown(text):
		return len(text)
	case m.name == "count" && isText && !r.isShapeless(text) && !r.isStrict:
		return 1
	case isCount && target == nil && !r.isStrict:
		return 0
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
	case isArray && len(items) > 0 && name != "contains" && name != "indexof" && name != "tostring":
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
	var texts []string
	var numbers []int
	for _, argument := range arguments {
		switch argument := argument.(type) {
		case string:
			texts = append(texts, argument)
		case int:
			numbers = append(numbers, argument)
		default:
			return nil
		}
	}
	if name == "substring" && texts == nil {
		return substring(text, numbers)
	}
	// The Trim methods take a set of characters, and not a prefix.
	set := strings.Join(texts, "")
	isSet := set != "" && (len(texts) == 1 || len(texts) == len(set) && !slices.Contains(texts, ""))
	if texts == nil {
		set, isSet = whiteSpace, true
	}
	switch {
	case numbers != nil:
	case name == "trim" && isSet:
		return strings.Trim(text, set)
	case name == "trimstart" && isSet:
		return strings.TrimLeft(text, set)
	case name == "trimend" && isSet:
		return strings.TrimRight(text, set)
	case name == "split" && len(texts) == 1 && len(set) == 1:
		// With a longer text, Windows PowerShell splits at each of its characters and later versions do not.
		return arrayOf(strings.Split(text, set))
	case name == "replace" && len(texts) == 2 && texts[0] != "":
		if strings.Count(text, texts[0])*len(texts[1]) < maxSize {
			return r.bounded(strings.ReplaceAll(text, texts[0], texts[1]))
		}
	case len(texts) == 1:
		return map[string]value{
			"contains": strings.Contains(text, set), "indexof": strings.Index(text, set),
			"startswith": strings.HasPrefix(text, set), "endswith": strings.HasSuffix(text, set),
		}[name]
	case texts == nil:
		return map[string]value{"tolower": strings.ToLower(text), "toupper": strings.ToUpper(text), "tostring": text}[name]
	}
	return nil
}

func substring(text string, numbers []int) value {
	if len(numbers) == 1 {
		numbers = append(numbers, len(text)-numbers[0])
	}
	if len(numbers) != 2 || min(numbers[0], numbers[1]) < 0 || numbers[0]+numbers[1] > len(text) {
		return nil
	}
	return text[numbers[0] : numbers[0]+numbers[1]]
}

// pureClasses have no static method that changes anything or reads a file.
var pureClasses = strings.Fields(`convert datetime guid int io.path ipaddress math net.dns net.ipaddress regex string
	text.encoding timespan uri version`)

// static reads a static property of .NET, or calls a static method.
func (r *reader) static(class string, m member, arguments array) value {
	texts := r.texts(arguments)
	ofProcess := func(count int) bool {
		return len(texts) == count || len(texts) == count+1 && strings.EqualFold(texts[count], "Process")
	}
	switch name := class + "::" + m.name; {
	case r.flow != running:
		return nil
	case name == "environment::machinename", name == "net.dns::gethostname":
		return r.unknown("$(hostname)", oneWord)
	case !m.isCall:
		return r.unknown("["+class+"]::"+m.name, someText)
	case name == "string::isnullorempty" && len(texts) == 1 && isKnown(texts[0]):
		return texts[0] == ""
	case name == "string::isnullorwhitespace" && len(texts) == 1 && isKnown(texts[0]):
		return strings.Trim(texts[0], whiteSpace) == ""
	case name == "io.file::readalltext" && len(texts) == 1 && r.files.IsAbs(texts[0]):
		return r.readText(texts[0], r.fail)
	case name == "environment::getenvironmentvariable" && ofProcess(1) && isKnown(texts[0]):
		return r.environment(strings.ToLower(texts[0]))
	case name == "environment::setenvironmentvariable" && ofProcess(2) && isKnown(texts[0]):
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
