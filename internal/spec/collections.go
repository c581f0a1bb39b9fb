package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeletconfig"
)

// words takes a list, or one string that is split as the flags file is.
func words(value any) ([]string, error) {
	items, isList := value.([]any)
	if s, isString := value.(string); isString && json.Unmarshal([]byte(s), &items) != nil {
		split, err := flags.Split(s)
		if err != nil {
			return nil, err
		}
		for _, word := range split {
			items = append(items, word)
		}
	} else if !isString && !isList {
		return nil, errors.New("must be a list of strings, or one string")
	}
	var list []string
	for i, item := range items {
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

func arguments(field *[]string) Value {
	return Value{Shape: List, set: func(value any) error {
		args, err := words(value)
		problems := []error{err}
		for _, flag := range flags.Parse(args) {
			switch {
			case flag.Name == "" && flag.Value == "":
				// An unset template variable.
			case flag.Name == "":
				problems = append(problems, fmt.Errorf("%q is not a flag, and kubelet takes nothing else; write --name=value", flag.Value))
			case strings.ContainsFunc(flag.Name, unicode.IsSpace):
				problems = append(problems, fmt.Errorf("%q has a space in its name; write --name=value", flag))
			case flag.LacksValue():
				problems = append(problems, fmt.Errorf("--%s needs a value; write --%[1]s=VALUE", flag.Name))
			default:
				*field = append(*field, flag.Args...)
			}
		}
		return errors.Join(problems...)
	}}
}

// requiredFlags takes "--name=value", "--name", either without its dashes, and "--name value".
func requiredFlags(field *[]string) Value {
	return Value{Shape: List, set: func(value any) error {
		list, err := words(value)
		awaitsValue := false
		for _, word := range list {
			name := strings.TrimLeft(word, "-")
			if awaitsValue && name == word && word != "" {
				(*field)[len(*field)-1] += "=" + word
			} else if name != "" {
				*field = append(*field, "--"+name)
			}
			awaitsValue = name != word && name != "" && !strings.Contains(word, "=")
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
			switch {
			case name == "" || unicode.IsDigit(rune(name[0])) || strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }):
				problems = append(problems, errors.New("a name has more than letters, digits and _, or begins with a digit"))
			case strings.HasPrefix(name, "KUBELET_") && strings.HasSuffix(name, "_ARGS"):
				problems = append(problems, fmt.Errorf("%s would replace kubelet's arguments; use extra_args", name))
			case variables[name] != nil:
				if (*field)[name], err = scalar(variables[name]); err != nil {
					problems = append(problems, fmt.Errorf("%s %w", name, err))
				}
			}
		}
		return errors.Join(problems...)
	}}
}

func pairs(value any) (map[string]any, error) {
	variables, isMapping := value.(map[string]any)
	if s, isString := value.(string); isMapping || isString && json.Unmarshal([]byte(s), &variables) == nil {
		return variables, nil
	}
	list, err := words(value)
	variables = map[string]any{}
	for i, pair := range list {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("item %d is not NAME=VALUE", i+1)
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

// IsPath tells a file's path from YAML or JSON text.
func IsPath(source string) bool {
	return !strings.Contains(source, "\n") && !strings.Contains(source, ": ") && !strings.HasPrefix(strings.TrimSpace(source), "{")
}
