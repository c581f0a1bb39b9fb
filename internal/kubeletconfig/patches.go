package kubeletconfig

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Patch is what one of kubeadm's patch files does to kubelet's configuration.
type Patch struct {
	File string
	// sets holds the fields that the patch gives a value.
	sets Config
	// edits lists the fields that it removes, or changes in part.
	edits []string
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
			patch.addOperation(pointer, operation["value"])
		}
	}
}

func (p *Patch) addOperation(pointer string, value any) {
	path := strings.NewReplacer("/", ".", "~1", "/", "~0", "~").Replace(strings.TrimPrefix(pointer, "/"))
	list, index, _ := strings.Cut(path, ".")
	if index != "" && strings.ContainsAny(index[:1], "-0123456789") {
		p.edits = append(p.edits, list)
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
		p.edits = append(p.edits, path)
	default:
		p.sets[path] = Setting{Value: value}
	}
}

// Explains reports whether the patch gives a field the value that it has in a configuration.
func (p Patch) Explains(config Config, path string) bool {
	if _, isSet := p.sets[path]; isSet {
		return p.sets.Meaning(path) == config.Meaning(path)
	}
	for _, edited := range p.edits {
		if isWithin(path, edited) {
			return true
		}
	}
	return false
}
