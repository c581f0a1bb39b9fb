package openrc

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// hooksIn returns the text of the functions that run around a start and a stop,
// of the functions that they name, and of the scripts that any of them names.
func hooksIn(t *target.Target, scripts trace.Scripts) trace.Scripts {
	var hooks trace.Scripts
	functions := map[string]trace.Scripts{}
	for _, script := range scripts {
		bodies, parsed := shell.Functions(script.Text)
		if !parsed {
			// Any part of it may be a hook.
			hooks = append(hooks, script)
		}
		for name, body := range bodies {
			functions[name] = append(functions[name], trace.Script{Origin: script.Origin, Text: body})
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
