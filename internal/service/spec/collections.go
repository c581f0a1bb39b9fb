package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

// asList takes a value that is no list for a list of one.
func asList(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

// items takes a list, a list in JSON, or one string that is split as the flags file is.
func items(value any) ([]any, error) {
	if list, isList := value.([]any); isList {
		return list, nil
	}
	source, isString := value.(string)
	if !isString {
		return nil, errors.New("must be a list of strings, or one string")
	}
	var list []any
	if json.Unmarshal([]byte(source), &list) == nil {
		return list, nil
	}
	split, err := flags.Split(source)
	for _, word := range split {
		list = append(list, word)
	}
	return list, err
}

// words returns the items as text, without the null ones.
func words(value any) ([]string, error) {
	given, err := items(value)
	if err != nil {
		return nil, err
	}
	var list []string
	for i, item := range given {
		if item == nil {
			continue
		}
		word, err := scalar(item)
		if err != nil {
			return nil, fmt.Errorf("item %d %w", i+1, err)
		}
		list = append(list, word)
	}
	return list, flags.CheckLimits(list)
}

func patterns(field *[]string) Value {
	return Value{Shape: List, Whole: true, set: func(value any) (err error) {
		*field, err = words(value)
		return err
	}}
}

var ignoredPattern = lazy.Regexp(`^[a-z0-9-]+(:.+)?$`)

// findingCodes takes codes, and CODE:SUBJECT, in a list or parted by spaces or commas.
func findingCodes(field *[]string) Value {
	return Value{Shape: List, set: func(value any) error {
		list, err := words(value)
		for _, entry := range strings.Fields(strings.ReplaceAll(strings.Join(list, " "), ",", " ")) {
			if !ignoredPattern().MatchString(entry) {
				return fmt.Errorf("%q is neither a finding's code, such as service-disabled, "+
					"nor a code and a subject, such as flag-rejected:--foo", entry)
			}
			*field = append(*field, entry)
		}
		return err
	}}
}

func arguments(field *[]string) Value {
	return Value{Shape: List, set: func(value any) error {
		args, err := words(value)
		problems := []error{err}
		for _, flag := range flags.Parse(args) {
			if flag.Name == "" && flag.Value == "" {
				// A template variable that is not set leaves an empty argument.
				continue
			}
			problems = append(problems, checkArgument(flag))
			*field = append(*field, flag.Args...)
		}
		return errors.Join(problems...)
	}}
}

func checkArgument(flag flags.Flag) error {
	switch {
	case flag.Name == "":
		return fmt.Errorf("%q is not a flag, and kubelet takes nothing else; write --name=value", flag.Value)
	case strings.ContainsFunc(flag.Name, unicode.IsSpace):
		return fmt.Errorf("%q has a space in its name; write --name=value", flag)
	case flag.LacksValue():
		return fmt.Errorf("--%s needs a value; write --%[1]s=VALUE", flag.Name)
	}
	return nil
}

// requiredFlags takes "--name=value", "--name", either without its dashes, and "--name value".
func requiredFlags(field *[]string) Value {
	return Value{Shape: List, set: func(value any) error {
		list, err := words(value)
		awaitsValue := false
		for _, word := range list {
			name := strings.TrimLeft(word, "-")
			hasDashes := name != word
			if awaitsValue && !hasDashes && word != "" {
				(*field)[len(*field)-1] += "=" + word
			} else if name != "" {
				*field = append(*field, "--"+name)
			}
			awaitsValue = hasDashes && name != "" && !strings.Contains(word, "=")
		}
		return err
	}}
}

// environment takes a mapping, or NAME=VALUE words. Its errors never show a value.
func environment(field *map[string]string) Value {
	return Value{Shape: Mapping, set: func(value any) error {
		variables, err := pairs(value)
		problems := []error{err}
		*field = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			if err := checkVariableName(name); err != nil {
				problems = append(problems, err)
				continue
			}
			if variables[name] == nil {
				continue
			}
			content, err := scalar(variables[name])
			if err != nil {
				problems = append(problems, fmt.Errorf("%s %w", name, err))
			}
			(*field)[name] = content
		}
		return errors.Join(problems...)
	}}
}

var variablePattern = lazy.Regexp(`^[A-Za-z_]\w*$`)

func checkVariableName(name string) error {
	if !variablePattern().MatchString(name) {
		return errors.New("a name has more than letters, digits and _, or begins with a digit")
	}
	if strings.HasPrefix(name, "KUBELET_") && strings.HasSuffix(name, "_ARGS") {
		return fmt.Errorf("%s would replace kubelet's arguments; use extra_args", name)
	}
	return nil
}

// pairs takes a mapping, a mapping in JSON, or NAME=VALUE words.
func pairs(value any) (map[string]any, error) {
	variables, isMapping := value.(map[string]any)
	if isMapping {
		return variables, nil
	}
	source, _ := value.(string)
	if json.Unmarshal([]byte(source), &variables) == nil {
		return variables, nil
	}
	list, err := words(value)
	variables = map[string]any{}
	for i, pair := range list {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("item %d is not NAME=VALUE", i+1)
		}
		if earlier, isRepeated := variables[name]; isRepeated && earlier != value {
			return nil, fmt.Errorf("item %d gives an earlier variable another value; give it once", i+1)
		}
		variables[name] = value
	}
	return variables, err
}

// document takes a mapping, YAML or JSON text, or a file's path.
func document(field *Document, parse func([]byte) (kubeletconfig.Document, error)) Value {
	return Value{set: func(value any) (err error) {
		source, isString := value.(string)
		if isString && IsPath(source) {
			field.Path = source
			return nil
		}
		data := []byte(source)
		if !isString {
			if data, err = json.Marshal(value); err != nil {
				return err
			}
		}
		field.Document, err = parse(data)
		return err
	}}
}

// templates takes one item or a list. Its errors never show an item, which may hold secrets.
func templates(field *Templates) Value {
	return Value{Shape: List, Whole: true, set: func(value any) error {
		for i, item := range asList(value) {
			source, isString := item.(string)
			object, isObject := item.(map[string]any)
			switch {
			case IsEmpty(item):
			case isObject:
				encoded, _ := json.MarshalIndent(object, "", "  ") // Plain data always encodes.
				*field = append(*field, string(encoded))
			case !isString:
				return fmt.Errorf("item %d is not a path, a YAML or JSON text, or an object", i+1)
			case IsPath(source):
				*field = append(*field, source)
			default:
				// The line break keeps a one-line text from being taken for a path.
				*field = append(*field, source+"\n")
			}
		}
		return nil
	}}
}

// IsPath reports whether an option's value is a file's path, and not YAML or JSON text.
func IsPath(source string) bool {
	isYAML := strings.Contains(source, "\n") || strings.Contains(source, ": ")
	isJSON := strings.HasPrefix(strings.TrimSpace(source), "{")
	return !isYAML && !isJSON
}
