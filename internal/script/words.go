package script

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// environment shows a process's variables to the library that expands words.
type environment struct {
	*process
	// sawComputed means that the expansion has used a value that is not known.
	sawComputed bool
}

func (e *environment) Get(name string) expand.Variable {
	variable := e.variables[name]
	position, err := strconv.Atoi(name)
	switch {
	case name == "@" || name == "*":
		variable = expand.Variable{Set: true, Kind: expand.Indexed, List: e.args[1:]}
	case name == "#":
		variable = scalar(strconv.Itoa(len(e.args) - 1))
	case err == nil && position >= 0 && position < len(e.args):
		variable = scalar(e.args[position])
	case err != nil && !variable.Set:
		// The environment may have any variable that the script does not set.
		variable = scalar(Computed)
		name = ""
	}
	e.missed = cmp.Or(e.needs[name], e.missed)
	e.spend(len(variable.Str) + stepCost*len(variable.List))
	// The library asks for PWD with every word, whether or not the word uses it.
	isComputed := name != "PWD" && IsComputed(variable.Str) || slices.ContainsFunc(variable.List, IsComputed)
	e.sawComputed = e.sawComputed || isComputed
	return variable
}

func (e *environment) Set(name string, variable expand.Variable) error {
	e.assign(name, variable.String())
	return nil
}

func (e *environment) Each(func(string, expand.Variable) bool) {}

func scalar(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (p *process) assign(name, value string) {
	const longest = 4 << 10
	if len(value) > longest {
		value = Computed
	}
	p.variables[name] = scalar(value)
	p.needs[name] = ""
	if IsComputed(value) {
		p.needs[name] = p.missed
	}
}

// declare models export, local and their kin.
func (p *process) declare(clause *syntax.DeclClause) {
	isLocal := p.shadowed != nil && slices.Contains([]string{"local", "declare", "typeset"}, clause.Variant.Value)
	for _, argument := range clause.Args {
		if argument.Name == nil {
			// After an option such as -g, the variables are not local.
			isLocal = isLocal && !strings.Contains(argument.Value.Lit(), "g")
			continue
		}
		name := argument.Name.Value
		if _, isShadowed := p.shadowed[name]; isLocal && !isShadowed {
			p.shadowed[name] = p.variables[name]
			if argument.Naked {
				// It keeps the outer value in dash, and loses it in bash.
				p.assign(name, Computed)
			}
		}
	}
	p.assignAll(clause.Args)
}

func (p *process) assignAll(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		switch {
		case assignment.Naked:
		case assignment.Index != nil || assignment.Array != nil && assignment.Append:
			p.assign(assignment.Name.Value, Computed)
		case assignment.Array != nil:
			list := expand.Variable{Set: true, Kind: expand.Indexed}
			for _, element := range assignment.Array.Elems {
				list.List = append(list.List, p.fields(element.Value)...)
			}
			p.variables[assignment.Name.Value] = list
		case assignment.Append:
			p.assign(assignment.Name.Value, p.variables[assignment.Name.Value].Str+p.text(assignment.Value))
		default:
			p.assign(assignment.Name.Value, p.text(assignment.Value))
		}
	}
}

// forgetNamesIn makes unknown the variables of some arithmetic, which we do not follow.
func (p *process) forgetNamesIn(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if word, isWord := node.(*syntax.Word); isWord && syntax.ValidName(word.Lit()) {
			p.assign(word.Lit(), Computed)
		}
		return true
	})
}

// manyBraces matches what bash may expand to a great many words, such as {1..100000}.
var manyBraces = lazy.Regexp(`(?s)\{.*(\{.*\{|\.\..*\d{3}|\d{3}.*\.\.|.{200})`)

// isExplosive reports whether a short word could expand to something huge.
func isExplosive(word *syntax.Word) bool {
	var bare strings.Builder
	for _, part := range word.Parts {
		if literal, isBare := part.(*syntax.Lit); isBare {
			bare.WriteString(literal.Value)
		}
	}
	return manyBraces().MatchString(bare.String())
}

// expanded expands a word with one of the library's functions. The result holds Computed if any of it is not known.
func (p *process) expanded(word *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) string {
	if word == nil {
		return ""
	}
	isPlain := true
	syntax.Walk(word, func(node syntax.Node) bool {
		// ${a//?/$a} would square a value's length.
		if parameter, isParameter := node.(*syntax.ParamExp); isParameter && parameter.Repl != nil {
			with := parameter.Repl.With
			isPlain = isPlain && (with == nil || len(with.Parts) == 0 || with.Lit() != "")
		}
		return isPlain
	})
	if !isPlain || !p.spend(int(word.End().Offset()-word.Pos().Offset())) {
		return Computed
	}
	env := &environment{process: p}
	config := &expand.Config{Env: env}
	config.CmdSubst = func(output io.Writer, substitution *syntax.CmdSubst) error {
		_, err := io.WriteString(output, p.outputOf(substitution.Stmts))
		return err
	}
	config.ProcSubst = func(substitution *syntax.ProcSubst) (string, error) {
		p.outputOf(substitution.Stmts)
		return "/dev/fd/63", nil
	}
	text, err := how(config, word)
	if err != nil || env.sawComputed && !IsComputed(text) {
		return Computed
	}
	return text
}

func (p *process) outputOf(statements []*syntax.Stmt) string {
	child := p.fork()
	child.stdout = &strings.Builder{}
	child.stopsAtFailure = false // bash turns set -e off inside $(...).
	child.runAll(statements...)
	return child.stdout.String()
}

// text expands a word into one value, as on the right of an assignment.
func (p *process) text(word *syntax.Word) string { return p.expanded(word, expand.Literal) }

// fields expands words into a command's arguments.
func (p *process) fields(words ...*syntax.Word) []string {
	var all []string
	for _, word := range words {
		var fields []string
		split := func(config *expand.Config, word *syntax.Word) (_ string, err error) {
			if isExplosive(word) {
				return Computed, nil
			}
			fields, err = expand.Fields(config, word)
			return strings.Join(fields, " "), err
		}
		if p.expanded(word, split) == Computed {
			fields = []string{Computed}
		}
		for _, field := range fields {
			all = append(all, p.glob(word, field)...)
		}
	}
	return all
}

// glob replaces a field with the files that it matches, if its word has a wildcard outside quotes.
func (p *process) glob(word *syntax.Word, field string) []string {
	hasWildcard := slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		literal, isBare := part.(*syntax.Lit)
		return isBare && strings.ContainsAny(literal.Value, "*?")
	})
	if !p.spend(len(field)+stepCost/8) || !hasWildcard {
		return []string{field}
	}
	field = p.Searched(field)
	pattern := p.path(field)
	folder := path.Dir(pattern)
	// A wildcard in the folder could walk the whole image.
	if strings.ContainsAny(folder, "*?") || p.Has(folder) == Maybe {
		return []string{strings.ReplaceAll(field, "*", Computed)}
	}
	matches, _ := p.Files.Glob(pattern)
	if len(matches) == 0 || !p.spend(fileCost*len(matches)) {
		return []string{field}
	}
	return matches
}

var leadingTabs = lazy.Regexp(`(?m)^\t+`)

// document returns the text of a here-document.
func (p *process) document(redirect *syntax.Redirect) string {
	how := expand.Document
	if delimiter := redirect.Word.Lit(); delimiter == "" || delimiter[0] == '\\' {
		how = func(_ *expand.Config, word *syntax.Word) (string, error) { return word.Lit(), nil }
	}
	text := p.expanded(redirect.Hdoc, how)
	if redirect.Op == syntax.DashHdoc {
		return leadingTabs().ReplaceAllString(text, "")
	}
	return text
}

// path makes a name absolute, unless the name or the working folder begins with something unknown.
func (p *process) path(name string) string {
	if start := computed().FindStringIndex(name); path.IsAbs(name) || start != nil && start[0] == 0 {
		return name
	}
	return p.variables["PWD"].Str + "/" + name
}

func (p *process) print(text string) {
	if p.spend(len(text)) {
		p.stdout.WriteString(text)
	}
}
