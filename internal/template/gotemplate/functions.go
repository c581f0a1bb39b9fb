package gotemplate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// library has Cluster API's functions, and those of text/template that make text, so that they get our limits too.
var library = sync.OnceValue(func() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	maps.Copy(functions, template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	})
	return functions
})

var (
	// unpredictable are never called. They depend on chance, the clock or the time zone, or are slow by design.
	unpredictable = strings.Fields(`ago bcrypt buildCustomCert derivePassword durationRound encryptAES genCA
		genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey htpasswd
		mustToDate randInt shuffle toDate`)
	// passing hand a placeholder on in their result, so that they can be called with one.
	passing = strings.Fields(`all any append cat coalesce compact concat deepCopy default dict dig empty fail first get
		hasKey indent initial join keys kindIs kindOf last list merge mergeOverwrite mustAppend mustMerge
		mustMergeOverwrite mustToJson nindent omit pick pluck prepend print printf println push quote replace rest
		reverse set sortAlpha squote ternary toJson toPrettyJson toRawJson toString toStrings trim trimAll trimPrefix
		trimSuffix tuple uniq unset values`)
	// changing write to a mapping that they are given.
	changing = strings.Fields(`merge mergeOverwrite mustMerge mustMergeOverwrite set unset`)
)

// functionsIn returns the functions that a template may name. Preparing all of them would take longer than running it.
func (r *Renderer) functionsIn(source string) template.FuncMap {
	functions := template.FuncMap{}
	isSeparator := func(char rune) bool { return strings.ContainsRune(" \t\r\n{}()|=-", char) }
	for word := range strings.FieldsFuncSeq(source, isSeparator) {
		name, _, _ := strings.Cut(word, ".")
		if function := library()[name]; function != nil && functions[name] == nil {
			functions[name] = r.guarded(name, reflect.ValueOf(function))
		}
	}
	return functions
}

// guarded returns a function of the same type that keeps to the limits, and gives no result that a placeholder could
// change. It fails by panicking, which text/template turns into an error.
func (r *Renderer) guarded(name string, function reflect.Value) any {
	signature := function.Type()
	invoke := function.Call
	if signature.IsVariadic() {
		invoke = function.CallSlice
	}
	return reflect.MakeFunc(signature, func(arguments []reflect.Value) []reflect.Value {
		given := r.weigh(arguments...)
		if slices.Contains(unpredictable, name) || given.hasPlaceholder && !slices.Contains(passing, name) {
			return r.unknownResult(signature)
		}
		if couldExplode(name, arguments, given.size) {
			panic(ErrLimit)
		}
		results := invoke(arguments)
		r.weigh(results[0])
		return results
	}).Interface()
}

// unknownResult is a new placeholder if the function returns a string. No other type has room for one.
func (r *Renderer) unknownResult(signature reflect.Type) []reflect.Value {
	if signature.Out(0).Kind() != reflect.String {
		panic(ErrUndecided)
	}
	results := []reflect.Value{reflect.ValueOf(r.hidden.HideVariables(r.NewPlaceholder()))}
	if signature.NumOut() > 1 {
		results = append(results, reflect.Zero(signature.Out(1)))
	}
	return results
}

// The guards that a program calls. All but the first hand on the value that they are given.
const (
	guardSteps     = "guardSteps"
	guardSize      = "guardSize"
	guardCondition = "guardCondition"
	guardKnown     = "guardKnown"
)

func (r *Renderer) guards() template.FuncMap {
	undecidedIf := func(isUnknown func(reflect.Value) bool) any {
		return func(value reflect.Value) (reflect.Value, error) {
			r.weigh(value)
			inner := value
			if inner.Kind() == reflect.Interface {
				inner = inner.Elem()
			}
			if inner.Kind() == reflect.String && isUnknown(inner) {
				return value, ErrUndecided
			}
			return value, nil
		}
	}
	return template.FuncMap{
		guardSteps:     func(steps int) (string, error) { return "", r.spend(steps) },
		guardSize:      undecidedIf(func(reflect.Value) bool { return false }),
		guardCondition: undecidedIf(func(v reflect.Value) bool { return v.Type() == reflect.TypeFor[unknownSwitch]() }),
		guardKnown:     undecidedIf(func(v reflect.Value) bool { return script.IsComputed(v.String()) }),
	}
}
