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
	// Repeated is one value, except that a command line may give it several times.
	Repeated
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

// checkedText is one line that a function accepts.
func checkedText(field *string, isValid func(string) bool, wanted string) Value {
	return scalarValue(func(s string) error {
		if !isValid(s) {
			return fmt.Errorf("%q is not %s", s, wanted)
		}
		*field = s
		return nil
	})
}

// Text is any one line.
func Text(field *string) Value {
	return checkedText(field, func(string) bool { return true }, "")
}

// Texts is one line, or a list of them.
func Texts(field *[]string) Value {
	return Value{Shape: Repeated, set: func(value any) (err error) {
		*field, err = words(asList(value))
		return err
	}}
}

// Choice is one of a few words.
func Choice(field *string, choices ...string) Value {
	isChoice := func(s string) bool { return slices.Contains(choices, s) }
	value := checkedText(field, isChoice, "one of "+strings.Join(choices, ", "))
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
	return checkedText(field, tree.Style{Drive: "C:"}.IsAbs, `an absolute path, such as /opt/bin or C:\k`)
}

func (s *Spec) flagsFileValue() Value {
	return Value{set: func(value any) error {
		if value == None {
			s.IgnoresFlagsFile = true
			return nil
		}
		return AbsolutePath(&s.FlagsFile).set(value)
	}}
}

var servicePattern = lazy.Regexp(`^[\w.@][\w.@-]*$`)

func serviceName(field *string) Value {
	isName := func(s string) bool { return servicePattern().MatchString(s) }
	return checkedText(field, isName, "a service name; use letters, digits and _-.@, or none")
}

var releasePattern = lazy.Regexp(`^v?(1\.[1-9]\d)(\.\d+(?:[-+][\w.+-]+)?)?$`)

// release takes 1.35 or v1.35.0, and stores the second.
func release(field *string) Value {
	return Value{set: func(value any) error {
		match := releasePattern().FindStringSubmatch(strings.TrimSpace(fmt.Sprint(value)))
		if match == nil {
			// YAML reads 1.40 as the number 1.4.
			return fmt.Errorf(`%v is not a release of Kubernetes; write it as "1.35" or v1.35.0`, value)
		}
		*field = "v" + match[1] + cmp.Or(match[2], ".0")
		return nil
	}}
}
