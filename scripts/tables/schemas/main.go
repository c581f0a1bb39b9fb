// Command schemas writes the structure of Cluster API's Kubeadm objects: the names, types and limits in its CRDs, and
// none of their text. Run it through "go generate ./internal/template/schema".
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const module = "sigs.k8s.io/cluster-api@v1.14.2"

// shared is the kind whose spec is a part of all the others.
const shared = "KubeadmConfig"

type schema = map[string]any

type crd struct {
	Spec struct {
		Names    struct{ Kind string }
		Versions []struct {
			Name   string
			Schema struct {
				Root struct{ Properties map[string]schema } `yaml:"openAPIV3Schema"`
			}
		}
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: schemas OUTPUT_FOLDER")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(folder string) error {
	versions, err := readSpecs()
	if err != nil {
		return err
	}
	for version, specs := range versions {
		for kind, spec := range specs {
			if kind != shared {
				referTo(specs[shared], spec)
			}
		}
		content, err := json.MarshalIndent(specs, "", " ")
		if err != nil {
			return err
		}
		content = append(oneLineEach(content), '\n')
		if err := os.WriteFile(filepath.Join(folder, version+".json"), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// readSpecs returns the schema of each kind's spec, by version and kind.
func readSpecs() (map[string]map[string]schema, error) {
	output, err := exec.Command("go", "mod", "download", "-json", module).Output()
	if err != nil {
		return nil, fmt.Errorf("downloading %s: %w", module, err)
	}
	var downloaded struct{ Dir string }
	if err := json.Unmarshal(output, &downloaded); err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(downloaded.Dir, "*/kubeadm/config/crd/bases/*.yaml"))
	if err != nil {
		return nil, err
	}
	versions := map[string]map[string]schema{"v1beta1": {}, "v1beta2": {}}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		var definition crd
		if err := yaml.Unmarshal(content, &definition); err != nil {
			return nil, err
		}
		for _, version := range definition.Spec.Versions {
			versions[version.Name][definition.Spec.Names.Kind] = structureOf(version.Schema.Root.Properties["spec"])
		}
	}
	return versions, nil
}

// structureOf leaves out descriptions and messages, and stops at a keyword that the product would not apply.
func structureOf(written schema) schema {
	kept := schema{}
	for keyword, value := range written {
		switch keyword {
		case "properties":
			properties := schema{}
			for name, property := range value.(schema) {
				properties[name] = structureOf(property.(schema))
			}
			kept[keyword] = properties
		case "items", "additionalProperties":
			kept[keyword] = structureOf(value.(schema))
		case "type", "format", "enum", "pattern", "required", "minimum", "maximum", "minLength", "maxLength", "minItems",
			"maxItems", "minProperties", "x-kubernetes-int-or-string", "x-kubernetes-list-map-keys":
			kept[keyword] = value
		case "x-kubernetes-list-type":
			if value == "set" {
				kept["uniqueItems"] = true
			}
		case "description", "default", "anyOf", "x-kubernetes-map-type", "x-kubernetes-validations":
		default:
			log.Fatalf("the keyword %s is new", keyword)
		}
	}
	// The rules are written in CEL. These are the three forms that the CRDs use.
	rules, _ := written["x-kubernetes-validations"].([]any)
	for _, item := range rules {
		rule := item.(schema)["rule"].(string)
		pattern, isMatch := strings.CutPrefix(rule, "self.matches('")
		switch {
		case isMatch:
			kept["pattern"] = strings.TrimSuffix(pattern, "')")
		case rule == "self.all(x, self.exists_one(y, x.name == y.name))":
			kept["x-kubernetes-list-map-keys"] = []string{"name"}
		case rule == "[has(self.layout),has(self.diskLayout)].filter(x,x==true).size() == 1":
			kept["oneOf"] = []schema{{"required": []string{"layout"}}, {"required": []string{"diskLayout"}}}
		default:
			log.Fatalf("the rule %q is new", rule)
		}
	}
	return kept
}

// referTo replaces each copy of the shared spec below the parent with a reference.
func referTo(spec, parent schema) {
	for name, value := range parent {
		child, isSchema := value.(schema)
		if isSchema && reflect.DeepEqual(child, spec) {
			parent[name] = schema{"$ref": shared}
		} else if isSchema {
			referTo(spec, child)
		}
	}
}

// oneLineEach puts each innermost object on one line, so that a new release gives a short diff.
func oneLineEach(indented []byte) []byte {
	lineBreak := regexp.MustCompile(`\n *`)
	innermost := regexp.MustCompile(`\{\n(?:.*[^{}\n][^{}\n]\n| *\]\n)* *\}`)
	return innermost.ReplaceAllFunc(indented, func(object []byte) []byte { return lineBreak.ReplaceAll(object, nil) })
}
