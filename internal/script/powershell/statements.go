package powershell

import (
	"maps"
	"slices"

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
		r.at.Line = r.lineOf(s.line)
		r.execute(s.node)
		if r.flow == failing {
			r.flow = running
			r.raiseIf(r.attempts > 0 || r.preference("erroractionpreference") == "stop")
		}
	}
}

func (r *reader) raiseIf(condition bool) {
	if condition && r.flow == running {
		r.flow = throwing
	}
}

// execute runs a statement or a pipeline, and adds what it gives to the output.
func (r *reader) execute(n node) {
	switch n := n.(type) {
	case assignment:
		r.evaluate(n)
	case function:
		r.scope.functions[n.name] = definition{n.block, r.source, r.module}
		if r.isUnsure() {
			r.cannotEvaluate("a function that is defined under a condition")
		}
	case choice:
		r.branch(r.truth(r.evaluate(n.condition)), func() { r.run(n.then) }, func() { r.run(n.otherwise) })
	case loop:
		r.loop(n)
	case forEach:
		defer r.enclose()()
		r.each(r.evaluate(n.items), func(item value) {
			r.state[slot{r.scope, n.name}] = item
			r.run(n.body)
			r.land(continuing)
		})
		r.land(breaking)
	case attempt:
		r.attempt(n)
	case jump:
		if n.value != nil && n.flow == returning {
			r.execute(n.value)
		} else if n.value != nil {
			r.evaluate(n.value)
		}
		if r.flow == running {
			r.flow = n.flow
		}
	case pipeline:
		items := r.capture(func() { r.execute(n[0]) })
		for _, next := range n[1:] {
			items = r.capture(func() { r.pipeInto(next, append(array{}, items...)) })
		}
		r.emit(items...)
	case command, redirection:
		r.pipeInto(n, nil)
	default:
		if v := r.evaluate(n); v == nil {
			r.emit(nil)
		} else {
			r.emit(itemsOf(v)...)
		}
	}
}

// emit adds to the output of the innermost expression that collects any.
func (r *reader) emit(items ...value) {
	if r.spend(len(items)); r.output == nil || r.flow != running || len(items) == 0 {
		return
	}
	if r.branches+len(r.departures) > r.output.undecided {
		items = array{r.unknown("$(...)", anything)}
	}
	r.output.items = append(r.output.items, items...)
}

// output collects what statements give.
type output struct {
	items array
	// undecided counts the branches and departures that were open when it began.
	undecided int
}

func (r *reader) capture(run func()) array {
	outer := r.output
	r.output = &output{items: array{}, undecided: r.branches + len(r.departures)}
	run()
	items := r.output.items
	r.output = outer
	return items
}

// branch runs one of two ways, or both if the condition is not known. It then keeps what is true after either.
func (r *reader) branch(condition script.Answer, then, otherwise func()) {
	switch {
	case r.flow != running:
	case condition == script.Yes:
		then()
	case condition == script.No:
		otherwise()
	default:
		r.branches++
		before := r.copyState()
		then()
		first := departure{r.flow, r.state, r.at}
		r.state = before
		if r.flow != stopped {
			r.flow = running
			otherwise()
			r.join(first)
		}
		r.branches--
	}
}

// join brings another way together with the present one.
func (r *reader) join(other departure) {
	switch {
	case r.flow == stopped:
	case r.flow == other.flow:
		r.merge(other.state)
	case other.flow == running || r.flow > other.flow:
		r.departures = append(r.departures, departure{r.flow, r.state, r.at})
		r.flow, r.state = other.flow, other.state
	default:
		r.departures = append(r.departures, other)
	}
}

// land ends the jumps of one kind, because their destination is reached.
func (r *reader) land(kind flow) {
	if r.flow == kind {
		r.flow = running
	}
	// A jump that began outside the present loop, call or try belongs to an outer one.
	outer := min(r.outerDepartures, len(r.departures))
	pending := slices.Clone(r.departures[outer:])
	r.departures = r.departures[:outer]
	for _, d := range pending {
		if d.flow == kind {
			r.join(departure{running, d.state, d.at})
		} else {
			r.departures = append(r.departures, d)
		}
	}
}

// enclose begins a loop, call or try, and returns the function that ends it.
func (r *reader) enclose() func() {
	outer := r.outerDepartures
	r.outerDepartures = len(r.departures)
	return func() { r.outerDepartures = outer }
}

// repeat runs a body any number of times, which is until one more time would teach us nothing.
func (r *reader) repeat(body func()) {
	for r.flow == running {
		before := r.copyState()
		r.branch(script.Maybe, body, func() {})
		if r.spend(1); maps.EqualFunc(before, r.state, same) {
			return
		}
	}
}

// loop counts no rounds. It only finds what the loop may do.
func (r *reader) loop(l loop) {
	defer r.enclose()()
	r.cannotEvaluate("a loop")
	r.repeat(func() {
		r.run(l.parts)
		r.land(continuing)
	})
	r.land(breaking)
}

func (r *reader) each(collection value, body func(item value)) {
	for _, item := range itemsOf(collection) {
		if r.spend(1); r.flow != running {
			return
		}
		if r.isShapeless(item) {
			r.repeat(func() { body(item) })
		} else {
			body(item)
		}
	}
}

func (r *reader) attempt(a attempt) {
	defer r.enclose()()
	before, commands := r.copyState(), r.commands
	if a.catches {
		r.attempts++
	}
	r.run(a.body)
	if a.catches {
		r.attempts--
		throws := answer(r.flow == throwing)
		if throws == script.No && (r.commands > commands || len(r.departures) > r.outerDepartures) {
			throws = script.Maybe
		}
		r.land(throwing)
		left := r.flow
		r.resume(running)
		r.branch(throws, func() {
			if throws == script.Maybe {
				r.merge(before)
			}
			r.run(a.catch)
		}, func() { r.resume(left) })
	}
	left := r.flow
	r.resume(running)
	r.run(a.finally)
	if r.flow == running {
		r.resume(left)
	}
}

func (r *reader) resume(with flow) {
	if r.flow != stopped {
		r.flow = with
	}
}
