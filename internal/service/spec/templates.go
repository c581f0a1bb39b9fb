package spec

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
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

// LoadValid is Load for a front that refuses bad input before slow work. Its error names the option.
func (t Templates) LoadValid(stdin io.Reader) ([]kubeadm.Source, error) {
	if !t.IsSet() {
		return nil, nil
	}
	sources, err := t.Load(stdin)
	if err == nil {
		_, err = kubeadm.Read(sources...)
	}
	if err != nil {
		return nil, fmt.Errorf("kubeadm_config: %w", err)
	}
	return sources, nil
}

// Carry returns a value of the option that takes the sources to another machine under their own names.
func Carry(sources []kubeadm.Source) []any {
	items := make([]any, len(sources))
	for i, source := range sources {
		encoded := base64.StdEncoding.EncodeToString([]byte(withoutSecrets(string(source.Content))))
		items[i] = map[string]any{"name": source.Name, "base64": encoded}
	}
	return items
}

var (
	documentMarker = lazy.Regexp(`(?m)^(?:---|\.\.\.)(?:[ \t\r].*)?$`)
	secretKind     = lazy.Regexp(`(?m)^kind: *["']?Secret["']?[ \t\r]*$`)
)

// withoutSecrets turns each Secret object into empty lines. We never read one, and it may hold the cloud's password.
func withoutSecrets(content string) string {
	markers := append(documentMarker().FindAllString(content, -1), "")
	var kept strings.Builder
	for i, document := range documentMarker().Split(content, -1) {
		if secretKind().MatchString(document) {
			document = strings.Repeat("\n", strings.Count(document, "\n"))
		}
		kept.WriteString(document + markers[i])
	}
	return kept.String()
}

// EraseCarried overwrites a file of options in which Packer or Ansible has carried templates. They only delete it,
// which would leave its secrets in the free blocks of the image. A file that we may not write is left as it is.
func EraseCarried(name string, options map[string]any) {
	items, _ := options["kubeadm_config"].([]any)
	isCarried := func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["base64"] != nil
	}
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || !slices.ContainsFunc(items, isCarried) {
		return
	}
	// The file is not truncated, because the zeros have to land on the same blocks.
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_SYNC, 0)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = file.Write(make([]byte, info.Size()))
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
