// Package install works out the files that make a kubelet unit sound, and edits no more than it must.
package install

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/setup"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

const (
	dropInDir       = unit.KubeletName + ".d"
	kubeadmDropIn   = "10-kubeadm.conf"
	bootLink        = unit.AdminDir + "/multi-user.target.wants/" + unit.KubeletName
	environmentFile = "/etc/kubeletsvc/kubelet.env"
	// noStartLimit goes under [Service]. Every release reads it there, and 219 has no StartLimitIntervalSec=.
	noStartLimit = "StartLimitInterval=0"
	// marker stands for kubeadm's flags while an install judges the unit.
	marker = "--kubeletsvc-marker=1"
)

// installer builds the service up on an in-memory overlay of the guest. Each step looks at what the unit means by
// then, and adds only what it lacks.
type installer struct {
	t *target.Target
	s spec.Spec
	unit.Kubelet
	desired manager.Desired
	// configArgs point kubelet at the drop-in of kubelet_config. They go only in the override, which is wholly ours, so
	// that they disappear when the option does.
	configArgs []string
	// extraArgsLines carry extra_args in the override, if they cannot go in an environment file.
	extraArgsLines []string
}

// Desire lists the files that make the guest's kubelet unit sound.
func Desire(t *target.Target, s spec.Spec) (manager.Desired, error) {
	// The unit is judged as it will be once kubeadm has written its file.
	overlay, err := t.Supposing(s.FlagsFile, flags.Format(marker))
	if err != nil {
		return manager.Desired{}, err
	}
	in := &installer{t: overlay, s: s}
	steps := []func() error{
		in.unmask,
		in.dropEarlierOverride,
		in.disregardVolatileWiring,
		in.addUnit,
		in.addKubeletConfig,
		in.addKubeadmDropIn,
		in.addExtraArgs,
		in.addOverride,
		in.setBoot,
	}
	for _, step := range steps {
		if err := in.reload(); err != nil {
			return in.desired, err
		}
		if err := step(); err != nil {
			return in.desired, err
		}
	}
	return in.desired, nil
}

// reload reads the unit again, with the changes so far.
func (in *installer) reload() (err error) {
	in.Kubelet, err = unit.LoadKubelet(in.t)
	return err
}

// own adds items that are wholly ours.
func (in *installer) own(items ...resource.Item) (err error) {
	in.desired.Owned = append(in.desired.Owned, items...)
	in.t, err = resource.Supposing(in.t, items...)
	return err
}

// share adds items that others edit too.
func (in *installer) share(items ...resource.Item) (err error) {
	in.desired.Shared = append(in.desired.Shared, items...)
	in.t, err = resource.Supposing(in.t, items...)
	return err
}

// remove takes away those of the files that pass a test.
func (in *installer) remove(files []string, isUnwanted func(file string) bool) error {
	var absences []resource.Item
	for _, file := range files {
		if isUnwanted(file) {
			absences = append(absences, resource.File{Path: file, Absent: true})
		}
	}
	return in.own(absences...)
}

// unmask removes masks under /etc and /run. A package's mask can stay, because the unit that addUnit writes has a
// higher priority.
func (in *installer) unmask() error {
	for in.Masked && (strings.HasPrefix(in.Fragment, "/etc/") || strings.HasPrefix(in.Fragment, "/run/")) {
		if err := in.own(resource.File{Path: in.Fragment, Absent: true}); err != nil {
			return err
		}
		if err := in.reload(); err != nil {
			return err
		}
	}
	return nil
}

// dropEarlierOverride removes the override of an earlier install, because addOverride works it out afresh.
func (in *installer) dropEarlierOverride() error { return in.remove(in.DropIns, unit.IsOverride) }

// disregardVolatileWiring hides wiring under /run from the later steps, so that they write wiring that lasts.
func (in *installer) disregardVolatileWiring() error {
	in.t, _ = in.WithoutVolatileWiring(in.t, in.s.FlagsFile)
	return nil
}

func (in *installer) unitDir() string { return cmp.Or(in.s.UnitDirectory, unit.AdminDir) }

// addUnit writes kubelet.service, if there is none.
func (in *installer) addUnit() error {
	if in.Unparsable {
		return fmt.Errorf("systemd cannot read %s (%s), and no drop-in can repair that; correct or delete the file",
			in.Fault.Origin, in.Fault.Text)
	}
	if in.Fragment != "" && !in.Masked {
		return nil
	}
	dependencies := strings.TrimSpace("network-online.target " + unit.RuntimeName(in.s.Runtime()))
	return in.own(textFile(path.Join(in.unitDir(), unit.KubeletName),
		"[Unit]",
		"Description=kubelet: The Kubernetes Node Agent",
		"Documentation=https://kubernetes.io/docs/",
		"Wants="+dependencies,
		"After="+dependencies,
		"",
		"[Service]",
		"ExecStart="+unit.QuoteSetting(in.s.KubeletPath),
		"Restart=always",
		"RestartSec=10",
		noStartLimit,
		"",
		"[Install]",
		"WantedBy=multi-user.target",
	))
}

// addKubeletConfig writes the drop-in of kubelet_config, in the --config-dir that others have set if there is one.
func (in *installer) addKubeletConfig() error {
	earlier, err := readClaim(in.t)
	if err != nil {
		return err
	}
	others, _ := without(flags.Texts(in.nextCommand().Args(in.Variables)), earlier.Args)
	items, args, err := setup.KubeletConfig(in.t, in.s, others)
	if err != nil {
		return err
	}
	in.configArgs = args
	return in.own(items...)
}

// standardWords are the arguments of the command in kubeadm's own drop-in.
var standardWords = []string{
	"$KUBELET_KUBECONFIG_ARGS", "$KUBELET_CONFIG_ARGS", unit.FlagsReference, "$" + unit.ExtraArgsVariable,
}

// addKubeadmDropIn supplies the file that other tools expect to edit, unless a file of that name exists or the unit
// does its job already.
func (in *installer) addKubeadmDropIn() error {
	if in.Fragment == "" {
		return fmt.Errorf("unit_directory: systemd does not look for units in %s; use %s", in.unitDir(), unit.AdminDir)
	}
	exists := slices.ContainsFunc(in.DropIns, func(name string) bool { return path.Base(name) == kubeadmDropIn })
	if exists || in.commandIsSound() {
		return nil
	}
	kubeadmArgs := in.t.KubeadmArgs()
	lines := []string{
		"[Service]",
		environmentLine("KUBELET_KUBECONFIG_ARGS", kubeadmArgs[:2]),
		environmentLine("KUBELET_CONFIG_ARGS", kubeadmArgs[2:]),
		"# kubeadm writes this file when the node joins.",
		"EnvironmentFile=-" + unit.QuotePath(in.s.FlagsFile),
	}
	// Reading a FIFO or a device could hang the start.
	if file := in.conventionalExtraArgsFile(); !isSpecialFile(in.t, file) {
		lines = append(lines, "EnvironmentFile=-"+file)
	}
	lines = append(lines,
		"ExecStart=",
		"ExecStart="+unit.QuoteSetting(in.s.KubeletPath)+" "+strings.Join(standardWords, " "),
	)
	return in.own(textFile(path.Join(in.unitDir(), dropInDir, kubeadmDropIn), lines...))
}

// environmentLine always puts quotes around the assignment, because other tools' search patterns expect them.
func environmentLine(name string, args []string) string {
	word := unit.QuoteSetting(name + "=" + unit.JoinVariable(args))
	if !strings.HasPrefix(word, `"`) {
		word = `"` + word + `"`
	}
	return "Environment=" + word
}

// setBoot enables or disables the unit, as start_at_boot asks.
func (in *installer) setBoot() error {
	if !in.s.StartAtBoot {
		return in.remove(in.Index.Links(unit.KubeletName), func(link string) bool { return strings.HasPrefix(link, "/etc/") })
	}
	if in.Index.StartsAtBoot(unit.KubeletName) {
		return nil
	}
	return in.own(resource.File{Path: bootLink, Link: in.Fragment})
}

func textFile(name string, lines ...string) resource.File {
	return resource.File{Path: name, Content: []byte(strings.Join(lines, "\n") + "\n"), Mode: 0o644}
}
