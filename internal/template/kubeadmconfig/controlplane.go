package kubeadmconfig

import (
	"cmp"
	_ "embed" // The table is built in.
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

//go:generate ../../../builder-tests/lab/kubelets.sh
//go:generate ../../../scripts/tables/control-planes.sh
//go:generate go run -C ../../../scripts/tables . control-plane ../../internal/template/kubeadmconfig/controlplane.txt

//go:embed controlplane.txt
var generated string

// flagsOf has the flags of each program.
var flagsOf = sync.OnceValue(func() map[string]history {
	flags := map[string]history{apiServer.name: {}, controllerManager.name: {}, scheduler.name: {}}
	_, rows, _ := strings.Cut(generated, "\n")
	for row := range strings.Lines(rows) {
		columns := strings.Fields(row)
		first, _ := strconv.Atoi(columns[2])
		last, _ := strconv.Atoi(columns[3])
		flags[columns[0]][strings.TrimPrefix(columns[1], "--")] = span{first, last}
	}
	return flags
})

// program is a part of the control plane. field is its place in the ClusterConfiguration.
type program struct{ name, field string }

var (
	apiServer         = program{"kube-apiserver", "apiServer"}
	controllerManager = program{"kube-controller-manager", "controllerManager"}
	scheduler         = program{"kube-scheduler", "scheduler"}
	programs          = []program{apiServer, controllerManager, scheduler}
)

func (c *checker) arguments(p program) {
	for _, argument := range Arguments(c.Cluster.Get(p.field, "extraArgs")) {
		written := argument.Str("name")
		// The programs read an underscore as a hyphen, and a value may have been written with the name.
		name, _, _ := strings.Cut(strings.ReplaceAll(written, "_", "-"), "=")
		lack := flagsOf()[p.name].lacks(name, c.ClusterMinor, tables.NewestReal)
		switch {
		case written == "" || placeholder.In(written):
		case lack != nil:
			found := lack.finding(finding.ControlPlaneRejects, argument.At("name"), p.name, "flag --"+name)
			c.addOfPod(p, name, found)
		case name == "feature-gates":
			c.gates(p, argument.Get("value"))
		case namesFile().MatchString(name) && name != "cloud-config":
			// cloud-config is left out because no program reads it beside an external cloud provider.
			c.mounted(p, name, argument.Get("value"))
		}
	}
}

func (c *checker) addOfPod(p program, name string, found finding.Finding) {
	if c.MayPatch(p.name, "command") {
		found = found.Possible()
	}
	c.add(name, found.About(finding.Value(name), finding.Value(p.name)))
}

func (c *checker) gates(p program, list *yamltree.Node) {
	for item := range strings.SplitSeq(list.Str(), ",") {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(item), "kube:"), "=")
		name = strings.TrimSpace(name)
		if placeholder.In(list.Str()) && !gateName().MatchString(name) {
			continue // A placeholder may have commas of its own.
		}
		if lack := kubernetesGates().lacks(name, c.ClusterMinor, tables.NewestReal); name != "" && lack != nil {
			c.addOfPod(p, name, lack.finding(finding.ControlPlaneRejects, list.At(), p.name, "feature gate "+name))
		}
	}
}

var (
	gateName  = lazy.Regexp(`^[A-Z]\w*$`)
	namesFile = lazy.Regexp(`(file|config|-certificate-authority|-client-certificate|-client-key)$`)
)

// mounted reports a file that the program's pod cannot see.
func (c *checker) mounted(p program, flag string, file *yamltree.Node) {
	volumes := c.Cluster.Get(p.field, "extraVolumes")
	if !isKnown(file) || !path.IsAbs(file.Text) || placeholder.Is(volumes) || c.MayPatch(p.name, "volumeMounts") {
		return
	}
	mounts := c.defaultMounts(p)
	for _, volume := range volumes.List() {
		mounts = append(mounts, cmp.Or(volume.Str("mountPath"), volume.Str()))
	}
	mayHold := func(mount string) bool {
		return placeholder.In(mount) || mount != "" && tree.Style{}.IsWithin(path.Clean(file.Text), path.Join("/", mount))
	}
	if !slices.ContainsFunc(mounts, mayHold) {
		c.add(file.Text, finding.ControlPlaneFile.At(file.At(),
			"--%s names %s, which is not mounted into the pod, so %s cannot read it.", flag, file.Text, p.name).
			About(finding.Value(flag), finding.Value(p.name)).
			Fixf("Add an item to %s.extraVolumes whose hostPath and mountPath are %s.", p.field, file.Text))
	}
}

// defaultMounts lists what kubeadm mounts into a program's pod by itself.
func (c *checker) defaultMounts(p program) []string {
	if p == scheduler {
		return []string{"/etc/kubernetes/scheduler.conf"}
	}
	mounts := []string{
		cmp.Or(c.Cluster.Str("certificatesDir"), "/etc/kubernetes/pki"), "/etc/ssl/certs", "/etc/ca-certificates",
		"/usr/share/ca-certificates", "/usr/local/share/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
	}
	const lastWithAllOfPKI = 30
	if c.Minor <= lastWithAllOfPKI {
		mounts = append(mounts, "/etc/pki")
	}
	if p == controllerManager {
		plugins := c.lastValue(controllerManager, "flex-volume-plugin-dir")
		return append(mounts, "/etc/kubernetes/controller-manager.conf",
			cmp.Or(plugins, "/usr/libexec/kubernetes/kubelet-plugins/volume/exec"))
	}
	for _, name := range []string{"caFile", "certFile", "keyFile"} {
		if file := c.Cluster.Get("etcd", "external", name); placeholder.Is(file) {
			mounts = append(mounts, file.Text)
		} else if isKnown(file) {
			mounts = append(mounts, path.Dir(file.Text))
		}
	}
	return mounts
}

// lastValue returns the value of a program's extra argument, or "".
func (c *checker) lastValue(p program, name string) string {
	for _, argument := range slices.Backward(Arguments(c.Cluster.Get(p.field, "extraArgs"))) {
		if argument.Str("name") == name {
			return argument.Str("value")
		}
	}
	return ""
}
