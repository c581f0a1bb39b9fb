package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (sh *Shell) statements(list []*syntax.Stmt) Status {
	status := Success
	for _, statement := range list {
		if sh.flow != running {
			break
		}
		status = sh.statement(statement)
	}
	return status
}

func (sh *Shell) statement(statement *syntax.Stmt) Status {
	sh.depth++
	defer func() { sh.depth-- }()
	if !sh.spend(statementCost) {
		return sh.status
	}
	sh.at = sh.source.originAt(statement.Pos())
	sh.onlyAssigned = false
	switch {
	case statement.Background || statement.Coprocess:
		return sh.GiveUp("a background job")
	case statement.Negated:
		status := with(&sh.testing, func() Status { return sh.redirected(statement) })
		if sh.flow == running {
			status = status.Not()
		}
		sh.status = status
	default:
		sh.status = sh.redirected(statement)
	}
	return sh.status
}

func (sh *Shell) redirected(statement *syntax.Stmt) Status {
	if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall {
		earlier := sh.Launch
		status := sh.call(call, statement.Redirs)
		if sh.Launch != earlier && sh.Launch.At == sh.source.originAt(statement.Pos()) {
			sh.Launch.CutAt = sh.source.commentAfter(call)
		}
		return sh.checked(status)
	}
	if sh.redirect(statement.Redirs) != Success {
		return sh.GiveUp("a redirection that may fail")
	}
	return sh.compound(statement.Cmd)
}

func (sh *Shell) compound(command syntax.Command) Status {
	switch command := command.(type) {
	case nil:
		return Success
	case *syntax.Block:
		return sh.statements(command.Stmts)
	case *syntax.Subshell:
		return sh.checked(sh.subshell(command.Stmts...))
	case *syntax.BinaryCmd:
		return sh.binary(command)
	case *syntax.IfClause:
		return sh.ifClause(command)
	case *syntax.CaseClause:
		return sh.caseClause(command)
	case *syntax.ForClause:
		return sh.forClause(command)
	case *syntax.WhileClause:
		// A loop that waits for something is common, and harmless if that thing is there already.
		if sh.condition(command.Cond...) == StatusOf(command.Until) {
			return Success
		}
		return sh.GiveUp("a loop")
	case *syntax.FuncDecl:
		if command.Name != nil && sh.IsCertain() {
			sh.functions[command.Name.Value] = function{command.Body, sh.source}
		}
		return Success
	case *syntax.DeclClause:
		return sh.declClause(command)
	case *syntax.TestClause:
		return sh.checked(sh.explained(sh.bashTest(command.X)))
	}
	return sh.GiveUp("shell syntax that we do not follow")
}

// checked applies set -e to a command's status.
func (sh *Shell) checked(status Status) Status {
	if !sh.exitOnError || sh.testing || sh.flow != running {
		return status
	}
	if status == Unsure {
		return sh.GiveUp("a command that may fail under set -e")
	}
	if status == Failure {
		sh.leave(exited)
	}
	return status
}

// explained gives a failure without a reason of its own a plain one.
func (sh *Shell) explained(status Status) Status {
	if status == Failure {
		return sh.Fail("the command on this line ends with a failure")
	}
	return status
}

// with runs something while one of the shell's switches is on.
func with(state *bool, run func() Status) Status {
	defer func(outer bool) { *state = outer }(*state)
	*state = true
	return run()
}

func (sh *Shell) condition(list ...*syntax.Stmt) Status {
	return with(&sh.testing, func() Status { return sh.statements(list) })
}

// guess runs a branch that may or may not be taken. What it assigns becomes unknown.
func (sh *Shell) guess(run func() Status) Status { return with(&sh.guessing, run) }

// either is the status of a command that ends in one of two ways.
func either(a, b Status) Status {
	if a == b {
		return a
	}
	return Unsure
}

func (sh *Shell) binary(command *syntax.BinaryCmd) Status {
	if command.Op != syntax.AndStmt && command.Op != syntax.OrStmt {
		sh.subshell(command.X)
		sh.subshell(command.Y)
		return sh.checked(Unsure)
	}
	goesOn := StatusOf(command.Op == syntax.AndStmt)
	first := sh.condition(command.X)
	second := func() Status { return sh.statement(command.Y) }
	switch {
	case sh.flow != running:
		return first
	case first == Unsure:
		return either(goesOn.Not(), sh.guess(second))
	case first == goesOn:
		return second()
	}
	return first
}

func (sh *Shell) ifClause(clause *syntax.IfClause) Status {
	if clause == nil {
		return Success
	}
	// An else branch is a clause without a condition, and an empty list succeeds.
	condition := sh.condition(clause.Cond...)
	then := func() Status { return sh.statements(clause.Then) }
	otherwise := func() Status { return sh.ifClause(clause.Else) }
	switch {
	case sh.flow != running:
		return condition
	case condition == Success:
		return then()
	case condition == Failure:
		return otherwise()
	}
	return either(sh.guess(then), sh.guess(otherwise))
}

func (sh *Shell) caseClause(clause *syntax.CaseClause) Status {
	subject := sh.text(clause.Word)
	if subject.unknown {
		status := Success
		for _, item := range clause.Items {
			status = either(status, sh.guess(func() Status { return sh.statements(item.Stmts) }))
		}
		return status
	}
	for _, item := range clause.Items {
		for _, pattern := range item.Patterns {
			matches := sh.matcher(pattern)
			if matches == nil || item.Op != syntax.Break {
				return sh.GiveUp("a case pattern that we do not follow")
			}
			if matches(subject.text) {
				return sh.statements(item.Stmts)
			}
		}
	}
	return Success
}

func (sh *Shell) forClause(clause *syntax.ForClause) Status {
	loop, overWords := clause.Loop.(*syntax.WordIter)
	if !overWords || clause.Select {
		return sh.GiveUp("a loop")
	}
	items := sh.args
	if loop.InPos.IsValid() {
		items = sh.fields(loop.Items...)
	}
	if slices.ContainsFunc(items, Value.isUnknown) {
		return sh.GiveUp("a loop over words that only the booted machine knows")
	}
	sh.loops++
	defer func() { sh.loops-- }()
	status := Success
	for _, item := range items {
		if !sh.spend(statementCost) {
			break
		}
		sh.assign(loop.Name.Value, item)
		status = sh.statements(clause.Do)
		if sh.flow == continuing {
			sh.flow = running
		}
	}
	if sh.flow == breaking {
		sh.flow = running
	}
	return status
}

// subshell runs statements that cannot change this shell's variables, or end it.
func (sh *Shell) subshell(list ...*syntax.Stmt) Status {
	if !sh.spend(statementCost * (len(sh.variables) + len(sh.functions))) {
		return Unsure
	}
	outer := *sh
	sh.variables = maps.Clone(sh.variables)
	sh.functions = maps.Clone(sh.functions)
	sh.shadowed = maps.Clone(sh.shadowed)
	status := with(&sh.inSubshell, func() Status { return sh.statements(list) })
	sh.scope = outer.scope
	if sh.flow != stuck {
		sh.flow = running
		sh.at = outer.at
	}
	return status
}
