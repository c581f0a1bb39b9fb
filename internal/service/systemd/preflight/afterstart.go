package preflight

import (
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// This file looks for what makes systemd fail the start, and kill kubelet, after kubelet has begun to run.

// checkLaterHooks judges each required ExecStartPost=.
func (c *startCheck) checkLaterHooks() {
	for _, hook := range c.LaterCommands {
		if hook.Key != "ExecStartPost" || hook.MayFail() {
			continue
		}
		obstacle, unknown := c.whyItCannotRun(hook)
		switch {
		case c.usesOwnSearchPath(hook):
		case obstacle != "":
			const message = "systemd kills kubelet as soon as it has started, because %s must run next and %s."
			c.d.Kill(finding.ServiceBroken.At(hook.Origin, message, hook.Program, obstacle).Fixf("%s", correctTheHook))
		case unknown != "":
			c.d.MayKill(hook.Origin, unknown, correctTheHook)
		case slices.Contains(testPrograms, path.Base(hook.Program)) || c.isCertainToFail(hook):
			c.d.MayKill(hook.Origin, "a later command that may fail with the image as it is", correctTheHook)
		}
	}
}

// timeLimit matches a time span that is neither zero nor infinity, both of which turn a timeout off.
var timeLimit = lazy.Regexp(`^[0.]*[1-9]`)

// checkType looks for a Type= under which systemd waits for something that never comes.
// kubelet stays in the foreground and takes no bus name, but it does tell systemd when it is ready.
func (c *startCheck) checkType(reachesKubelet bool) {
	const fix = "Set Type=simple, or %s."
	kind := c.ServiceType()
	timeout := c.Settings["TimeoutStartSec"].Text
	// Only a oneshot service has no timeout by default.
	timesOut := timeLimit().MatchString(timeout) || timeout == "" && kind.Text != "oneshot"
	switch kind.Text {
	case "notify", "notify-reload":
		if c.d.IsChild && c.Settings["NotifyAccess"].Text != "all" {
			c.d.MayKill(kind.Origin, "whether it hears that kubelet is ready, when kubelet is not the main process",
				"Start kubelet with exec, or set NotifyAccess=all.")
		}
	case "forking", "oneshot", "dbus":
		// A wrapper that we cannot follow may well put kubelet in the background.
		if !reachesKubelet && kind.Text != "dbus" {
			return
		}
		if timesOut {
			const message = "Under Type=%s systemd never counts kubelet as started, and kills it at the start timeout."
			c.d.Kill(finding.ServiceBroken.At(kind.Origin, message, kind.Text).Fixf(fix, trace.Reinstall))
		} else {
			const message = "Under Type=%s systemd never counts kubelet as started, so systemctl restart does not return."
			c.d.Note(finding.StartHangs.At(kind.Origin, message, kind.Text).Fixf(fix, trace.Reinstall))
		}
	}
}
