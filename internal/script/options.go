package script

import (
	"slices"
	"strings"
)

// options is a command's arguments, as GNU's tools read them.
type options struct {
	// given has the values of each option, by its name with its dashes.
	given    map[string][]string
	operands []string
}

// parse reads arguments. Valued lists the options that take a value, with spaces between them.
func parse(args []string, valued string) options { return parseUpTo(len(args), args, valued) }

// parseUpTo stops after a number of operands. For a program such as sudo, the later arguments are another command's.
func parseUpTo(operands int, args []string, valued string) options {
	all := options{given: map[string][]string{}}
	for len(args) > 0 && len(all.operands) < operands {
		args = all.take(args, strings.Fields(valued))
	}
	all.operands = append(all.operands, args...)
	return all
}

// take reads the first argument, and returns those that are left.
func (o *options) take(args, valued []string) []string {
	arg, rest := args[0], args[1:]
	name, value, _ := strings.Cut(arg, "=")
	switch {
	case arg == "--":
		o.operands = append(o.operands, rest...)
		return nil
	case len(arg) < 2 || arg[0] != '-':
		o.operands = append(o.operands, arg)
		return rest
	case arg[1] != '-' && !slices.Contains(valued, arg):
		// Letters may be grouped, as in -fsSLo, up to the first that takes a value.
		name, value = arg[:2], arg[2:]
		for value != "" && !slices.Contains(valued, name) {
			o.given[name] = []string{""}
			name, value = "-"+value[:1], value[1:]
		}
	}
	if value == "" && slices.Contains(valued, name) && len(rest) > 0 {
		value, rest = rest[0], rest[1:]
	}
	o.given[name] = append(o.given[name], value)
	return rest
}

func (o options) has(names ...string) bool { return len(o.values(names...)) > 0 }

func (o options) values(names ...string) []string {
	var values []string
	for _, name := range names {
		values = append(values, o.given[name]...)
	}
	return values
}
