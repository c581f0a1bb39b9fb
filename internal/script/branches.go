package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (p *process) test(condition ...*syntax.Stmt) Answer {
	defer func(outer bool) { p.isTesting = outer }(p.isTesting)
	p.isTesting = true
	return p.runAll(condition...)
}

// when runs a branch if the condition holds. If it only may, what the branch assigns or prints becomes unknown.
func (p *process) when(condition Answer, branch func() Answer) Answer {
	if condition == No || p.leaving != nothing {
		return Yes
	}
	if condition == Yes {
		return branch()
	}
	before := p.fork()
	printed := p.stdout.Len()
	defer func(outer bool) { p.Unsure = outer }(p.Unsure)
	p.Unsure = true
	status := branch()
	// As with set -e, we take it that nothing goes wrong. Otherwise all after "|| exit 1" would be unsure.
	if p.leaving != wholeShell || status != No {
		p.mayLeave = max(p.mayLeave, p.leaving)
	}
	// With the word that the profile withholds, the failure might be certain.
	if p.leaving == wholeShell && status != Yes && p.missed == p.masked {
		p.needMissed()
	}
	p.leaving, p.endedWithChore = nothing, false
	for name, now := range p.variables {
		if earlier := before.variables[name]; now.Str != earlier.Str || !slices.Equal(now.List, earlier.List) {
			p.assign(name, Computed)
		}
	}
	if p.stdout.Len() > printed {
		p.print("\n" + Computed + "\n")
	}
	return Maybe
}

func (p *process) runBinary(command *syntax.BinaryCmd) Answer {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		writer, reader := p.fork(), p.fork()
		writer.stdout = &strings.Builder{}
		writer.runAll(command.X)
		reader.stdin = writer.stdout.String()
		return reader.runAll(command.Y)
	}
	first := p.test(command.X)
	goesOn := first
	if command.Op == syntax.OrStmt {
		goesOn = first.Not()
	} else if first == Maybe && p.endedWithChore {
		goesOn = Yes
	}
	if goesOn == No {
		return first
	}
	return p.when(goesOn, func() Answer { return p.runAll(command.Y) })
}

func (p *process) runIf(clause *syntax.IfClause) Answer {
	// An else branch is a clause without a condition, and an empty list succeeds.
	condition := p.test(clause.Cond...)
	status := p.when(condition, func() Answer { return p.runAll(clause.Then...) })
	if clause.Else == nil || condition == Yes {
		return status
	}
	return p.when(condition.Not(), func() Answer { return p.runIf(clause.Else) })
}

func (p *process) runCase(subject string, items []*syntax.CaseItem) {
	isReached := Yes
	for _, item := range items {
		matches := No
		for _, pattern := range item.Patterns {
			matches = either(matches, p.matches(subject, pattern))
		}
		p.when(both(isReached, matches), func() Answer { return p.runAll(item.Stmts...) })
		isReached = both(isReached, matches.Not())
	}
}

func (p *process) runFor(clause *syntax.ForClause) {
	words, isOverWords := clause.Loop.(*syntax.WordIter)
	if !isOverWords {
		p.forgetNamesIn(clause.Loop)
		p.repeat(clause.Do)
		return
	}
	items := p.args[1:]
	if words.InPos.IsValid() {
		items = p.fields(words.Items...)
	}
	for _, item := range items {
		p.assign(words.Name.Value, item)
		if IsComputed(item) {
			p.repeat(clause.Do)
		} else {
			p.runAll(clause.Do...)
		}
		p.finish(iteration)
	}
	p.finish(loop)
}

// repeat runs a loop's body an unknown number of times. In the second round, what the first assigned is unknown.
func (p *process) repeat(body []*syntax.Stmt) {
	for range 2 {
		p.when(Maybe, func() Answer { return p.runAll(body...) })
	}
	p.finish(loop)
}

// leave models continue, break, return and exit. After "curl ... && return", an exit is not sure to be reached.
func (p *process) leave(left scope, status Answer) Answer {
	isReached := Yes
	if p.mayLeave != nothing && p.mayLeave < left {
		isReached = Maybe
	}
	return p.when(isReached, func() Answer {
		p.leaving = left
		return status
	})
}

// finish ends a scope, so that what follows it runs again.
func (p *process) finish(ended scope) {
	if p.leaving <= ended {
		p.leaving = nothing
	}
	if p.mayLeave <= ended {
		p.mayLeave = nothing
	}
}
