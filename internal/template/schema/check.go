package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Check returns what the cluster refuses in the value of a variable. A placeholder fits any type.
func (s Schema) Check(name string, value *yamltree.Node) []finding.Finding {
	c := checker{name: "the variable " + name, knowsAllFields: true}
	c.check(s, value)
	return c.findings
}

// Refusal starts a finding about something that keeps the cluster from making the machine at all.
func Refusal(at pos.Origin, format string, args ...any) finding.Finding {
	return finding.TemplateInvalid.At(at, "The cluster refuses this: "+format, args...).Observed().Stopping()
}

type checker struct {
	schema Schema
	root   *yamltree.Node
	// name is what a message calls the root.
	name string
	// knowsAllFields is false for a CRD, to which a newer Cluster API may add fields.
	knowsAllFields bool
	// isPartial means that lines with placeholders were left out, so nothing can be said to be missing.
	isPartial bool
	// dropsEmptyValues means that a webhook removes empty strings and lists before the schema is applied.
	dropsEmptyValues bool
	findings         []finding.Finding
}

func (c *checker) check(schema Schema, root *yamltree.Node) {
	c.schema = schema
	c.root = root
	var failure *jsonschema.ValidationError
	if errors.As(schema.root.Validate(withoutNulls(root.Plain())), &failure) {
		c.explain(failure)
	}
	slices.SortFunc(c.findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.ID(), b.ID()))
	})
}

// withoutNulls removes the fields that have no value, as the API server does first.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return withoutNulls(field) == nil })
	case []any:
		for _, item := range value {
			withoutNulls(item)
		}
	}
	return value
}

func (c *checker) explain(failure *jsonschema.ValidationError) {
	// Nobody reads more of one object's faults, and each pool of a class would repeat them.
	const mostFindings = 100
	if len(c.findings) >= mostFindings {
		return
	}
	path := yamltree.Pointer(failure.InstanceLocation)
	node := c.root.Find(path)
	switch fault := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group:
		for _, cause := range failure.Causes {
			c.explain(cause)
		}
	case *kind.AdditionalProperties:
		for _, name := range fault.Properties[:min(len(fault.Properties), mostFindings)] {
			c.unknownField(path, name)
		}
	case *kind.UniqueItems:
		earlier := node.Items[fault.Duplicates[0]]
		c.add(path, Refusal(node.Items[fault.Duplicates[1]].Origin, "this item of %s repeats the one at %s.",
			c.nameOf(path), earlier.Origin).Fixf("Keep one of them."))
	default:
		if !c.mayFit(node, fault) {
			c.add(path, Refusal(node.At(), "%s must %s.", c.nameOf(path), requirement(failure)).
				Fixf("%s", remedy(c.nameOf(path), fault)))
		}
	}
}

func (c *checker) add(path yamltree.Pointer, fault finding.Finding) {
	c.findings = append(c.findings, fault.About(finding.Value(strings.TrimPrefix(c.nameOf(path), anItemOf))))
}

// mayFit reports whether the fault may be gone by the time that the cluster applies the schema.
func (c *checker) mayFit(node *yamltree.Node, fault jsonschema.ErrorKind) bool {
	switch fault := fault.(type) {
	case *kind.MaxLength:
		return utf8.RuneCountInString(placeholder.Without(node.Text)) <= fault.Want
	case *kind.MinLength:
		return placeholder.Is(node) || c.dropsEmptyValues && fault.Got == 0
	case *kind.MinItems:
		return c.isPartial || c.dropsEmptyValues && fault.Got == 0
	case *kind.Required, *kind.MinProperties:
		return c.isPartial || slices.ContainsFunc(node.Keys(), placeholder.In)
	case *kind.OneOf:
		return c.isPartial || node.Holds(placeholder.Is)
	}
	return placeholder.Is(node)
}

// unknownField takes a near miss for a mistake. Any other name may be a field of a newer Cluster API.
func (c *checker) unknownField(path yamltree.Pointer, name string) {
	if placeholder.In(name) {
		return
	}
	at := c.root.Find(path).At(name)
	fault := Refusal(at, "%s has no field %s.", c.nameOf(path), name).Fixf("Correct its name or its place.")
	meant := text.Closest(name, c.schema.fieldsAt(path))
	// Two edits turn almost any short name into another.
	const shortest = 4
	if meant != "" && len(name) >= shortest {
		fault = fault.Fixf("Write %s.", meant)
	} else if !c.knowsAllFields {
		fault = finding.FieldIgnored.At(at, "%s has no field %s in Cluster API %s.", c.nameOf(path), name, release).
			Fixf("Correct its name or its place, unless your Cluster API is newer and has it.")
	}
	c.add(append(path, name), fault)
}

func (s Schema) fieldsAt(path yamltree.Pointer) []string {
	current := s.root
	for _, step := range path {
		item, _ := current.Items.(*jsonschema.Schema)
		value, _ := current.AdditionalProperties.(*jsonschema.Schema)
		current = cmp.Or(current.Properties[step], item, value)
	}
	return slices.Sorted(maps.Keys(current.Properties))
}

const anItemOf = "an item of "

// nameOf names a place by its last step, since the finding gives the line.
func (c *checker) nameOf(path yamltree.Pointer) string {
	if len(path) == 0 {
		return c.name
	}
	last := path[len(path)-1]
	if _, err := strconv.Atoi(last); err == nil {
		return anItemOf + c.nameOf(path[:len(path)-1])
	}
	return last
}

var typeNames = strings.NewReplacer("object", "a mapping", "array", "a list", "string", "a string",
	"integer", "a whole number", "number", "a number", "boolean", "true or false")

// requirement completes the sentence "This must ...".
func requirement(failure *jsonschema.ValidationError) string {
	switch fault := failure.ErrorKind.(type) {
	case *kind.Type:
		return "be " + typeNames.Replace(strings.Join(fault.Want, " or "))
	case *kind.Required:
		return "have " + strings.Join(fault.Missing, " and ")
	case *kind.AnyOf:
		var choices []string
		for _, cause := range failure.Causes {
			if choice, isChoice := cause.ErrorKind.(*kind.Const); isChoice {
				choices = append(choices, fmt.Sprint(choice.Want))
			}
		}
		return "be one of " + strings.Join(choices, ", ")
	case *kind.Pattern:
		return "match " + fault.Want
	case *kind.MinLength:
		return atLeast(fault.Want, "characters")
	case *kind.MinItems:
		return atLeast(fault.Want, "items")
	case *kind.MinProperties:
		return atLeast(fault.Want, "fields")
	case *kind.MaxLength:
		return fmt.Sprintf("have at most %d characters, and has %d", fault.Want, fault.Got)
	case *kind.MaxItems:
		return fmt.Sprintf("have at most %d items, and has %d", fault.Want, fault.Got)
	case *kind.Minimum:
		return "be at least " + fault.Want.RatString()
	case *kind.Maximum:
		return "be at most " + fault.Want.RatString()
	}
	return "satisfy " + strings.Join(failure.ErrorKind.KeywordPath(), " ") + " in its schema"
}

func atLeast(count int, things string) string {
	if count == 1 {
		return "not be empty"
	}
	return fmt.Sprintf("have at least %d %s", count, things)
}

func remedy(name string, fault jsonschema.ErrorKind) string {
	switch fault := fault.(type) {
	case *kind.Type:
		if slices.Contains(fault.Want, "string") && (fault.Got == "number" || fault.Got == "boolean") {
			return "Put the value in quotes."
		}
		isArguments := name == "kubeletExtraArgs" || name == "extraArgs"
		if isArguments && (fault.Got == "object" || fault.Got == "array") {
			return "Write each argument as the apiVersion needs: {name: NAME, value: VALUE} in a list for v1beta2, " +
				"and NAME: VALUE for v1beta1."
		}
	case *kind.MinItems, *kind.MinProperties, *kind.MinLength:
		return "Fill it in, or leave it out."
	}
	return "Correct the template."
}
