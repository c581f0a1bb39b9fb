package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// losses is what the service that we took over had, and ours does not.
type losses struct {
	flags     []flags.Word
	variables []string
}

// needless lists flags that come to the same when they are left out: kubelet takes
// the host's name by itself, and kubeadm names the runtime's endpoint.
var needless = []string{
	"--hostname-override=$(hostname)",
	"--hostname-override=$(hostname.exe)",
	"--hostname-override=$env:computername",
	"--hostname-override=$($env:computername)",
	"--hostname-override=%computername%",
	"--container-runtime-endpoint=npipe:////./pipe/containerd-containerd",
}

func (r *run) findLosses(pristine, planned *plan.Plan) (losses, error) {
	if err := withdraw(r.manager, pristine); err != nil {
		return losses{}, err
	}
	before, errBefore := r.manager.Resolve(pristine.After, r.Spec)
	after, errAfter := r.manager.Resolve(planned.After, r.Spec)
	isKept := func(variable string) bool { return r.Spec.Environment[variable] != "" }
	lost := losses{flags: r.droppedFlags(before, after), variables: slices.DeleteFunc(before.Variables, isKept)}
	return lost, errors.Join(errBefore, errAfter, r.protectNode(lost, after))
}

// identityFlags make a node the node that it is. Without one, kubelet's next start registers anew, or loses its state.
var identityFlags = []string{
	"hostname-override", "node-ip", "provider-id", "cloud-provider", "config", "config-dir", "kubeconfig", "root-dir",
	"cert-dir", "container-runtime-endpoint",
}

// protectNode refuses an install that would take such a flag from a node that has joined.
func (r *run) protectNode(lost losses, after trace.Definition) error {
	if !r.w.Joined() || len(lost.flags) == 0 {
		return nil
	}
	// A flag that an earlier install dropped is not one that this node runs with.
	today, err := r.manager.Resolve(r.w.Target, r.Spec)
	inUse := flags.Texts(r.droppedFlags(today, after))
	var names []string
	for _, word := range lost.flags {
		name, _, _ := strings.Cut(word.Text, "=")
		if slices.Contains(inUse, word.Text) && slices.Contains(identityFlags, strings.TrimLeft(name, "-")) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return err
	}
	return fmt.Errorf("this node has joined a cluster, and the new service would lose the %s that %s gives kubelet; "+
		"pass the same values in extra_args, or remove them from the old service first",
		strings.Join(names, ", "), today.Origin.File)
}

func (l losses) findings() []finding.Finding {
	var findings []finding.Finding
	if len(l.flags) > 0 {
		fix := "Put those that are still needed in extra_args."
		if slices.ContainsFunc(l.flags, differsByNode) {
			fix = "Put those that are the same on every node in extra_args, which is fixed text. " +
				"Pass a node's own values through kubeadm's kubeletExtraArgs."
		}
		findings = append(findings, finding.FlagsDropped.
			At(l.flags[0].Origin, "The old service passed %s, and the new one does not.",
				text.Show(flags.Texts(l.flags)...)).
			Fixf("%s", fix))
	}
	if len(l.variables) > 0 {
		findings = append(findings, finding.EnvironmentDropped.
			At(pos.Origin{}, "The old service set %s, and the new one does not.", text.Show(l.variables...)).
			Fixf("Put those that are still needed in environment."))
	}
	return findings
}

// differsByNode reports whether a flag would be wrong if it were baked into an image.
func differsByNode(word flags.Word) bool {
	return word.Computed || strings.HasPrefix(word.Text, "--hostname-override")
}

func (r *run) droppedFlags(before, after trace.Definition) []flags.Word {
	kept := flags.Meaning(flags.Texts(after.Args))
	var dropped []flags.Word
	words := slices.Concat(before.Args, before.Mentioned)
	for _, flag := range flags.Parse(flags.Texts(words)) {
		word := words[flag.Index]
		word.Text = strings.Join(flag.Args, "=")
		if r.isLost(flag, word, kept) && !slices.Contains(flags.Texts(dropped), word.Text) {
			dropped = append(dropped, word)
		}
	}
	return dropped
}

// isLost reports whether the user may miss a flag of the old service, given the flags that the new one keeps.
func (r *run) isLost(flag flags.Flag, word flags.Word, kept flags.Settings) bool {
	switch {
	case flag.Name == "" || word.File == r.Spec.FlagsFile || kept.Includes(flag):
		return false
	case flag.Name == "windows-service":
		// Each manager decides for itself whether kubelet answers the service control manager.
		return false
	case slices.Contains(needless, strings.ToLower(word.Text)):
		return false
	}
	// A script's variable, or another spelling of a path, is taken to mean what we pass.
	samePath := r.w.Files.IsAbs(flag.Value) && r.w.Files.Equal(flag.Value, kept.Value(flag.Name))
	isReplaced := kept.Has(flag.Name) && (word.Computed || samePath)
	return !isReplaced
}
