package openrc

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

var hookFunction = lazy.Regexp(`\b(start|stop)_(pre|post) *\(`)

// noteHooks records the text that may run around a start and a stop, and what start_pre may change.
func noteHooks(t *target.Target, d *trace.Definition, scripts trace.Scripts) {
	if !slices.ContainsFunc(scripts, func(file trace.Script) bool { return hookFunction().MatchString(file.Text) }) {
		return
	}
	// The first definition serves a script that has only other hooks.
	lines := []script.Command{{Text: "start_pre() { :; }"}}
	for _, file := range scripts {
		d.Hooks = slices.Concat(d.Hooks, trace.Scripts{file}, trace.ReadScripts(t, file.Text))
		lines = append(lines, script.Command{At: file.Origin, Text: file.Text})
	}
	lines = append(lines, script.Command{At: pos.Origin{File: scriptPath}, Text: "start_pre"})
	d.Effects = []trace.Effect{trace.EffectOfScript(t, lines...)}
}
