// Package gotemplate renders the Go templates in a ClusterClass as Cluster API does, but within limits, and on values
// of which some are placeholders. A template can reach no file, no variable of the environment and no network.
package gotemplate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

var (
	// ErrUndecided means that the output depends on a placeholder, the time or chance.
	ErrUndecided = errors.New("the output cannot be known yet")
	// ErrLimit means that a template is over one of our limits.
	ErrLimit = errors.New("the limits are 100,000 steps, 256 KiB and 5 seconds for one template, " +
		"and 5,000,000 steps for all")
)

// Failure is why Cluster API cannot render a template. Its Reason quotes neither the template nor a value.
type Failure struct {
	At     pos.Origin
	Reason string
}

func (f *Failure) Error() string { return f.At.String() + ": " + f.Reason }

// Renderer renders templates one after another. The limit on steps applies to all of them together.
type Renderer struct {
	hidden placeholder.StandIns
	parsed map[*yamltree.Node]*program
	// steps counts those of the current template, and allSteps those of all.
	steps, allSteps int
	// computed counts the placeholders that NewPlaceholder has made.
	computed int
	// isStuck means that a template ran out of time. It may still be running, so the Renderer is of no further use.
	isStuck bool
}

// NewPlaceholder returns a placeholder for a value that cannot be worked out. No two are equal.
func (r *Renderer) NewPlaceholder() string {
	r.computed++
	return fmt.Sprintf("${computed%d}", r.computed)
}

// Check returns a *Failure if Cluster API cannot parse the template in a scalar.
func (r *Renderer) Check(source *yamltree.Node) error { return r.parse(source).err }

var noValue = lazy.Regexp(`<no value>`)

// Render runs the template in a scalar, and reads its output as YAML. Each node has the line of the template that
// wrote it. isPartial means that more values may be given later, so a missing one is printed as a placeholder.
// The error is a *Failure or ErrUndecided, or wraps ErrLimit.
func (r *Renderer) Render(source *yamltree.Node, data *Data, isPartial bool) (*yamltree.Node, error) {
	if r.isStuck {
		return nil, limitAt(source)
	}
	p := r.parse(source)
	if p.err != nil {
		return nil, p.err
	}
	out := &output{lineOfText: p.lineOfText}
	if err := r.execute(p, out, data.valuesFor(r, p)); err != nil {
		return nil, explain(err, source)
	}
	text := out.String()
	if isPartial {
		text = noValue().ReplaceAllStringFunc(text, func(string) string { return r.hidden.HideVariables(r.NewPlaceholder()) })
	}
	parser := yamltree.Parser{Restore: r.hidden.Restore}
	documents, err := parser.Parse(text, func(line int) pos.Origin {
		return source.LineOfText(out.sourceLine(line))
	})
	var syntax *yamltree.Error
	switch {
	case len(documents) > 0:
		return documents[0], r.charge(source, documents[0])
	case errors.As(err, &syntax):
		return nil, &Failure{syntax.At, "the output of this template is not valid YAML"}
	}
	return &yamltree.Node{Origin: source.Origin}, nil
}

// charge counts the values of an output as steps, since its aliases can make a short one huge.
func (r *Renderer) charge(source, value *yamltree.Node) error {
	if value.Holds(func(node *yamltree.Node) bool { return r.spend(1+len(node.Text)/bytesInStep) != nil }) {
		return limitAt(source)
	}
	return nil
}

// execute has a limit on time as a last resort, because a regular expression can take very long in a single step.
func (r *Renderer) execute(p *program, out *output, values map[string]any) error {
	r.steps = 0
	done := make(chan error, 1)
	go func() { done <- p.template.Execute(out, values) }()
	select {
	case err := <-done:
		return err
	case <-time.After(maxTime):
		r.isStuck = true
		return ErrLimit
	}
}

func limitAt(source *yamltree.Node) error {
	return fmt.Errorf("%s: this template does too much: %w", source.Origin, ErrLimit)
}

var (
	errorLine       = lazy.Regexp(`^template: [^:]*:(\d+):`)
	missingFunction = lazy.Regexp(`function "(\w+)" not defined$`)
	failedFunction  = lazy.Regexp(`: error calling (\w+): `)
)

// explain keeps only the line and a function's name from the library's error, which can quote a secret.
func explain(err error, source *yamltree.Node) error {
	switch {
	case errors.Is(err, ErrUndecided):
		return ErrUndecided
	case errors.Is(err, ErrLimit) || strings.Contains(err.Error(), "exceeded maximum template depth"):
		return limitAt(source)
	}
	failure := &Failure{source.Origin, "this template has a syntax error"}
	if match := errorLine().FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1])
		failure.At = source.LineOfText(line)
	}
	if match := missingFunction().FindStringSubmatch(err.Error()); match != nil {
		failure.Reason = "Cluster API's templates have no function " + match[1]
	} else if match := failedFunction().FindStringSubmatch(err.Error()); match != nil {
		failure.Reason = "the function " + match[1] + " fails in this template"
	} else if strings.Contains(err.Error(), ": executing ") {
		failure.Reason = "this template uses a value that is missing or has another type"
	}
	return failure
}

// output collects what a template writes, and the line of the template that each line comes from.
type output struct {
	strings.Builder
	lineOfText map[*byte]int
	// current is the line of the template that is being written. lines has one for each line so far, or 0 if blank.
	current int
	lines   []int
}

func (o *output) Write(piece []byte) (int, error) {
	if o.Len()+len(piece) > maxSize {
		return 0, ErrLimit
	}
	if len(piece) == 0 {
		return 0, nil
	}
	line, isText := o.lineOfText[&piece[0]]
	if isText {
		o.current = line
	}
	if o.lines == nil {
		o.lines = []int{0}
	}
	for part := range strings.Lines(string(piece)) {
		if last := len(o.lines) - 1; o.lines[last] == 0 && strings.TrimSpace(part) != "" {
			o.lines[last] = o.current
		}
		if strings.HasSuffix(part, "\n") {
			o.lines = append(o.lines, 0)
			if isText {
				o.current++
			}
		}
	}
	return o.Builder.Write(piece)
}

func (o *output) sourceLine(line int) int {
	for i := min(line, len(o.lines)) - 1; i >= 0; i-- {
		if o.lines[i] != 0 {
			return o.lines[i]
		}
	}
	return 1
}
