// Package sound makes the image that lint supposes: one with no fault of its own, laid out as kubeadm's packages
// and our install would leave it. It exists only in memory, and its programs show no version.
package sound

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Image returns a sound image of an operating system. One of Linux also has the given programs.
func Image(ctx context.Context, system target.OS, programs []string) (*target.Target, error) {
	w := target.Image(system, nothing{}, "")
	if system == target.Linux {
		image := w.Overlay()
		const wanted, units = "/etc/systemd/system/multi-user.target.wants/", "/usr/lib/systemd/system/"
		err := errors.Join(
			write(image, linuxFiles, linuxPrograms, linuxProgram),
			image.Write.MkdirAll(wanted),
			// Many images have this folder, so a command may write a drop-in there without making it.
			image.Write.MkdirAll("/etc/systemd/system/kubelet.service.d"),
			image.Write.Symlink(units+"kubelet.service", wanted+"kubelet.service"),
			image.Write.Symlink(units+"containerd.service", wanted+"containerd.service"),
			image.Write.Symlink("usr/bin", "/bin"),
			image.Write.Symlink("usr/sbin", "/sbin"),
		)
		for _, name := range programs {
			if resolved, _ := image.Files.Resolve(name); !image.Files.Exists(name) {
				_ = write(image, nil, []string{resolved}, linuxProgram) // A path that cannot exist stays missing.
			}
		}
		return image.Target, err
	}
	w.Windows = winsys.NewMemory(nil)
	image := w.Overlay()
	image.SearchPath = strings.Split(windowsPath, ";")
	restart := winsys.Recovery{Actions: []winsys.Action{{Type: winsys.Restart, Delay: 10 * time.Second}}}
	return image.Target, errors.Join(
		write(image, windowsFiles, windowsPrograms, windowsProgram),
		image.Configure.SetService(ctx, "containerd", &winsys.Service{
			BinPath: `"C:\Program Files\containerd\containerd.exe" --run-service`, Start: winsys.Automatic,
		}),
		image.Configure.SetService(ctx, target.Service, &winsys.Service{
			BinPath: `C:\k\kubeletsvc.exe launch C:\k\kubeletsvc.json`, Start: winsys.Automatic,
			Dependencies: []string{"containerd"},
		}),
		image.Configure.SetRecovery(target.Service, restart),
		image.Configure.SetValues(target.EnvironmentKey, winsys.Values{"Path": {Type: winsys.String, Text: windowsPath}}),
	)
}

func write(image *target.Writable, files map[string]string, programs []string, program string) error {
	var problems []error
	put := func(name, content string, mode fs.FileMode) {
		name = image.Files.Path(name)
		problems = append(problems,
			image.Write.MkdirAll(image.Files.Dir(name)), image.Write.WriteFile(name, []byte(content), mode))
	}
	for name, content := range files {
		put(name, content, 0o644)
	}
	for _, name := range programs {
		put(name, program, 0o755)
	}
	return errors.Join(problems...)
}

// nothing is a tree.Source that has only its root.
type nothing struct{}

func (nothing) Lstat(resolved string) (tree.Info, error) {
	if resolved == "/" || resolved == `C:\` {
		return tree.Info{Mode: fs.ModeDir | 0o755}, nil
	}
	return tree.Info{}, fs.ErrNotExist
}

func (nothing) Open(string) (tree.File, error)       { return nil, fs.ErrNotExist }
func (nothing) ReadDir(string) ([]tree.Entry, error) { return nil, nil }

const linuxProgram = "\x7fELF\x00"

var linuxPrograms = []string{
	"/usr/bin/kubelet", "/usr/bin/kubeadm", "/usr/bin/containerd", "/usr/bin/runc", "/usr/bin/cloud-init",
	"/usr/bin/sh", "/usr/bin/bash", "/usr/bin/env", "/usr/bin/systemctl", "/usr/bin/cp", "/usr/bin/mount",
	"/usr/sbin/losetup",
}

var linuxFiles = map[string]string{
	"/usr/lib/systemd/system/kubelet.service": `[Service]
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
`,
	"/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": `[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=` + target.BootstrapKubeconfig +
		` --kubeconfig=` + target.Kubeconfig + `"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
`,
	"/usr/lib/systemd/system/containerd.service": "[Service]\nExecStart=/usr/bin/containerd\n",
	"/etc/containerd/config.toml": `version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options.SystemdCgroup = true
`,
	"/etc/sysctl.d/kubernetes.conf": `net.ipv4.ip_forward = 1
net.ipv6.conf.default.forwarding = 1
net.ipv6.conf.all.forwarding = 1
vm.overcommit_memory = 1
kernel.panic = 10
kernel.panic_on_oops = 1
`,
	"/etc/default/kubelet": "KUBELET_EXTRA_ARGS=\n",
	"/etc/resolv.conf":     "nameserver 192.0.2.1\n",
	"/etc/passwd":          "root:x:0:0::/root:/bin/sh\n",
	"/etc/group":           "root:x:0:\n",
}

const windowsPath = `C:\Windows\System32;C:\Windows\System32\WindowsPowerShell\v1.0;C:\k`

// windowsProgram is the header of a program for amd64, and the text by which our launcher is known.
var windowsProgram = "MZ" + strings.Repeat("\x00", 58) + "\x40\x00\x00\x00PE\x00\x00\x64\x86" +
	strings.Repeat("\x00", 16) + "\x22\x00" + version.Signature

var windowsPrograms = []string{
	"/k/kubeletsvc.exe", "/k/kubelet.exe", "/k/kubeadm.exe", "/k/nssm.exe",
	"/Program Files/containerd/containerd.exe", "/Windows/System32/WindowsPowerShell/v1.0/powershell.exe",
	"/Program Files/Cloudbase Solutions/Cloudbase-Init/Python/Scripts/cloudbase-init.exe",
}

var windowsFiles = map[string]string{
	"/k/kubeletsvc.json": `{
  "version": 1,
  "kubelet": "C:/k/kubelet.exe",
  "default_args": [
    "--windows-service",
    "--bootstrap-kubeconfig=C:/etc/kubernetes/bootstrap-kubelet.conf",
    "--kubeconfig=C:/etc/kubernetes/kubelet.conf",
    "--config=C:/var/lib/kubelet/config.yaml",
    "--cgroups-per-qos=false",
    "--enforce-node-allocatable=",
    "--resolv-conf="
  ],
  "flags_file": "C:/var/lib/kubelet/kubeadm-flags.env",
  "log": {"path": "C:/var/log/kubelet/kubelet.err.log", "max_bytes": 52428800, "max_files": 5}
}
`,
	"/var/log/kubelet/kubelet.err.log": "",
}
