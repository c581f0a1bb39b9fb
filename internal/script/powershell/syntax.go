package powershell

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"

// A node is a part of a parsed script: one of the types below, or a constant string or int.
type node any

type (
	statement struct {
		at   pos.Origin
		node node
	}
	// block is a script, a function's body or a script block.
	block struct {
		parameters []parameter
		body       []statement
		// module is the scope of the module that has defined the function, if one has.
		module *scope
	}
	parameter struct {
		name     string
		types    []string
		fallback node
	}
	function struct {
		name string
		block
	}
	// choice is an if statement. An elseif is a choice inside otherwise.
	choice struct {
		condition       node
		then, otherwise []statement
	}
	// loop is foreach. Any other is a loop over unknown items, whose body has all that is in its brackets too.
	loop struct {
		name  string
		items node
		body  []statement
	}
	// attempt is a try statement. Its catch is nil if it has none.
	attempt struct{ body, catch, finally []statement }
	jump    struct {
		flow  flow
		value node
	}
	assignment struct {
		target, value node
		// operator is "+" for +=, and empty for =.
		operator string
	}
	// pipeline's first element may be an expression.
	pipeline struct {
		first        node
		rest         []command
		redirections []redirection
	}
	command struct {
		// operator is "&", "." or empty.
		operator  string
		name      node
		arguments []argument
	}
	argument struct {
		// name is set for a parameter such as -Path, and keeps its dash and any colon.
		name  string
		value node
		splat bool
	}
	redirection struct {
		file node
		// operator is as written, such as "2>>" or "2>&1".
		operator string
	}

	// variable is a name in lower case, with any prefix such as "env:".
	variable string
	// template is text with variables in it.
	template []node
	list     struct {
		items []node
		// spaced means that white space touches a comma, which matters in a program's arguments.
		spaced bool
	}
	// subexpression is $(...), or @(...) if asArray is set.
	subexpression struct {
		body    []statement
		asArray bool
	}
	parentheses struct{ inner node }
	typeName    string
	cast        struct {
		to      string
		operand node
	}
	// binary also stands for an index, with the operator "[", and for "!", which has only a left operand.
	binary struct {
		operator    string
		left, right node
	}
	member struct {
		target    node
		name      string
		arguments []node
		isCall    bool
	}
	// unsupported is syntax whose value we do not work out. Its parts still run, and may have effects.
	unsupported struct {
		what  string
		parts []node
	}
)
