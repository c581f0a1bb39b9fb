package powershell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// flow says how the statements that follow are skipped.
type flow int

const (
	running flow = iota
	breaking
	continuing
	returning
	exiting
	throwing
	// failing is an error that ends only its statement.
	failing
	// stopped means that we have given up.
	stopped
)

// departure is a jump that was made on only some of the ways through a script. Until the place where it lands, the
// statements on the other ways are not certain to run.
type departure struct {
	flow  flow
	state state
	at    pos.Origin
}

func (r *reader) isUnsure() bool { return r.branches > 0 || len(r.departures) > 0 }

func (r *reader) run(body []statement) {
	for _, s := range body {
		if r.spend(1); r.flow != running {
			return
		}
		r.at = s.at
		r.execute(s.node)
		if r.flow == failing {
			r.flow = running
			if r.attempts > 0 || r.preference("erroractionpreference") == "stop" {
				r.flow = throwing
			}
		}
	}
}

// leave starts a jump, unless another is under way.
func (r *reader) leave(how flow) { r.flow = cmp.Or(r.flow, how) }

// execute runs a statement or a pipeline, and adds what it gives to the output.
func (r *reader) execute(n node) {
	switch n := n.(type) {
	case assignment:
		r.evaluate(n)
	case function:
		r.define(n)
	case choice:
		condition := truth(r.evaluate(n.condition))
		r.when(condition, func() { r.run(n.then) })
		r.when(condition.Not(), func() { r.run(n.otherwise) })
	case loop:
		round := func(item value) {
			r.state[slot{r.scope, n.name}] = item
			r.until(func() { r.run(n.body) }, continuing)
		}
		r.until(func() { r.each(r.evaluate(n.items), round) }, breaking)
	case attempt:
		r.attempt(n)
	case jump:
		if n.value != nil && n.flow == returning {
			r.execute(n.value)
		} else {
			r.evaluate(n.value)
		}
		r.leave(n.flow)
	case pipeline:
		r.pipeline(n)
	case command:
		r.command(n, nil)
	default:
		if v := r.evaluate(n); v == nil {
			r.emit(nil)
		} else {
			r.emit(itemsOf(v)...)
		}
	}
}

func (r *reader) pipeline(n pipeline) {
	for _, to := range n.redirections {
		if !strings.ContainsAny(to.operator[:1], ">1*") && !r.isCore && r.preference("erroractionpreference") == "stop" {
			r.cannotEvaluate("a redirection that makes each line on a program's stderr end the script")
		}
		if file := r.evaluate(to.file); file != nil {
			r.write(r.text(file), script.Computed, strings.HasSuffix(to.operator, ">>"))
		}
	}
	items := r.capture(func() { r.execute(n.first) })
	for _, next := range n.rest {
		items = r.capture(func() { r.command(next, items) })
	}
	if !slices.ContainsFunc(n.redirections, redirection.takesOutput) {
		r.emit(items...)
	}
}

// output collects what statements give.
type output struct {
	items array
	// undecided counts the branches and departures that were open when it began.
	undecided int
}

// emit adds to the output of the innermost expression that collects any.
func (r *reader) emit(items ...value) {
	if r.spend(len(items)); r.flow != running || len(items) == 0 {
		return
	}
	if r.branches+len(r.departures) > r.output.undecided {
		items = array{anyValue}
	}
	r.output.items = append(r.output.items, items...)
}

func (r *reader) capture(run func()) array {
	defer func(outer output) { r.output = outer }(r.output)
	r.output = output{items: array{}, undecided: r.branches + len(r.departures)}
	run()
	return r.output.items
}

// when runs a branch if the condition holds. If it only may, what the branch assigns is unknown afterwards.
func (r *reader) when(condition script.Answer, branch func()) {
	switch {
	case r.flow != running || condition == script.No:
	case condition == script.Yes:
		branch()
	default:
		before := r.copyState()
		r.branches++
		branch()
		r.branches--
		r.rejoin(before)
	}
}

// rejoin brings the present way together with another, which goes on from here.
func (r *reader) rejoin(other state) {
	if r.flow == running {
		r.merge(other)
	} else if r.flow != stopped {
		r.departures = append(r.departures, departure{r.flow, r.state, r.at})
		r.flow, r.state = running, other
	}
}

// until runs a loop, a call or a try block, at whose end the given kinds of jump land.
func (r *reader) until(run func(), kinds ...flow) {
	if r.calls++; r.calls > maxCalls {
		r.giveUp("scripts or functions that call each other too deeply")
	}
	outer := len(r.departures)
	run()
	r.calls--
	if slices.Contains(kinds, r.flow) {
		r.flow = running
	}
	for i := len(r.departures) - 1; i >= outer; i-- {
		if d := r.departures[i]; slices.Contains(kinds, d.flow) {
			r.departures = slices.Delete(r.departures, i, i+1)
			r.rejoin(d.state)
		}
	}
}

// each runs a body for each item. For one that may stand for any number, it does so until we learn nothing more.
func (r *reader) each(collection value, body func(item value)) {
	for _, item := range itemsOf(collection) {
		if r.spend(1); !isShapeless(item) {
			r.when(script.Yes, func() { body(item) })
			continue
		}
		for isStable := false; !isStable && r.flow == running; r.spend(1) {
			before := r.copyState()
			r.when(script.Maybe, func() { body(item) })
			isStable = maps.EqualFunc(before, r.state, same)
		}
	}
}

func (r *reader) attempt(a attempt) {
	if a.catch == nil {
		r.run(a.body)
	} else {
		r.catch(a)
	}
	if pending := r.flow; pending != stopped {
		r.flow = running
		r.run(a.finally)
		r.leave(pending)
	}
}

// catch takes it that any try block may fail at any point, unless it is seen to fail.
func (r *reader) catch(a attempt) {
	before, fails := r.copyState(), script.Maybe
	r.attempts++
	r.until(func() {
		outer := len(r.departures)
		if r.run(a.body); r.flow == throwing && len(r.departures) == outer {
			fails = script.Yes
		}
	}, throwing)
	r.attempts--
	if fails == script.Maybe {
		r.rejoin(before)
	}
	r.when(fails, func() { r.run(a.catch) })
}
