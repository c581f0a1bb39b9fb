package spec

import (
	"encoding/json"
	"fmt"
)

// Templates is the option kubeadm_config: paths on the build host, and texts.
type Templates []string

// IsSet reports whether there is any input.
func (t Templates) IsSet() bool { return len(t) > 0 }

// templates takes one item or a list. Its errors never show an item, which may hold secrets.
func templates(field *Templates) Value {
	return Value{Shape: List, Whole: true, set: func(value any) error {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		for i, item := range list {
			if !IsEmpty(item) && !field.add(item) {
				return fmt.Errorf("item %d is not a path, a YAML or JSON text, or an object", i+1)
			}
		}
		return nil
	}}
}

func (t *Templates) add(item any) (isValid bool) {
	switch item := item.(type) {
	case string:
		if !IsPath(item) {
			// The line break keeps a one-line text from being taken for a path.
			item += "\n"
		}
		*t = append(*t, item)
		return true
	case map[string]any:
		object, err := json.MarshalIndent(item, "", "  ")
		*t = append(*t, string(object))
		return err == nil
	}
	return false
}

func patterns(field *[]string) Value {
	return Value{Shape: List, Whole: true, set: func(value any) (err error) {
		*field, err = words(value)
		return err
	}}
}
