package scm

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Key is a registry key with exactly these values. Nil Values mean that there is no such key.
type Key struct {
	Path   string
	Values winsys.Values
}

func (k Key) Kind() string { return "registry key" }
func (k Key) Name() string { return `HKLM\` + k.Path }

func (k Key) Observe(t *target.Target) (resource.Item, error) {
	values, err := t.Windows.Values(k.Path)
	return Key{k.Path, values}, err
}

func (k Key) Apply(_ context.Context, w *target.Writable) error {
	return w.Configure.SetValues(k.Path, k.Values)
}

// Matches ignores the case of text, which is paths and keywords.
func (k Key) Matches(actual resource.Item) bool {
	other, _ := actual.(Key)
	bothOrNeitherExist := (k.Values == nil) == (other.Values == nil)
	return bothOrNeitherExist && maps.EqualFunc(k.Values, other.Values, equalButForCase)
}

func equalButForCase(a, b winsys.Value) bool {
	a.Text = strings.ToLower(a.Text)
	b.Text = strings.ToLower(b.Text)
	return reflect.DeepEqual(a, b)
}

func (k Key) Fingerprint() string { return "holds " + strings.ToLower(k.Describe()) }

// IsForeign reports whether another tool has replaced the service, whose settings the key holds.
func (k Key) IsForeign(t *target.Target, own resource.OwnFiles) bool {
	config, _ := t.Windows.Service(target.Service)
	return Service{Config: config}.IsForeign(t, own)
}

func (k Key) Describe() string {
	if k.Values == nil {
		return ""
	}
	out := "[" + k.Name() + "]\n"
	for _, name := range slices.Sorted(maps.Keys(k.Values)) {
		switch value := k.Values[name]; value.Type {
		case winsys.String, winsys.ExpandString:
			out += fmt.Sprintf("%s = %s\n", name, value.Text)
		case winsys.DWord, winsys.QWord:
			out += fmt.Sprintf("%s = %d\n", name, value.Number)
		default:
			out += name + " = " + secret.Hidden + "\n" // A list may be an environment, with passwords in it.
		}
	}
	return out
}
