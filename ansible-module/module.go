// Package ansiblemodule speaks Ansible's protocol for binary modules: the
// arguments come in a JSON file, and one JSON object goes to standard output.
package ansiblemodule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// The action plugin names the module under this key, since one binary serves both.
const (
	moduleKey    = "_kubeletsvc_module"
	verifyModule = "kubelet_verify"
)

// Task is one call by Ansible.
type Task map[string]any

// ReadTask reports whether the command line is Ansible's, and returns its task.
func ReadTask(args []string) (Task, bool) {
	if len(args) != 1 || !strings.ContainsAny(args[0], `/\.`) {
		return nil, false
	}
	source, err := spec.ReadText(args[0])
	if err != nil {
		return nil, false
	}
	var task Task
	err = json.Unmarshal([]byte(source), &task)
	return task, err == nil && task != nil
}

// A response is the result, with the fields that Ansible itself reads.
type response struct {
	report.Result
	Failed bool   `json:"failed"`
	Msg    string `json:"msg"`
	// Lines is for people. With Status, it lets a role fail without printing the whole result.
	Lines    []string `json:"summary"`
	Status   int      `json:"exit_status"`
	Warnings []string `json:"warnings,omitempty"`
	Diff     []diff   `json:"diff,omitempty"`
}

type diff struct {
	Before       string `json:"before"`
	After        string `json:"after"`
	BeforeHeader string `json:"before_header"`
	AfterHeader  string `json:"after_header"`
}

// Run performs the task, prints its response, and returns the exit status.
func (t Task) Run(stdout io.Writer, run engine.Runner) int {
	result := t.perform(run)
	_, _ = stdout.Write(report.ASCIIJSON(t.respond(result)))
	return result.ExitStatus()
}

func (t Task) perform(run engine.Runner) report.Result {
	request, invalid := t.request()
	// The guest may never answer, and an earlier run's pass must not stay in the file then.
	unfinished := report.Failure(cmp.Or(invalid, errors.New("the task ended without a result")))
	if err := errors.Join(invalid, unfinished.Save(request.Spec.ReportFiles)); err != nil {
		return report.Failure(err)
	}
	ctx, stop := process.UntilInterrupted()
	defer stop()
	result := run(ctx, request)
	return result.WithError(result.Save(request.Spec.ReportFiles))
}

// isOn reports whether one of Ansible's own settings, such as check_mode, is on for this task.
func (t Task) isOn(setting string) bool {
	on, _ := text.Bool(fmt.Sprint(t["_ansible_"+setting]))
	return on
}

// options returns what the user wrote in the task, without what Ansible and the action plugin added.
func (t Task) options() map[string]any {
	options := maps.Clone(t)
	maps.DeleteFunc(options, func(name string, _ any) bool {
		return name == moduleKey || strings.HasPrefix(name, "_ansible_")
	})
	return options
}

func (t Task) request() (request engine.Request, err error) {
	state := "present"
	if t[moduleKey] == verifyModule || strings.HasSuffix(fmt.Sprint(t["_ansible_module_name"]), verifyModule) {
		request, err = engine.NewRequest(spec.Verify, t.options())
	} else {
		stateOption := spec.Option{Name: "state", Value: spec.Choice(&state, "present", "absent")}
		request, err = engine.NewRequest(spec.Install, t.options(), stateOption)
	}
	if state == "absent" {
		request.Operation = spec.Remove
	}
	request.DryRun = t.isOn("check_mode")
	return request, err
}

func (t Task) respond(result report.Result) response {
	result = result.WithoutSecrets()
	out := response{
		Result: result.WithEmptyLists(),
		Failed: result.ExitStatus() != report.ExitOK,
		Msg:    result.Summary(),
		Lines:  result.Brief(),
		Status: result.ExitStatus(),
	}
	// Ansible prints warnings and diffs even for a no_log task.
	// A result that is handed over is not the last word.
	if t.isOn("no_log") || result.Handover != nil {
		return out
	}
	for _, warning := range result.With(finding.Warning) {
		out.Warnings = append(out.Warnings, warning.String())
	}
	if t.isOn("diff") {
		for _, change := range result.Changes {
			header := change.Kind + " " + change.Name
			out.Diff = append(out.Diff, diff{change.Before, change.After, header, header})
		}
	}
	return out
}
