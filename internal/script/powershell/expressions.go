package powershell

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

func (r *reader) evaluate(n node) value {
	if r.spend(1); r.flow != running {
		return nil
	}
	switch n := n.(type) {
	case nil, int, string, *block:
		return n
	case variable:
		return r.weigh(r.get(n))
	case template:
		return r.expand(n)
	case list:
		return r.flat(r.evaluateAll(n.items))
	case parentheses:
		return r.evaluate(n.inner)
	case subexpression:
		defer r.comeBackTo(r.at)
		items := r.capture(func() { r.run(n.body) })
		if n.asArray {
			return items
		}
		return collapse(items)
	case assignment:
		return r.assignment(n)
	case typeName:
		return r.cannotEvaluate("a type")
	case cast:
		return r.convert(n.to, r.evaluate(n.operand))
	case binary:
		if n.operator == "-and" || n.operator == "-or" {
			return r.logic(n)
		}
		return r.operate(n.operator, r.evaluate(n.left), r.evaluate(n.right))
	case member:
		if class, isStatic := n.target.(typeName); isStatic {
			return r.static(string(class), n, r.evaluateAll(n.arguments))
		}
		return r.member(r.evaluate(n.target), n, r.evaluateAll(n.arguments))
	case unsupported:
		result := r.cannotEvaluate(n.what)
		r.mayRun(r.evaluateAll(n.parts))
		return result
	}
	return collapse(r.capture(func() { r.execute(n) }))
}

func (r *reader) evaluateAll(nodes []node) array {
	values := make(array, len(nodes))
	for i, n := range nodes {
		values[i] = r.evaluate(n)
	}
	return values
}

// mayRun follows the script blocks among some values, which are handed to something that may run them.
func (r *reader) mayRun(values array) {
	for _, v := range values {
		if b, isBlock := v.(*block); isBlock {
			r.each(r.unknown("$_", anything), func(item value) { r.runOnItem(b, item) })
		}
	}
}

// runOnItem runs a script block in the present scope, with $_ set.
func (r *reader) runOnItem(b *block, item value) {
	defer r.comeBackTo(r.at)
	outer := r.item
	r.item = item
	r.until(func() { r.run(b.body) }, returning)
	r.item = outer
}

func (r *reader) expand(parts template) string {
	var text strings.Builder
	for _, part := range parts {
		if text.WriteString(r.text(r.evaluate(part))); text.Len() > maxSize {
			break
		}
	}
	return r.bounded(text.String())
}

func (r *reader) assignment(a assignment) value {
	v := r.evaluate(a.value)
	if a.operator != "" {
		v = r.operate(a.operator, r.evaluate(a.target), v)
	}
	if r.flow == running {
		r.assign(a.target, v)
	}
	return v
}

func (r *reader) logic(b binary) value {
	left, right := truth(r.evaluate(b.left)), script.Maybe
	decisive, goesOn := script.No, left
	if b.operator == "-or" {
		decisive, goesOn = script.Yes, left.Not()
	}
	r.when(goesOn, func() { right = truth(r.evaluate(b.right)) })
	if goesOn == script.Yes || right == decisive {
		return boolean(right)
	}
	return boolean(left)
}

func arrayOf(texts []string) array {
	items := make(array, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

func (r *reader) convert(to string, v value) value {
	switch {
	case to == "void":
		return nil
	case to == "string" && isShapeless(v):
		return v
	case to == "string":
		return r.text(v)
	case to == "bool" || to == "switch":
		return boolean(truth(v))
	case strings.HasPrefix(to, "io.") || strings.Contains(to, "scriptblock") || strings.Contains(to, "wmi"):
		return r.cannotRead("a conversion to an object of .NET")
	}
	return r.cannotEvaluate("a conversion to another type")
}

func (r *reader) index(target, at value) value {
	i, isNumber := at.(int)
	if isShapeless(target) {
		return target
	}
	items, isArray := target.(array)
	if !isNumber || !isArray || slices.ContainsFunc(items, isShapeless) {
		return r.cannotEvaluate("an index")
	}
	if i < 0 {
		i += len(items)
	}
	if i >= 0 && i < len(items) {
		return items[i]
	}
	return nil
}
