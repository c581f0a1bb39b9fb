package systemd

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

const (
	dropInDir       = unitName + ".d"
	kubeadmDropIn   = "10-kubeadm.conf"
	environmentFile = "/etc/kubeletsvc/kubelet.env"
	bootLink        = unit.AdminDir + "/multi-user.target.wants/" + unitName
)

// installer builds the service up in a rehearsal. Each step looks at what the
// unit means by then, and adds only what it lacks.
type installer struct {
	g *guest.Guest
	s spec.Spec
	loaded
	desired manager.Desired
	// configArgs point kubelet at kubelet_config's drop-in. They go only in the
	// override, which is wholly ours, so that they leave when the option does.
	configArgs []string
	// extraArgsLines carry extra_args in the override, where a line in a file would mask others' Environment=.
	extraArgsLines []string
}

func (Manager) Desire(g *guest.Guest, s spec.Spec) (manager.Desired, error) {
	// The unit is judged as it will be once kubeadm has written its file.
	rehearsal, err := g.Supposing(s.FlagsFile, flags.Format(marker))
	if err != nil {
		return manager.Desired{}, err
	}
	in := &installer{g: rehearsal, s: s}
	for _, step := range []func() error{in.clearTheWay, in.lookPastAReboot, in.addUnit, in.addKubeletConfig, in.addKubeadmDropIn, in.addExtraArgs, in.addOverride, in.setBoot} {
		if in.loaded, err = load(in.g); err != nil {
			return in.desired, err
		}
		if err := step(); err != nil {
			return in.desired, err
		}
	}
	return in.desired, nil
}

func (in *installer) own(items ...plan.Item) error {
	in.desired.Owned = append(in.desired.Owned, items...)
	return in.rehearse(items...)
}

func (in *installer) rehearse(items ...plan.Item) error {
	p := plan.New(in.g)
	err := p.Add(items...)
	in.g = p.After
	return err
}

// clearTheWay lifts a mask, and forgets an earlier override, which is worked out afresh.
func (in *installer) clearTheWay() (err error) {
	for in.Masked && err == nil {
		if !strings.HasPrefix(in.Fragment, "/etc/") && !strings.HasPrefix(in.Fragment, "/run/") {
			return nil // A package's mask is outranked by the unit that comes next.
		}
		if err = in.own(plan.File{Path: in.Fragment, Absent: true}); err == nil {
			in.loaded, err = load(in.g)
		}
	}
	for _, dropIn := range in.DropIns {
		if err == nil && isOverride(dropIn) {
			err = in.own(plan.File{Path: dropIn, Absent: true})
		}
	}
	return err
}

// lookPastAReboot forgets wiring under /run, so that the steps after it write some that lasts.
func (in *installer) lookPastAReboot() error {
	in.g, _ = in.withoutVolatileWiring(in.g, in.s)
	return nil
}

func (in *installer) addKubeletConfig() error {
	earlier, err := readClaim(in.g)
	if err != nil {
		return err
	}
	others, _ := without(flags.Texts(in.nextCommand().Args(in.environment)), earlier.Args)
	items, args, err := manager.KubeletConfig(in.g, in.s, others)
	if in.configArgs = args; err != nil {
		return err
	}
	return in.own(items...)
}

func (in *installer) unitDir() string { return cmp.Or(in.s.UnitDirectory, unit.AdminDir) }

func (in *installer) addUnit() error {
	if in.Fragment != "" && !in.Masked {
		if in.Unparsable {
			return fmt.Errorf("systemd cannot read %s (%s), and no drop-in can repair that; correct or delete the file", in.Fault.Origin, in.Fault.Text)
		}
		return nil
	}
	dependencies := strings.TrimSpace("network-online.target " + runtimeUnit(in.s))
	return in.own(textFile(path.Join(in.unitDir(), unitName),
		"[Unit]",
		"Description=kubelet: The Kubernetes Node Agent",
		"Documentation=https://kubernetes.io/docs/",
		"Wants="+dependencies,
		"After="+dependencies,
		"StartLimitIntervalSec=0",
		"",
		"[Service]",
		"ExecStart="+unit.QuoteSetting(in.s.KubeletPath),
		"Restart=always",
		"RestartSec=10",
		"",
		"[Install]",
		"WantedBy=multi-user.target",
	))
}

// addKubeadmDropIn supplies the file that other tools expect to edit, unless a
// file of that name exists or the unit does its job already.
func (in *installer) addKubeadmDropIn() error {
	if in.Fragment == "" {
		return fmt.Errorf("unit_directory: systemd does not look for units in %s; use %s", in.unitDir(), unit.AdminDir)
	}
	if in.commandIsSound() || slices.ContainsFunc(in.DropIns, func(name string) bool { return path.Base(name) == kubeadmDropIn }) {
		return nil
	}
	kubeadmArgs := in.g.KubeadmArgs()
	return in.own(textFile(path.Join(in.unitDir(), dropInDir, kubeadmDropIn),
		"[Service]",
		environmentLine("KUBELET_KUBECONFIG_ARGS", kubeadmArgs[:2]),
		environmentLine("KUBELET_CONFIG_ARGS", kubeadmArgs[2:]),
		"# kubeadm writes this file when the node joins.",
		"EnvironmentFile=-"+unit.QuotePath(in.s.FlagsFile),
		"EnvironmentFile=-"+in.conventionalExtraArgsFile(),
		"ExecStart=",
		"ExecStart="+unit.QuoteSetting(in.s.KubeletPath)+" "+strings.Join(standardWords, " "),
	))
}

var standardWords = []string{"$KUBELET_KUBECONFIG_ARGS", "$KUBELET_CONFIG_ARGS", reference, "$" + extraArgsVariable}

// environmentLine always has quotes, which is what lineinfile patterns look for.
func environmentLine(name string, args []string) string {
	word := unit.QuoteSetting(name + "=" + unit.JoinVariable(args))
	if !strings.HasPrefix(word, `"`) {
		word = `"` + word + `"`
	}
	return "Environment=" + word
}

func (in *installer) setBoot() error {
	if in.s.StartAtBoot && !in.enabled() {
		return in.own(plan.File{Path: bootLink, Link: in.Fragment})
	}
	for _, link := range in.index.Links(unitName) {
		if !in.s.StartAtBoot && strings.HasPrefix(link, "/etc/") {
			if err := in.own(plan.File{Path: link, Absent: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

func textFile(name string, lines ...string) plan.File {
	return plan.File{Path: name, Content: []byte(strings.Join(lines, "\n") + "\n"), Mode: 0o644}
}

// secretFile holds the environment. In the unit, any user could read it with systemctl show.
func secretFile(environment map[string]string) plan.File {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(environment)) {
		lines = append(lines, unit.QuotedAssignment(name, environment[name]))
	}
	file := textFile(environmentFile, lines...)
	file.Mode, file.Secret = 0o600, true
	file.Redact = func(content []byte) string {
		assignments, _ := unit.ParseEnvironmentFile(string(content), 0)
		shown := "# kubelet's environment\n"
		for _, assignment := range assignments {
			shown += assignment.Name + "=(hidden)\n"
		}
		return shown
	}
	return file
}
