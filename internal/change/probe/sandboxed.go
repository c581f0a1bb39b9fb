package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/sandbox"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// alonePatience is how long a start may take before we suspect that it waits for a dependency.
const alonePatience = 8 * time.Second

// kernelTools only change the kernel, which the sandbox may not do. In it they succeed and do nothing.
var kernelTools = []string{
	"modprobe", "insmod", "rmmod", "swapoff", "swapon", "iptables", "ip6tables", "ebtables", "nft", "ipset", "setenforce",
}

// sandboxed makes each start in a new sandbox, so that each finds the machine as a node's first start would.
type sandboxed struct {
	*probe
	spec  sandbox.Spec
	order order
	// hasWorked is set by the first good start. After it, only the flags can be to blame for a failure.
	hasWorked bool
}

func (p *probe) runInSandbox(ctx context.Context, isolator manager.Isolator) (canary.Trials, error) {
	isolation, err := isolator.Isolate(ctx, p.Options.Runtime())
	if err != nil {
		return canary.Trials{}, noSandbox(ctx, err)
	}
	if isolation.Denial != "" {
		return canary.Trials{}, inconclusive(isolation.Denial)
	}
	s := &sandboxed{probe: p, spec: p.sandboxSpec(isolation), order: order{
		Manager:          p.Manager.Name(),
		FlagsPath:        p.Options.FlagsFile,
		Awaited:          p.awaitedFiles(),
		Recorders:        p.recorders,
		Version:          p.kubeletVersion(ctx),
		OutputPath:       isolation.Output,
		WithDependencies: p.dependenciesMatter(),
	}}
	return p.tryAll(func(flagsFile []byte) (canary.Start, error) { return s.try(ctx, flagsFile) })
}

func noSandbox(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return Unsafe(fmt.Sprintf("the service can only be tried in a sandbox, and that failed here (%v)", cause))
}

func (p *probe) sandboxSpec(isolation manager.Isolation) sandbox.Spec {
	spec := sandbox.Spec{Hide: isolation.Hide, Init: isolation.Init, Environment: isolation.Environment}
	for name, content := range isolation.Files {
		spec.Files = append(spec.Files, sandbox.File{Path: name, Content: []byte(content), Mode: 0o644})
	}
	for _, name := range p.recorders {
		spec.Files = append(spec.Files, sandbox.File{Path: name, IsOwnProgram: true, Mode: 0o755})
	}
	for _, tool := range kernelTools {
		for _, dir := range []string{"/usr/sbin/", "/sbin/", "/usr/bin/", "/bin/"} {
			if p.w.Files.IsExecutable(dir + tool) {
				spec.Files = append(spec.Files, sandbox.File{Path: dir + tool, Content: p.standIn(dir + tool), Mode: 0o755})
			}
		}
	}
	return spec
}

// standIn returns the script that takes a kernel tool's place. modprobe still fails for a module that does not exist.
func (p *probe) standIn(tool string) []byte {
	const doNothing = "#!/bin/sh\n"
	program, _ := p.w.Files.Resolve(tool) // The tool was seen to exist.
	if path.Base(tool) != "modprobe" || path.Base(program) != "kmod" {
		return []byte(doNothing)
	}
	// Without the running kernel's modules, as in a container, a failure says nothing about a node.
	const dryRun = doNothing + `test -d "/lib/modules/$(uname -r)" && test -x /bin/bash || exit 0
exec /bin/bash -c 'exec -a modprobe "$0" --dry-run "$@"' %s "$@"
`
	return fmt.Appendf(nil, dryRun, quote.Shell(program))
}

// dependenciesMatter reports whether a start without the service's dependencies could work where a real one does not.
func (p *probe) dependenciesMatter() bool {
	_, touchKubelet := p.Definition.Dependencies.Mention("kubelet")
	return touchKubelet || p.Definition.Reach == trace.Nothing
}

// try starts kubelet's service alone. Only if that fails does it start the dependencies too, also in a sandbox.
func (s *sandboxed) try(ctx context.Context, flagsFile []byte) (canary.Start, error) {
	s.order.Flags = flagsFile
	seen, err := s.start(ctx)
	if err == nil && !seen.Worked() && !s.hasWorked && !s.order.WithDependencies {
		s.order.WithDependencies = true
		seen, err = s.start(ctx)
	}
	switch {
	case err != nil:
		return canary.Start{}, err
	case seen.Worked():
		s.hasWorked = true
		return seen.Start, nil
	case !s.hasWorked && s.Definition.Reach != trace.Nothing:
		err = s.blameSandbox(seen)
	}
	return seen.described(), err
}

func (s *sandboxed) start(ctx context.Context) (outcome, error) {
	s.order.Patience = s.patience
	if !s.hasWorked && !s.order.WithDependencies {
		s.order.Patience = min(s.patience, alonePatience)
	}
	input, err := json.Marshal(s.order)
	if err == nil {
		err = faultinject.Point()
	}
	if err != nil {
		return outcome{}, err
	}
	s.spec.Input = input
	limited, cancel := context.WithTimeout(ctx, s.patience+2*process.CommandTimeout)
	defer cancel()
	output, err := sandbox.Run(limited, s.spec)
	if err != nil {
		return outcome{}, noSandbox(ctx, err)
	}
	var seen outcome
	return seen, json.Unmarshal(output, &seen)
}

var (
	// refusal matches how programs say that they lack a privilege.
	refusal = lazy.Regexp(`(?i)operation not permitted|read-only file system|not superuser|must be (root|superuser)`)
	// outsideWorld matches what a script may use, and a sandbox lacks: hardware, the kernel and running daemons.
	outsideWorld = lazy.Regexp(`/sys/|/dev/(disk|mapper|kvm|net|nvidia|nvme|[shv]d|xvd)|\.sock\b|` +
		`\b(sysctl|lsmod|mount|blkid|lsblk|udevadm|ethtool|dmidecode|systemd-detect-virt|journalctl|busctl|` +
		`networkctl|resolvectl|nmcli|chronyc|pgrep|pidof|docker|podman|crictl|ctr|nvidia-smi)\b`)
)

// blameSandbox returns an error if a start that failed in the sandbox may well work on a node.
func (s *sandboxed) blameSandbox(seen outcome) error {
	failure := seen.described().Failure
	switch {
	case seen.Status.Denied:
		return inconclusive("a program of the service was not allowed to run: " + failure)
	case len(seen.FailedServices) > 0 && !seen.Status.CommandFailed:
		return Unsafe(fmt.Sprintf("the service needs %s, which does not start in a sandbox", seen.FailedServices[0]))
	case seen.Status.NeedsPrivileges || refusal().MatchString(seen.Failure+seen.Output):
		return Unsafe(fmt.Sprintf("the service changes the machine in a way that a sandbox forbids (%s)", failure))
	case len(seen.FailedServices) > 0:
		return inconclusive(fmt.Sprintf("%s, but %s did not start in the probe's sandbox", failure, seen.FailedServices[0]))
	}
	d := s.Definition
	for _, script := range slices.Concat(d.Hooks, trace.ReadScripts(s.w.Target, slices.Concat(d.Inputs, d.Chain)...)) {
		if used := outsideWorld().FindString(script.Text); used != "" && failure != "" {
			return inconclusive(fmt.Sprintf("%s, but %s uses %s, which may not work in the probe's sandbox",
				failure, script.File, strings.TrimSuffix(used, "/")))
		}
	}
	return nil
}
