package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
)

// field has the columns of tables.Field.
type field struct {
	Type       string
	ZeroCounts bool
	Default    string
}

// plainTypes are the Go types that stand for one value.
var plainTypes = map[string]string{
	"bool": "Bool", "string": "String", "int32": "Int32", "int64": "Int64", "uint32": "Level", "float64": "Float",
	"Duration": "Duration", "TimeOrMetaDuration": "TimeSpan", "Quantity": "Quantity", "QuantityValue": "Quantity",
}

// coreTypes declares the two types that the configuration takes from k8s.io/api, which never change.
const coreTypes = "package core\n" +
	"type ResourceList map[string]Quantity\n" +
	"type Taint struct {\n" +
	"Key string `json:\"key\"`\n" +
	"Value string `json:\"value\"`\n" +
	"Effect string `json:\"effect\"`\n" +
	"TimeAdded string `json:\"timeAdded\"`\n" +
	"}\n" +
	"type TypeMeta struct{}\n"

// schema walks Go's declarations of the configuration. They are parsed and not imported, because one program cannot
// import nine versions of a module.
type schema struct {
	declared map[string]ast.Expr
	fields   map[string]field
}

func readFields(version string) (map[string]field, error) {
	s := schema{declared: map[string]ast.Expr{}, fields: map[string]field{}}
	if err := s.declare("core.go", coreTypes); err != nil {
		return nil, err
	}
	for _, source := range []struct{ module, file string }{
		{"k8s.io/component-base", "logs/api/v1/types.go"},
		{"k8s.io/component-base", "tracing/api/v1/types.go"},
		{"k8s.io/kubelet", "config/v1beta1/types.go"},
	} {
		dir, err := download(source.module + "@" + version)
		if err != nil {
			return nil, err
		}
		if err := s.declare(filepath.Join(dir, source.file), nil); err != nil {
			return nil, err
		}
	}
	err := s.walk("", ast.NewIdent("KubeletConfiguration"), false)
	delete(s.fields, "")
	return s.fields, err
}

func download(module string) (dir string, err error) {
	output, err := exec.Command("go", "mod", "download", "-json", module).Output()
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w: %s", module, err, output)
	}
	var downloaded struct{ Dir string }
	err = json.Unmarshal(output, &downloaded)
	return downloaded.Dir, err
}

func (s schema) declare(name string, source any) error {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, 0)
	if err != nil {
		return err
	}
	for node := range ast.Preorder(file) {
		if declaration, ok := node.(*ast.TypeSpec); ok {
			s.declared[declaration.Name.Name] = declaration.Type
		}
	}
	return nil
}

// walk adds the field at a path and all that is inside it. A pointer or a list can be told from an absent one even
// when it is zero, so kubelet does not replace its zero with the default.
func (s schema) walk(path string, goType ast.Expr, zeroCounts bool) error {
	switch goType := goType.(type) {
	case *ast.StarExpr:
		return s.walk(path, goType.X, true)
	case *ast.SelectorExpr:
		return s.walk(path, goType.Sel, zeroCounts)
	case *ast.ArrayType:
		s.fields[path] = field{Type: "List", ZeroCounts: true}
		return s.walk(path+"[]", goType.Elt, true)
	case *ast.MapType:
		s.fields[path] = field{Type: "Pairs", ZeroCounts: true}
		return s.walk(path+".*", goType.Value, true)
	case *ast.StructType:
		s.fields[path] = field{Type: "Object"}
		return s.walkMembers(path, goType)
	case *ast.Ident:
		if plain, ok := plainTypes[goType.Name]; ok {
			s.fields[path] = field{Type: plain, ZeroCounts: zeroCounts}
			return nil
		}
		if underlying, ok := s.declared[goType.Name]; ok {
			return s.walk(path, underlying, zeroCounts)
		}
	}
	return fmt.Errorf("%s has the new type %s; add it to plainTypes", path, types.ExprString(goType))
}

func (s schema) walkMembers(path string, object *ast.StructType) error {
	for _, member := range object.Fields.List {
		tag := reflect.StructTag(strings.Trim(member.Tag.Value, "`")).Get("json")
		name, _, _ := strings.Cut(tag, ",")
		// An embedded struct has no name, and its members belong to the outer one.
		if err := s.walk(strings.Trim(path+"."+name, "."), member.Type, false); err != nil {
			return err
		}
	}
	return nil
}
