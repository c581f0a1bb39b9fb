package gotemplate

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// The limits are far above real use. ErrLimit states them.
const (
	maxSteps    = 100_000
	maxAllSteps = 5_000_000
	// maxSize applies to a template, its output, and every value in between.
	maxSize = 256 << 10
	maxTime = 5 * time.Second
	// bytesInStep is how much of a value one step pays for.
	bytesInStep = 256
	// maxGrowth bounds the memory that a function may use before the size of its result is seen.
	maxGrowth = 64 << 20
)

func (r *Renderer) spend(steps int) error {
	r.steps += steps
	r.allSteps += steps
	if r.steps > maxSteps || r.allSteps > maxAllSteps {
		return ErrLimit
	}
	return nil
}

// weight is what is known of some values once they have been walked.
type weight struct {
	size           int
	hasPlaceholder bool
}

// weigh pays for values by their size. It panics if they are over a limit.
func (r *Renderer) weigh(values ...reflect.Value) weight {
	var w weight
	for _, value := range values {
		w.add(value, 0)
	}
	if err := r.spend(w.size / bytesInStep); err != nil {
		panic(err)
	}
	return w
}

// add also ends at a mapping that holds itself, which sprig's set can make.
func (w *weight) add(value reflect.Value, depth int) {
	const sizeOfValue = 8
	w.size += sizeOfValue
	switch value.Kind() {
	case reflect.String:
		w.size += value.Len()
		w.hasPlaceholder = w.hasPlaceholder || script.IsComputed(value.String())
	case reflect.Interface:
		w.add(value.Elem(), depth)
	case reflect.Slice:
		for i := range value.Len() {
			w.add(value.Index(i), depth+1)
		}
	case reflect.Map:
		for entries := value.MapRange(); entries.Next(); {
			w.add(entries.Key(), depth+1)
			w.add(entries.Value(), depth+1)
		}
	}
	if w.size > maxSize || depth >= yamltree.MaxDepth {
		panic(ErrLimit)
	}
}

// wideVerb matches a verb of printf that pads to a thousand characters or more, or to a width that it is given.
var wideVerb = lazy.Regexp(`%[^a-zA-Z%]*(\d{4}|\*)`)

// couldExplode reports whether a function could make a huge result from these small arguments.
func couldExplode(name string, arguments []reflect.Value, size int) bool {
	switch {
	case name == "printf":
		format := arguments[0].String()
		return wideVerb().MatchString(format) || strings.Count(format, "%")*size > maxGrowth
	case name == "until" || name == "untilStep" || name == "seq":
		return magnitudes(arguments)[0] > maxSteps
	case slices.Contains([]string{"repeat", "indent", "nindent", "join", "wrapWith", "replace"}, name),
		strings.Contains(name, "ReplaceAll"):
		largest := magnitudes(arguments)
		return largest[0]*max(largest[1], 1) > maxGrowth
	}
	return false
}

// magnitudes returns the numbers and the lengths among the arguments, with the largest first.
func magnitudes(arguments []reflect.Value) []float64 {
	found := []float64{0, 0}
	for _, argument := range arguments {
		switch value := argument.Interface().(type) {
		case int:
			found = append(found, math.Abs(float64(value)))
		case []int:
			for _, number := range value {
				found = append(found, math.Abs(float64(number)))
			}
		default:
			var w weight
			w.add(argument, 0)
			found = append(found, float64(w.size))
		}
	}
	slices.Sort(found)
	slices.Reverse(found)
	return found
}
