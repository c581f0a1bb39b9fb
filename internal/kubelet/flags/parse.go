package flags

import (
	"iter"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Flag is one flag as kubelet reads it, or a stray word if Name is empty.
type Flag struct {
	// Name has no dashes in front, and has "-" in place of "_".
	Name  string
	Value string
	// Index is the position of the flag's first argument.
	Index int
	// Args holds one argument, or two for "--name value".
	Args []string
}

func (f Flag) String() string { return strings.Join(f.Args, " ") }

// Parse groups arguments into flags as kubelet does.
func Parse(argv []string) []Flag {
	return slices.AppendSeq(slices.Grow([]Flag(nil), len(argv)), each(argv))
}

// each is Parse without the list.
func each(argv []string) iter.Seq[Flag] {
	return func(yield func(Flag) bool) {
		flagsEnded := false
		for i := 0; i < len(argv); {
			flagsEnded = flagsEnded || argv[i] == "--"
			flag := Flag{Value: argv[i], Args: argv[i : i+1]}
			if !flagsEnded {
				flag = firstFlag(argv[i:])
			}
			flag.Index = i
			if !yield(flag) {
				return
			}
			i += len(flag.Args)
		}
	}
}

func firstFlag(argv []string) Flag {
	name, value, hasValue := cutFlag(argv[0])
	switch {
	case name == "":
		return Flag{Value: argv[0], Args: argv[:1]}
	case hasValue:
		return Flag{Name: name, Value: value, Args: argv[:1]}
	case len(argv) > 1 && takesNext(name, argv[1]):
		return Flag{Name: name, Value: argv[1], Args: argv[:2]}
	}
	return Flag{Name: name, Value: "true", Args: argv[:1]}
}

func cutFlag(arg string) (name, value string, hasValue bool) {
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		name, value, hasValue = strings.Cut(long, "=")
		return strings.ReplaceAll(name, "_", "-"), value, hasValue
	}
	// Of the one-letter forms, only -v means anything to a service.
	if level, ok := strings.CutPrefix(arg, "-v"); ok {
		return "v", strings.TrimPrefix(level, "="), level != ""
	}
	return "", "", false
}

// takesNext reports whether the next argument is the flag's value. It has to guess for a flag that the tables lack.
func takesNext(name, next string) bool {
	if typeOf(name) == tables.Unknown {
		return !strings.HasPrefix(next, "-")
	}
	return needsValue(name)
}

// LacksValue reports whether the flag needs a value and has none, or has taken the next flag for one.
func (f Flag) LacksValue() bool {
	if len(f.Args) == 2 {
		return strings.HasPrefix(f.Value, "--")
	}
	_, _, hasValue := cutFlag(f.Args[0])
	return needsValue(f.Name) && !hasValue
}

// HoldsAnother reports whether a second flag is inside this one's argument, after a space of any kind.
func (f Flag) HoldsAnother() bool {
	words := strings.Fields(f.Args[len(f.Args)-1])
	return len(words) > 1 && slices.ContainsFunc(words[1:], func(word string) bool {
		name, _, _ := cutFlag(word)
		return IsKnown(name)
	})
}

// OnlyAsks reports whether the flag makes kubelet print an answer and exit.
func (f Flag) OnlyAsks() bool {
	return (f.Name == "help" || f.Name == "version") && f.Value != "false"
}

// OnlyAsk reports whether any of the arguments makes kubelet print an answer and exit.
func OnlyAsk(argv []string) bool { return slices.ContainsFunc(Parse(argv), Flag.OnlyAsks) }
