package openrc

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/shell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// dependencyCommand models need, want and the other words of a depend function.
func (r *run) dependencyCommand(kind string) shell.Command {
	return func(sh *shell.Shell, services []flags.Word) shell.Status {
		if kind == "need" && (slices.ContainsFunc(services, isComputed) || !sh.IsCertain()) {
			return sh.GiveUp("a dependency that only the booted machine knows")
		}
		r.depends[kind] = append(r.depends[kind], services...)
		return shell.Success
	}
}

// readDependencies runs the depend function, and adds the settings that extend it.
// OpenRC does this in a shell of its own, and ignores the status.
func (r *run) readDependencies() shell.Status {
	if r.sh.Defines("depend") {
		r.sh.Eval("(depend)", pos.Origin{File: scriptPath})
	}
	for _, kind := range []string{"need", "want"} {
		// The setting for this one service replaces the general one.
		r.sh.Eval(kind+" ${rc_kubelet_"+kind+":-$rc_"+kind+"}", r.setting("rc_"+kind).Origin)
	}
	return shell.Success
}

// services returns the dependencies of one kind. A name with ! in front takes that service off the list.
func (r *run) services(kind string) []flags.Word {
	removed := map[string]bool{}
	for _, service := range r.depends[kind] {
		if name, isRemoval := strings.CutPrefix(service.Text, "!"); isRemoval {
			removed[name] = true
			removed[service.Text] = true
		}
	}
	isRemoved := func(service flags.Word) bool { return removed[service.Text] }
	return slices.DeleteFunc(slices.Clone(r.depends[kind]), isRemoved)
}

func (r *run) checkDependencies(d *trace.Definition) {
	provided := sync.OnceValue(r.providedNames)
	missing := slices.DeleteFunc(r.services("need"), func(service flags.Word) bool {
		return r.hasScript(service) || provided()[service.Text]
	})
	if len(missing) > 0 && r.isRuntime(missing[0]) {
		d.Fail(missingRuntime(missing[0]))
	} else if len(missing) > 0 {
		d.Fail(finding.ServiceBroken.
			At(missing[0].Origin, "The service needs %q, which no init script provides.", missing[0].Text).
			Fixf("Install that service, or correct the name."))
	}
	// A script may want several runtimes, so that it works with whichever is installed.
	runtimes := slices.DeleteFunc(r.services("want"), func(service flags.Word) bool { return !r.isRuntime(service) })
	if len(runtimes) > 0 && !slices.ContainsFunc(runtimes, r.hasScript) {
		d.Note(missingRuntime(runtimes[0]).Possible())
	}
	for _, service := range slices.Concat(r.services("need"), r.services("want")) {
		d.Dependencies = append(d.Dependencies, scriptsOf(r.t, service.Text)...)
	}
	if at, found := d.Dependencies.Mention(path.Base(r.s.FlagsFile)); found && d.Reach == trace.Kubelet {
		d.Reach = trace.Wrapper
		d.Origin = at
		d.WhyUnknown = "an earlier command that names the flags file"
	}
}

// scriptsOf returns another service's init script, and the scripts that it names.
func scriptsOf(t *target.Target, service string) trace.Scripts {
	return trace.ReadScripts(t, path.Join("/etc/init.d", service))
}

func missingRuntime(service flags.Word) finding.Finding {
	return finding.RuntimeMissing.
		At(service.Origin, "The service depends on %s, which has no init script.", service.Text).
		Lacking(finding.Service(service.Text)).
		Fixf("Install the container runtime, or set runtime_service to its name.")
}

func (r *run) isRuntime(service flags.Word) bool {
	return slices.Contains([]string{r.s.Runtime(), "containerd", "crio", "docker"}, service.Text)
}

func (r *run) hasScript(service flags.Word) bool {
	return r.t.Files.Exists(path.Join("/etc/init.d", service.Text))
}

// provision matches "provide net", rc_provide="net" and the "Provides: net" of an LSB header.
var provision = lazy.Regexp(`(?m)^(?:[^#\n]*provide[ \t=]|# Provides:)(.*)`)

// providedNames lists the virtual services, such as net, that any script or setting may provide.
func (r *run) providedNames() map[string]bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\"';}", r) }
	provided := map[string]bool{}
	for _, name := range r.t.Glob("/etc/rc.conf", "/etc/init.d/*", "/etc/conf.d/*", "/etc/rc.conf.d/*.conf") {
		content, _ := r.t.Files.ReadFile(name)
		for _, match := range provision().FindAllSubmatch(content, -1) {
			for service := range strings.FieldsFuncSeq(string(match[1]), isSeparator) {
				provided[service] = true
			}
		}
	}
	return provided
}
