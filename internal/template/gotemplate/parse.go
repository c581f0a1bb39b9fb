package gotemplate

import (
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// program is a parsed template. text/template has no limits and no hooks, so calls of our guards are put into its tree.
type program struct {
	template *template.Template
	source   string
	// lineOfText has the line of each run of plain text by its first byte, which is how the output recognises it.
	lineOfText    map[*byte]int
	changesValues bool
	err           error
}

func (r *Renderer) parse(source *yamltree.Node) *program {
	if p := r.parsed[source]; p != nil {
		return p
	}
	if r.parsed == nil {
		r.parsed = map[*yamltree.Node]*program{}
	}
	p := &program{source: r.hidden.HideVariables(source.Text), lineOfText: map[*byte]int{}}
	r.parsed[source] = p
	if len(p.source) > maxSize {
		p.err = limitAt(source)
		return p
	}
	functions := r.functionsIn(p.source)
	p.changesValues = slices.ContainsFunc(changing, func(name string) bool { return functions[name] != nil })
	var err error
	if p.template, err = template.New("").Funcs(functions).Parse(p.source); err != nil {
		p.err = explain(err, source)
		if hasVariableInAction(p.source) {
			p.err = ErrUndecided
		}
		return p
	}
	// The guards are added after parsing, so that a template cannot call them itself.
	p.template.Funcs(r.guards())
	for _, defined := range p.template.Templates() {
		p.guardList(defined.Root)
	}
	return p
}

// hasVariableInAction reports whether clusterctl has yet to change something between {{ and }}.
func hasVariableInAction(source string) bool {
	for _, rest := range strings.Split(source, "{{")[1:] {
		action, _, _ := strings.Cut(rest, "}}")
		if script.IsComputed(action) || strings.Contains(action, "$$") {
			return true
		}
	}
	return false
}

func call(function string, arguments ...parse.Node) *parse.CommandNode {
	name := parse.NewIdentifier(function)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: append([]parse.Node{name}, arguments...)}
}

func pipeOf(command *parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{command}}
}

// guardList makes each run of a body pay for its length. That ends any loop and any recursion.
func (p *program) guardList(list *parse.ListNode) {
	if list == nil {
		return
	}
	cost := 1
	for _, node := range list.Nodes {
		cost += p.guardNode(node)
	}
	steps := &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(cost), Text: strconv.Itoa(cost)}
	pay := &parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipeOf(call(guardSteps, steps))}
	list.Nodes = slices.Insert(list.Nodes, 0, parse.Node(pay))
}

// guardNode returns the number of steps that the node takes, without its bodies.
func (p *program) guardNode(node parse.Node) int {
	switch node := node.(type) {
	case *parse.TextNode:
		if len(node.Text) > 0 {
			p.lineOfText[&node.Text[0]] = 1 + strings.Count(p.source[:node.Pos], "\n")
		}
	case *parse.ActionNode:
		return p.guardPipe(node.Pipe, guardSize)
	case *parse.TemplateNode:
		return p.guardPipe(node.Pipe, "")
	case *parse.IfNode:
		return p.guardBranch(node.BranchNode, guardCondition)
	case *parse.WithNode:
		return p.guardBranch(node.BranchNode, guardCondition)
	case *parse.RangeNode:
		return p.guardBranch(node.BranchNode, guardKnown)
	case *parse.PipeNode:
		return p.guardPipe(node, "")
	case *parse.ChainNode:
		return p.guardNode(node.Node)
	}
	return 1
}

func (p *program) guardBranch(branch parse.BranchNode, guard string) int {
	p.guardList(branch.List)
	p.guardList(branch.ElseList)
	return p.guardPipe(branch.Pipe, guard)
}

// guardPipe has the result of a pipeline pass through a guard, if one is named, and guards what its commands are given.
func (p *program) guardPipe(pipe *parse.PipeNode, guard string) int {
	if pipe == nil {
		return 1
	}
	cost := 0
	var commands []*parse.CommandNode
	for i, command := range pipe.Cmds {
		for _, argument := range command.Args {
			cost += p.guardNode(argument)
		}
		if forArguments := guardOfArguments(command); forArguments != "" {
			for at := 1; at < len(command.Args); at++ {
				command.Args[at] = pipeOf(call(forArguments, command.Args[at]))
			}
			if i > 0 {
				commands = append(commands, call(forArguments))
			}
		}
		commands = append(commands, command)
	}
	if guard != "" {
		commands = append(commands, call(guard))
	}
	pipe.Cmds = commands
	return cost
}

// guardOfArguments covers the functions that are built into text/template, and sprig's that test for emptiness.
func guardOfArguments(command *parse.CommandNode) string {
	function, isCall := command.Args[0].(*parse.IdentifierNode)
	if !isCall {
		return ""
	}
	switch function.Ident {
	case "eq", "ne":
		if slices.ContainsFunc(command.Args, isEmptyString) {
			return guardSize
		}
		return guardKnown
	case "lt", "le", "gt", "ge", "len", "index":
		return guardKnown
	case "and", "or", "not", "default", "empty", "coalesce", "all", "any", "ternary":
		return guardCondition
	}
	return ""
}

func isEmptyString(node parse.Node) bool {
	literal, isString := node.(*parse.StringNode)
	return isString && literal.Text == ""
}
