package flags

import (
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
	// Word is the first argument, if ParseWords made the flag. It is Computed if either argument is.
	Word
}

func (f Flag) String() string { return strings.Join(f.Args, " ") }

// Parse groups arguments into flags as kubelet does.
func Parse(argv []string) []Flag {
	parsed := slices.Grow([]Flag(nil), len(argv))
	flagsEnded := false
	for i := 0; i < len(argv); {
		flagsEnded = flagsEnded || argv[i] == "--"
		flag := Flag{Value: argv[i], Args: argv[i : i+1]}
		if !flagsEnded {
			flag = firstFlag(argv[i:])
		}
		flag.Index = i
		parsed = append(parsed, flag)
		i += len(flag.Args)
	}
	return parsed
}

// ParseWords is Parse for arguments whose origins are known.
func ParseWords(words []Word) []Flag {
	parsed := Parse(Texts(words))
	for i, flag := range parsed {
		parsed[i].Word = words[flag.Index]
		parsed[i].Computed = words[flag.Index].Computed || words[flag.Index+len(flag.Args)-1].Computed
	}
	return parsed
}

// Last returns the last flag of a name. Its Name is empty if there is none.
func Last(parsed []Flag, name string) Flag {
	for i := range slices.Backward(parsed) {
		if parsed[i].Name == name {
			return parsed[i]
		}
	}
	return Flag{}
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

// typeOf returns the type of a flag's value in the last release that has the flag.
func typeOf(name string) tables.Type {
	flag, _ := tables.Flags().Latest(name)
	return flag.Type
}

func needsValue(name string) bool {
	valueType := typeOf(name)
	return valueType != tables.Unknown && valueType != tables.Bool && valueType != tables.Version
}

// IsKnown reports whether some release of kubelet has a setting of this name. --help and --version are not settings.
func IsKnown(name string) bool {
	_, known := tables.Flags().Latest(name)
	return known && name != "version" && name != "help"
}

// AppliesAtRegistration reports whether a flag shapes the Node only when kubelet first creates it.
func AppliesAtRegistration(name string) bool {
	return name == "register-with-taints" || name == "node-labels" || name == "cloud-provider" || name == "provider-id"
}

// BelongsToNode reports whether a flag's value differs from node to node, so that an image should leave it to kubeadm.
func BelongsToNode(name string) bool {
	return name == "register-with-taints" || name == "cloud-provider" || name == "node-ip" || name == "provider-id"
}
