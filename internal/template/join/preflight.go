package join

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadmconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// preflight has those of kubeadm's checks that files can show. They look at the machine as kubeadm finds it.
func preflight(m *machine) []finding.Finding {
	return slices.Concat(leftovers(m), etcdFolder(m), forwarding(m), requiredPrograms(m), severalRuntimes(m), cgroupV1(m))
}

// skips reports whether the template may tell kubeadm to pass over a check. Its name has hyphens for slashes.
func (m *machine) skips(check string) bool {
	ignored := m.Kubeadm.Node.Get("nodeRegistration", "ignorePreflightErrors")
	return kubeadmconfig.MayHave(ignored, strings.ReplaceAll(check, "/", "-")) || kubeadmconfig.MayHave(ignored, "all") ||
		kubeadmconfig.MayHave(m.Kubeadm.Node.Get("skipPhases"), "preflight")
}

// fails completes the finding of a check, or returns none if the check is skipped.
func (m *machine) fails(check string, found finding.Finding, fix string) []finding.Finding {
	if m.skips(check) {
		return nil
	}
	check = strings.ReplaceAll(check, "/", "-")
	return one(found.About(finding.Value(check)).Stopping().Fixf("%s, or add %s to ignorePreflightErrors.", fix, check))
}

// isWholeLinux is false for a folder that holds only some of a system's files, where absence shows nothing.
func (m *machine) isWholeLinux() bool {
	programs := []string{"/sbin/init", "/usr/lib/systemd/systemd", "/lib/systemd/systemd"}
	return m.image.OS == target.Linux && !m.image.HasExtensions && slices.ContainsFunc(programs, m.Boot.Files.Exists)
}

// leftovers finds the files that kubeadm refuses to overwrite.
func leftovers(m *machine) []finding.Finding {
	// A node has them by right, and only stands in for its image.
	if m.image.IsFinal {
		return nil
	}
	var names []string
	if m.role != kubeadm.FirstControlPlane {
		names = []string{target.Kubeconfig, target.BootstrapKubeconfig}
	}
	if m.role == kubeadm.Worker {
		names = append(names, cmp.Or(m.Kubeadm.Node.Str("caCertPath"), target.CACertificate))
	} else {
		for _, pod := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"} {
			names = append(names, "/etc/kubernetes/manifests/"+pod+".yaml")
		}
	}
	var findings []finding.Finding
	for _, name := range names {
		if !placeholder.In(name) && m.Boot.Files.Exists(name) && !m.skips("FileAvailable-"+name) {
			findings = append(findings, check.LeftoverOfJoin(m.start.Paths.Path(name)))
		}
	}
	return findings
}

func etcdFolder(m *machine) []finding.Finding {
	etcd := m.Kubeadm.Cluster.Get("etcd")
	folder := cmp.Or(etcd.Str("local", "dataDir"), "/var/lib/etcd")
	if m.role == kubeadm.Worker || m.image.IsFinal || !etcd.Get("external").Is(yamltree.Null) || placeholder.In(folder) {
		return nil
	}
	entries, _ := m.Boot.Files.ReadDir(folder) // A folder that does not exist is as good as an empty one.
	if len(entries) == 0 {
		return nil
	}
	name := m.start.Paths.Path(folder, entries[0].Name)
	at := pos.Origin{File: name}
	for _, edit := range m.Boot.Edits {
		if m.start.Paths.IsWithin(edit.Path, folder) {
			at = edit.At
		}
	}
	return m.fails("DirAvailable-"+folder,
		finding.PreflightFails.At(at, "kubeadm stops, because etcd's folder is not empty: there is %s.", name).
			About(finding.File(name)), "Empty it, make dataDir a folder below it")
}

// forwarding is checked by kubeadm only if it knows the API server by an IPv4 address.
func forwarding(m *machine) []finding.Finding {
	const setting, file = "net.ipv4.ip_forward", "/proc/sys/net/ipv4/ip_forward"
	address, isIPv4 := m.apiServerAddress()
	isLookedAt := m.image.OS == target.Linux && (address == "" || isIPv4)
	// Docker turns forwarding on when it starts. A control plane is judged once, for its first machine.
	if !isLookedAt || m.Boot.FindProgram("dockerd") != "" || m.role != m.object.Roles[0] {
		return nil
	}
	applied := m.start.SysctlsFrom
	value := check.SysctlAtBoot(applied, setting, "0")
	for _, edit := range m.Boot.Edits {
		if edit.Path == file && edit.Applied {
			value.Text, value.Origin = strings.TrimSpace(edit.After), edit.At
		}
	}
	now, _ := m.image.Kernel(file)
	isOnByAlias := check.SysctlAtBoot(applied, "net.ipv4.conf.all.forwarding", "").Text == "1"
	found := finding.PreflightFails.At(value.Origin, "%s is 0 when kubeadm starts, and kubeadm stops at that.", setting)
	switch {
	case value.Text != "0" || isOnByAlias || value.File == "" && (now == "1" || !m.isWholeLinux()):
		return nil
	case value.File == "":
		// A service may turn it on.
		found = finding.PreflightFails.At(pos.Origin{File: "/etc/sysctl.d"},
			"Nothing seems to set %s before kubeadm starts, and kubeadm stops unless it is 1.", setting).Possible()
	}
	if !isIPv4 {
		found.Message = found.Message.Then("It does not look if the control plane's endpoint is a DNS name.")
	}
	return m.fails("FileContent-"+file, found.About(finding.Setting(setting)).CertainIf(isIPv4),
		"Set it to 1 in the image, run sysctl -w in preKubeadmCommands")
}

// apiServerAddress returns the address, or the kubeconfig that has it. It returns "" if that is not known.
func (m *machine) apiServerAddress() (address string, isIPv4 bool) {
	address = cmp.Or(m.Kubeadm.Node.Str("localAPIEndpoint", "advertiseAddress"), "0.0.0.0")
	if m.Kubeadm.Joins {
		if !m.Kubeadm.Node.Get("discovery", "file").Is(yamltree.Null) {
			return m.Kubeadm.Node.Str("discovery", "file", "kubeConfigPath"), false
		}
		address, _, _ = net.SplitHostPort(cmp.Or(m.Kubeadm.Node.Str("discovery", "bootstrapToken", "apiServerEndpoint"),
			m.Kubeadm.Cluster.Str("controlPlaneEndpoint")))
	}
	if placeholder.In(address) {
		return "", false
	}
	return address, net.ParseIP(address).To4() != nil
}

// required lists the programs that kubeadm insists on, with the first and the last release that does.
var required = []struct {
	first, last int
	names       string
}{
	{1, 30, "crictl"}, {1, 31, "conntrack"}, {1, 32, "ip iptables nsenter"}, {1, 99, "mount"}, {33, 99, "cp losetup"},
}

func requiredPrograms(m *machine) []finding.Finding {
	if !m.isWholeLinux() {
		return nil
	}
	kubeadmPath, _ := check.Kubeadm(m.image)
	minor := m.Kubeadm.Minor
	var findings []finding.Finding
	for _, programs := range required {
		for name := range strings.FieldsSeq(programs.names) {
			if minor < programs.first || minor > programs.last ||
				m.Boot.FindProgram(name, m.start.Paths.Dir(kubeadmPath)) != "" {
				continue
			}
			findings = append(findings, m.fails("FileExisting-"+name, finding.PreflightFails.At(pos.Origin{File: kubeadmPath},
				"kubeadm 1.%d stops unless %s is on PATH.", minor, name).Lacking(finding.Program(name)), "Install it")...)
		}
	}
	return findings
}

// severalRuntimes cannot be skipped, because kubeadm looks for the socket while it reads its configuration.
func severalRuntimes(m *machine) []finding.Finding {
	if m.image.OS != target.Linux || m.Kubeadm.Node.Str("nodeRegistration", "criSocket") != "" {
		return nil
	}
	var names, links []string
	var services []finding.Subject
	for _, name := range []string{"containerd", "crio", "cri-docker"} {
		enabled := m.Boot.Glob("/etc/systemd/system/*.wants/"+name+".s*", "/etc/runlevels/*/"+name)
		isMasked := m.Boot.Files.Same("/etc/systemd/system/"+name+".service", "/dev/null")
		if len(enabled) > 0 && m.Boot.Files.Exists(enabled[0]) && !isMasked {
			names, links = append(names, name), append(links, enabled[0])
			services = append(services, finding.Service(name))
		}
	}
	if len(names) < 2 {
		return nil
	}
	return one(finding.PreflightFails.At(pos.Origin{File: links[0]},
		"%s start at boot, and kubeadm refuses to choose between runtimes.", strings.Join(names, " and ")).
		About(services...).About(finding.Flag("container-runtime-endpoint")).Stopping().
		Fixf("Set nodeRegistration.criSocket, or disable all but one."))
}

// cgroupV1 stops kubeadm whatever kubelet's failCgroupV1 says.
func cgroupV1(m *machine) []finding.Finding {
	const firstToRefuse = 35
	if m.image.OS != target.Linux || min(m.Kubeadm.Minor, m.start.Kubelet.Version.Minor()) < firstToRefuse {
		return nil
	}
	argument := check.CgroupV1AtBoot(m.image.Target)
	if argument.Text == "" {
		return nil
	}
	// This is never certain, because the boot loader may use another entry, or not have been updated.
	return m.fails("SystemVerification", finding.PreflightFails.At(argument.Origin,
		"The kernel argument %s selects cgroup v1, at which kubeadm 1.%d stops.", argument.Text, m.Kubeadm.Minor).Possible(),
		"Remove the argument and update the boot loader")
}
