package spec

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeadm"
)

// Templates is the option kubeadm_config.
type Templates struct {
	// entries are paths and texts, and carried the files that Packer or Ansible has read on the build host.
	entries []string
	carried []kubeadm.Source
}

// IsSet reports whether there is any input.
func (t Templates) IsSet() bool { return len(t.entries)+len(t.carried) > 0 }

// Load reads the files and folders of this machine that the option names. stdin may be nil.
func (t Templates) Load(stdin io.Reader) ([]kubeadm.Source, error) {
	sources, err := kubeadm.Load(t.entries, stdin)
	return slices.Concat(sources, t.carried), err
}

// Carry returns a value of the option that takes the sources to another machine under their own names.
func Carry(sources []kubeadm.Source) []any {
	items := make([]any, len(sources))
	for i, source := range sources {
		items[i] = map[string]any{"name": source.Name, "base64": base64.StdEncoding.EncodeToString(source.Content)}
	}
	return items
}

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
		t.entries = append(t.entries, item)
		return true
	case map[string]any:
		if encoded, isCarried := item["base64"].(string); isCarried {
			content, err := base64.StdEncoding.DecodeString(encoded)
			t.carried = append(t.carried, kubeadm.Source{Name: fmt.Sprint(item["name"]), Content: content})
			return err == nil
		}
		object, err := json.MarshalIndent(item, "", "  ")
		t.entries = append(t.entries, string(object))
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
