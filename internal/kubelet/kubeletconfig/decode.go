package kubeletconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// FileError is something in a configuration file that kubelet would stop at.
type FileError struct {
	File string
	Line int
	// Field is the path of a value of the wrong type, if that is the fault.
	Field string
	Err   error
	// Unparsed means that none of the file's fields could be read.
	Unparsed bool
}

func (e *FileError) Error() string { return e.File + ": " + e.Err.Error() }

// read decodes a file as kubelet does, which is stricter than Parse in some ways and more forgiving in others.
func (n *Node) read(file File, isDropIn bool) Document {
	n.Read = append(n.Read, file.Path)
	root, err := firstDocument(file.Content)
	if err != nil {
		n.Faults = append(n.Faults, &FileError{File: file.Path, Err: err, Unparsed: true})
		return Document{}
	}
	fault := func(line int, field, message string) {
		n.Faults = append(n.Faults, &FileError{File: file.Path, Line: line, Field: field, Err: errors.New(message)})
	}
	hasHeader := root.Str("kind") == kind && root.Str("apiVersion") == apiVersion
	if key, repeated := root.FirstRepeated(); isDropIn && repeated != nil {
		fault(repeated.Origin.Line, "", "a drop-in may not repeat the key "+key)
	}
	if isDropIn && n.Sources.release() < 32 {
		hasHeader = !root.Get("kind").Is(yamltree.Null)
		root = asInternalType(root)
	}
	if !hasHeader {
		fault(root.At("apiVersion").Line, "", "it must have \"apiVersion: "+apiVersion+"\" and \"kind: "+kind+"\"")
	}
	document := Document{Fields: fieldsOf(root), Tree: root}
	checker := typeChecker{minor: n.Sources.release(), isDropIn: isDropIn, report: func(path, wanted string) {
		field, _, _ := strings.Cut(path, "[")
		fault(document.line(field), field, path+" must be "+wanted)
	}}
	checker.mapping(document.Fields, "")
	return document
}

// asInternalType adapts a drop-in for a kubelet up to 1.31, which decodes it into its internal type. That type
// ignores the case of a name, and has another name for resolvConf.
func asInternalType(dropIn *yamltree.Node) *yamltree.Node {
	known := tables.Fields().Names(31)
	adapted := dropIn.Editable()
	for _, name := range dropIn.Keys() {
		at := slices.IndexFunc(known, func(field string) bool { return strings.EqualFold(field, name) })
		if at >= 0 && adapted.Get(known[at]).Is(yamltree.Null) && known[at] != name {
			adapted.Fields[known[at]] = dropIn.Get(name)
			delete(adapted.Fields, name)
		}
	}
	delete(adapted.Fields, "resolvConf")
	return adapted
}

// firstDocument reads the only document of a file that kubelet looks at.
func firstDocument(content []byte) (*yamltree.Node, error) {
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) && !json.Valid(content) {
		return nil, errors.New("a file that starts with { must be JSON")
	}
	source, err := text.Decode(content)
	if err != nil {
		return nil, err
	}
	documents, err := yamltree.Parse(source, yamltree.InFile(""))
	switch {
	case len(documents) == 0:
		return nil, cmp.Or(err, fmt.Errorf("it holds no %s", kind))
	case !documents[0].Is(yamltree.Mapping):
		return nil, errNotMapping
	}
	return documents[0], nil
}

// typeChecker reports and removes the values of the wrong type.
type typeChecker struct {
	minor    int
	isDropIn bool
	report   func(path, wanted string)
}

func (c typeChecker) mapping(values map[string]any, prefix string) (ok bool) {
	ok = true
	isMap := strings.HasSuffix(rowOf(prefix+"key"), "*")
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch {
		case !isMap && strings.Contains(name, "."):
			// kubelet does not read "logging.format" as a path, and ignores it.
			delete(values, name)
		case isMap && values[name] == nil && !c.isDropIn:
			values[name] = ""
		case !c.value(values[name], prefix+name):
			delete(values, name)
			ok = false
		}
	}
	return ok
}

func (c typeChecker) value(value any, path string) (ok bool) {
	field, known := tables.Fields().Find(rowOf(path), c.minor)
	nested, isMap := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case !known:
		return true
	case isMap && (field.Type == tables.Object || field.Type == tables.Pairs):
		return c.mapping(nested, path+".") || !strings.Contains(path, "[")
	case isList && field.Type == tables.List:
		return !slices.ContainsFunc(items, func(item any) bool { return !c.value(item, path+"[]") })
	case value == nil:
		// In a drop-in a null deletes. In the main file it is decoded, which fails only for a plain duration.
		ok = c.isDropIn || field.ZeroCounts || field.Type != tables.Duration
	default:
		ok = hasType(value, field.Type)
	}
	if !ok && field.Type == tables.String && !isMap && !isList {
		c.report(path, "text, so put the value in quotes")
	} else if !ok {
		c.report(path, Describe(field.Type))
	}
	return ok
}

func hasType(value any, wanted tables.Type) bool {
	written, isText := value.(string)
	number, err := strconv.ParseFloat(scalarText(value), 64)
	_, isList := value.([]any)
	isNumber := err == nil && !isText && !isList
	isWhole := isNumber && number == math.Trunc(number)
	switch wanted {
	case tables.Bool:
		return value == true || value == false
	case tables.String:
		return isText
	case tables.Int32:
		return isWhole && number >= math.MinInt32 && number <= math.MaxInt32
	case tables.Int64:
		return isWhole && math.Abs(number) <= math.MaxInt64
	case tables.Level:
		return isWhole && number >= 0 && number <= math.MaxUint32
	case tables.Float:
		return isNumber
	case tables.Duration, tables.TimeSpan:
		_, err := time.ParseDuration(written)
		return err == nil || isWhole && wanted == tables.TimeSpan
	case tables.Quantity:
		_, isQuantity := ParseQuantity(written)
		return isQuantity || isNumber
	}
	return false
}
