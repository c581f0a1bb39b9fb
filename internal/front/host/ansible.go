package host

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	ansiblemodule "github.com/kubeletsvc/packer-plugin-kubelet/ansible-module"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// ServeAnsible performs one task on Ansible's controller. The action plugin writes the task, and then answers
// each question. Every message is one line of JSON:
//
//	{"find": NAME}      the full path of a file or folder on the controller
//	{"run": OPTIONS}    the result of running the agent in the guest
//	{"response": ...}   no answer, because this is the task's result
func ServeAnsible(in io.Reader, out io.Writer) error {
	plugin := actionPlugin{answers: json.NewDecoder(in), questions: json.NewEncoder(out)}
	var task ansiblemodule.Task
	if err := plugin.answers.Decode(&task); err != nil {
		return fmt.Errorf("reading the task: %w", err)
	}
	var response bytes.Buffer
	task.Run(&response, plugin.perform)
	return plugin.questions.Encode(map[string]json.RawMessage{"response": response.Bytes()})
}

type actionPlugin struct {
	answers   *json.Decoder
	questions *json.Encoder
}

func (p actionPlugin) ask(verb string, object, answer any) error {
	if err := p.questions.Encode(map[string]any{verb: object}); err != nil {
		return err
	}
	return p.answers.Decode(answer)
}

func (p actionPlugin) perform(ctx context.Context, request engine.Request) report.Result {
	// Check mode changes nothing, on the controller either.
	if request.DryRun {
		request.Spec.ProfileFile = ""
	}
	request, err := Prepare(request, p.load)
	if err != nil {
		return report.Failure(err)
	}
	result, err := RunInGuest(ctx, request, p.runAgent)
	if err != nil {
		return report.Failure(err)
	}
	return result
}

func (p actionPlugin) runAgent(_ context.Context, options map[string]any) (result report.Result, err error) {
	err = p.ask("run", options, &result)
	return result, err
}

// load looks for files where Ansible does, and names them as the task does.
func (p actionPlugin) load(entries []string, _ io.Reader) ([]manifest.Source, error) {
	found := slices.Clone(entries)
	for i, entry := range entries {
		if !spec.IsPath(entry) {
			continue
		}
		if err := p.ask("find", entry, &found[i]); err != nil {
			return nil, err
		}
	}
	sources, err := manifest.Load(found, nil)
	for i, source := range sources {
		for j, path := range found {
			below, isBelow := strings.CutPrefix(source.Name+"/", strings.TrimSuffix(path, "/")+"/")
			if isBelow {
				sources[i].Name = strings.TrimSuffix(strings.TrimSuffix(entries[j], "/")+"/"+below, "/")
			}
		}
	}
	return sources, err
}
