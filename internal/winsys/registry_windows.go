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
	if info, statErr := key.Stat(); err == nil && statErr == nil && len(names) == 0 && info.SubKeyCount > 0 {
		return nil, nil
	}
	values := Values{}
	for _, name := range names {
		if err == nil {
			values[name], err = readValue(key, name)
		}
	}
	return values, err
}

func readValue(key registry.Key, name string) (value Value, err error) {
	size, kind, err := key.GetValue(name, nil)
	if err != nil {
		return value, err
	}
	switch value.Type = kind; kind {
	case String, ExpandString:
		value.Text, _, err = key.GetStringValue(name)
	case MultiString:
		if value.List, _, err = key.GetStringsValue(name); len(value.List) == 0 || value.List[0] == "" {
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
