package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Shape tells a front how to offer an option.
type Shape int

// The shapes.
const (
	Scalar Shape = iota
	Switch
	List
	Mapping
)

// Value parses one option into its field. It takes strings for everything,
// because that is what k=v variables and legacy templates deliver.
type Value struct {
	Shape   Shape
	Choices []string
	// Whole marks a list whose items may hold spaces, and are never split.
	Whole bool
	set   func(any) error
}

// scalar returns a single value as text that is safe on one line of any file.
func scalar(value any) (string, error) {
	switch value := value.(type) {
	case string:
		if !utf8.ValidString(value) || strings.ContainsFunc(value, isControl) {
			return "", errors.New("holds a line break, a control character or invalid UTF-8; remove it")
		}
		return value, nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case bool, int, json.Number:
		return fmt.Sprint(value), nil
	}
	return "", errors.New("must be a single value, not a list or a mapping")
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\t' }

func scalarValue(set func(string) error) Value {
	return Value{set: func(value any) error {
		s, err := scalar(value)
		if err != nil {
			return err
		}
		return set(s)
	}}
}

// Text is any one line.
func Text(field *string) Value {
	return scalarValue(func(s string) error {
		*field = s
		return nil
	})
}

// Texts is one line, or a list of them.
func Texts(field *[]string) Value {
	return Value{Shape: List, Whole: true, set: func(value any) (err error) {
		if _, isList := value.([]any); !isList {
			value = []any{value}
		}
		*field, err = words(value)
		return err
	}}
}

// Choice is one of a few words.
func Choice(field *string, choices ...string) Value {
	value := scalarValue(func(s string) error {
		if !slices.Contains(choices, s) {
			return fmt.Errorf("%q is not one of %s", s, strings.Join(choices, ", "))
		}
		*field = s
		return nil
	})
	value.Choices = choices
	return value
}

// Bool is true or false.
func Bool(field *bool) Value {
	value := scalarValue(func(s string) error {
		on, ok := text.Bool(s)
		if !ok {
			return fmt.Errorf("%q is not true or false", s)
		}
		*field = on
		return nil
	})
	value.Shape = Switch
	return value
}

// Int is a whole number within bounds.
func Int(field *int, least, most int) Value {
	return scalarValue(func(s string) error {
		number, err := strconv.Atoi(strings.TrimSpace(s))
		if err != nil || number < least || number > most {
			return fmt.Errorf("%q is not a whole number from %d to %d", s, least, most)
		}
		*field = number
		return nil
	})
}

// AbsolutePath is a path on a Linux or a Windows guest.
func AbsolutePath(field *string) Value {
	return scalarValue(func(s string) error {
		if !(tree.Style{Drive: "C:"}).IsAbs(s) {
			return fmt.Errorf(`%q is not an absolute path, such as /opt/bin or C:\k`, s)
		}
		*field = s
		return nil
	})
}

func (s *Spec) flagsFileValue() Value {
	value := AbsolutePath(&s.FlagsFile)
	setPath := value.set
	value.set = func(given any) error {
		if given == "none" {
			s.IgnoresFlagsFile = true
			return nil
		}
		return setPath(given)
	}
	return value
}

func serviceName(field *string) Value {
	return scalarValue(func(s string) error {
		if strings.HasPrefix(s, "-") || !isMadeOf(s, "_-.@") {
			return fmt.Errorf("%q is not a service name; use letters, digits and _-.@, or none", s)
		}
		*field = s
		return nil
	})
}

// isMadeOf reports whether s has only ASCII letters, digits and the given punctuation.
func isMadeOf(s, punctuation string) bool {
	const lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return strings.Trim(s, lettersAndDigits+punctuation) == ""
}

var releasePattern = lazy.Regexp(`^v?(1\.[1-9]\d)(\.\d+(?:[-+][\w.+-]+)?)?$`)

// release takes 1.35 or v1.35.0, and stores the second.
func release(field *string) Value {
	return Value{Shape: Scalar, set: func(value any) error {
		match := releasePattern().FindStringSubmatch(strings.TrimSpace(fmt.Sprint(value)))
		if match == nil {
			// YAML reads 1.40 as the number 1.4.
			return fmt.Errorf(`%v is not a release of Kubernetes; write it as "1.35" or v1.35.0`, value)
		}
		*field = "v" + match[1] + cmp.Or(match[2], ".0")
		return nil
	}}
}
