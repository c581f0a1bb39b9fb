package kubeletconfig

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Patch is what one of kubeadm's patch files does to kubelet's configuration.
type Patch struct {
	File string
	// sets holds the fields that the patch gives a value.
	sets Config
	// removed lists the fields that it removes, and edited the lists that it changes in part.
	removed, edited []string
}

// ParsePatch reads a merge patch or a JSON patch. It passes over what it cannot read, which then explains nothing.
func ParsePatch(file string, content []byte) Patch {
	patch := Patch{File: file, sets: Config{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document any
		if decoder.Decode(&document) != nil {
			return patch
		}
		operations, isJSONPatch := document.([]any)
		if !isJSONPatch {
			patch.add("", document)
		}
		for _, item := range operations {
			operation, _ := item.(map[string]any)
			pointer, _ := operation["path"].(string)
			if operation["op"] != "test" {
				patch.addOperation(pointer, operation["value"])
			}
		}
	}
}

func (p *Patch) addOperation(pointer string, value any) {
	path := strings.NewReplacer("/", ".", "~1", "/", "~0", "~").Replace(strings.TrimPrefix(pointer, "/"))
	list, index, _ := strings.Cut(path, ".")
	if index != "" && strings.ContainsAny(index[:1], "-0123456789") {
		p.edited = append(p.edited, list)
		return
	}
	p.add(path, value)
}

func (p *Patch) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			p.add(strings.TrimPrefix(path+"."+name, "."), inner)
		}
	case nil:
		p.removed = append(p.removed, path)
	default:
		p.sets[path] = Setting{Value: value}
	}
}

// Explains reports whether the patch gives a field the value that it has in a configuration.
func (p Patch) Explains(config Config, path string) bool {
	if _, isSet := p.sets[path]; isSet {
		return p.sets.Meaning(path) == config.Meaning(path)
	}
	holdsPath := func(parent string) bool { return isWithin(path, parent) }
	setting, isPresent := config[path]
	isGone := !isPresent || setting.Default
	return slices.ContainsFunc(p.edited, holdsPath) || isGone && slices.ContainsFunc(p.removed, holdsPath)
}
