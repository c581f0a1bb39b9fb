package openrc

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// hooksIn returns the text of the functions that run around a start and a stop,
// of the functions that they name, and of the scripts that any of them names.
func hooksIn(t *target.Target, scripts trace.Scripts) trace.Scripts {
	var hooks trace.Scripts
	functions := map[string]trace.Scripts{}
	for _, file := range scripts {
		bodies, parsed := shell.Functions(file.Text)
		if !parsed {
			// Any part of it may be a hook.
			hooks = append(hooks, file)
		}
		for name, body := range bodies {
			functions[name] = append(functions[name], trace.Script{Origin: file.Origin, Text: body})
		}
	}
	for _, name := range []string{"start_pre", "start_post", "stop_pre", "stop_post"} {
		hooks = append(hooks, functions[name]...)
		delete(functions, name)
	}
	var texts []string
	for i := 0; i < len(hooks); i++ {
		texts = append(texts, hooks[i].Text)
		for _, name := range slices.Sorted(maps.Keys(functions)) {
			if strings.Contains(hooks[i].Text, name) {
				hooks = append(hooks, functions[name]...)
				delete(functions, name)
			}
		}
	}
	return append(hooks, trace.ReadScripts(t, texts...)...)
}

// effectsOf says what start_pre may change.
func effectsOf(t *target.Target, hooks, scripts trace.Scripts) []trace.Effect {
	if len(hooks) == 0 {
		return nil
	}
	var lines []script.Command
	for _, file := range scripts {
		lines = append(lines, script.Command{At: file.Origin, Text: file.Text})
	}
	// The first definition serves a script that has none.
	lines = slices.Insert(lines, 0, script.Command{Text: "start_pre() { :; }"})
	lines = append(lines, script.Command{At: pos.Origin{File: scriptPath}, Text: "start_pre"})
	return []trace.Effect{trace.EffectOfScript(t, lines...)}
}
