package powershell

// A node is a part of a parsed script: one of the types below, or a constant string or int.
type node any

type (
	statement struct {
		line int
		node node
	}
	// block is a script, a function's body or a script block.
	block struct {
		parameters []parameter
		body       []statement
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
	// loop is while, for or do. Its parts are its body and all that is in its brackets.
	loop    struct{ parts []statement }
	forEach struct {
		name  string
		items node
		body  []statement
	}
	attempt struct {
		body, catch, finally []statement
		catches              bool
	}
	jump struct {
		flow  flow
		value node
	}
	assignment struct {
		target, value node
		// operator is "+" for +=, and empty for =.
		operator string
	}
	// pipeline's first element may be an expression. The others are commands.
	pipeline []node
	command  struct {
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
		source, file node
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
	unary struct {
		operator string
		operand  node
	}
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
	index struct{ target, at node }
	// unsupported is syntax whose value we do not work out. Its parts still run, and may have effects.
	unsupported struct {
		what  string
		parts []node
	}
)
