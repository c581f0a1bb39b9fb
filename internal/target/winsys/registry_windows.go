package winsys

import (
	"errors"
	"fmt"
	"reflect"

	"golang.org/x/sys/windows/registry"
)

func (Native) Values(path string) (Values, error) {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if errors.Is(err, registry.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf(`HKLM\%s: %w`, path, err)
	}
	defer key.Close()
	names, err := key.ReadValueNames(0)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 && hasSubkeys(key) {
		return nil, nil
	}
	values := Values{}
	for _, name := range names {
		if values[name], err = readValue(key, name); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func hasSubkeys(key registry.Key) bool {
	info, err := key.Stat()
	return err == nil && info.SubKeyCount > 0
}

func readValue(key registry.Key, name string) (Value, error) {
	size, kind, err := key.GetValue(name, nil)
	if err != nil {
		return Value{}, err
	}
	value := Value{Type: kind}
	switch kind {
	case String, ExpandString:
		value.Text, _, err = key.GetStringValue(name)
	case MultiString:
		value.List, _, err = key.GetStringsValue(name)
		// An empty list can be stored as one empty string.
		if len(value.List) == 0 || value.List[0] == "" {
			value.List = nil
		}
	case DWord, QWord:
		value.Number, _, err = key.GetIntegerValue(name)
	default:
		value.Bytes = make([]byte, size)
		_, _, err = key.GetValue(name, value.Bytes)
	}
	return value, err
}

func (n Native) SetValues(path string, values Values) error {
	current, err := n.Values(path)
	if err != nil || values == nil && current == nil {
		return err
	}
	// A key with subkeys cannot be deleted, and is emptied instead.
	if values == nil && registry.DeleteKey(registry.LOCAL_MACHINE, path) == nil {
		return nil
	}
	key, _, err := registry.CreateKey(registry.LOCAL_MACHINE, path, registry.SET_VALUE)
	if err != nil {
		return fmt.Errorf(`HKLM\%s: %w`, path, err)
	}
	defer key.Close()
	for name, value := range values {
		if !reflect.DeepEqual(value, current[name]) {
			err = errors.Join(err, writeValue(key, name, value))
		}
	}
	for name := range current {
		if _, wanted := values[name]; !wanted {
			err = errors.Join(err, key.DeleteValue(name))
		}
	}
	return err
}

func writeValue(key registry.Key, name string, value Value) error {
	switch value.Type {
	case String:
		return key.SetStringValue(name, value.Text)
	case ExpandString:
		return key.SetExpandStringValue(name, value.Text)
	case MultiString:
		return key.SetStringsValue(name, value.List)
	case DWord:
		return key.SetDWordValue(name, uint32(value.Number))
	case QWord:
		return key.SetQWordValue(name, value.Number)
	}
	return key.SetBinaryValue(name, value.Bytes)
}
