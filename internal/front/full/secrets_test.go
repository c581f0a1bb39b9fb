package full

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const (
	unit        = "/image/etc/systemd/system/kubelet.service"
	dropIn      = unit + ".d/20-own.conf"
	extraFile   = "/image/etc/default/kubelet"
	flagsFile   = "/image/var/lib/kubelet/kubeadm-flags.env"
	configFile  = "/image/var/lib/kubelet/config.yaml"
	kubeconfig  = "/image/etc/kubernetes/kubelet.conf"
	initScript  = "/image/etc/init.d/kubelet"
	configStart = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	poolStart   = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nmetadata: {name: a}\nspec:\n"

	// secretFlags are the flags of kubelet's that carry credentials.
	secretFlags = "--manifest-url=https://u:hunter2@h/p?t=hunter2 --manifest-url-header=Authorization:hunter2"
)

var soundImage = testkit.Tree{
	"/image/usr/bin/kubelet":    testkit.Kubelet("v1.34.3"),
	"/image/usr/bin/kubeadm":    testkit.Kubelet("v1.34.3"),
	"/image/usr/bin/containerd": testkit.Program,
	"/image/usr/bin/systemctl":  testkit.Program,
	"/image/bin/sh":             testkit.Program,
	"/image/etc/resolv.conf":    "",
	unit: "[Service]\nEnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env\nEnvironmentFile=-/etc/default/kubelet\n" +
		"ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf " +
		"$KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS\n",
	"/image/etc/systemd/system/containerd.service": "[Service]\nExecStart=/usr/bin/containerd\n",
}

// A planting puts the secret hunter2 in one place, most often on or beside a line that a finding blames.
type planting struct {
	files testkit.Tree
	// private is a file that only its owner may read.
	private string
	options []string
	// shows is in some output, which proves that the place was read.
	shows string
}

func service(lines string) testkit.Tree { return testkit.Tree{dropIn: "[Service]\n" + lines + "\n"} }

func node(config string) testkit.Tree {
	return testkit.Tree{
		flagsFile: `KUBELET_KUBEADM_ARGS="--v=2"`, kubeconfig: "kind: Config\n", configFile: configStart + config,
	}
}

func with(files testkit.Tree, name, content string) testkit.Tree {
	files[name] = content
	return files
}

func pool(spec string) testkit.Tree { return testkit.Tree{"/pool.yaml": poolStart + spec} }

var plantings = map[string]planting{
	"extra arguments": {files: testkit.Tree{extraFile: "A=hunter2\nKUBELET_EXTRA_ARGS=" + secretFlags}, shows: "(hidden)"},
	"a header with spaces": {
		files: testkit.Tree{extraFile: "KUBELET_EXTRA_ARGS=--manifest-url-header=A: Bearer hunter2 --v=2"},
		shows: "stray-word",
	},
	"a misspelt flag": {
		files: testkit.Tree{extraFile: "KUBELET_EXTRA_ARGS=--manifest-url-headers=A:hunter2"}, shows: "flag-rejected",
	},
	"a file that is not read": {
		files: testkit.Tree{"/image/etc/sysconfig/kubelet": "KUBELET_EXTRA_ARGS=" + secretFlags},
		shows: "extra-args-unread",
	},
	"an old command": {files: service("ExecStart=\nExecStart=/usr/bin/kubelet " + secretFlags), shows: "flags-dropped"},
	"a variable beside a fault": {
		files: service(`Environment="KUBELET_EXTRA_ARGS=--nonsense" "A=hunter2" B=p@hunter2!`), shows: "flag-rejected",
	},
	"an unused variable": {files: service(`Environment="OWN=--v=2 ` + secretFlags + `"`), shows: "variable-unused"},
	"a bad line": {
		files: service("Environments=A=hunter2\nEnvironment=A=b hunter2\nhunter2"), shows: "line-ignored",
	},
	"a hook": {files: service("ExecStartPre=/absent/login -p hunter2"), shows: "service-broken"},
	"a wrapper": {
		files: with(service("ExecStart=\nExecStart=/start"), "/image/start",
			"#!/bin/sh\nA=hunter2 exec /usr/bin/kubelet $(login -p hunter2) $KUBELET_KUBEADM_ARGS\n"),
		shows: "/start",
	},
	"the flags file": {files: with(node(""), flagsFile, `KUBELET_KUBEADM_ARGS="`+secretFlags), shows: "flags-file-"},
	"the configuration": {
		files:   node("staticPodURL: https://u:hunter2@h\nstaticPodURLHeader:\n  A: [hunter2]\n"),
		options: []string{"--expected-config={staticPodURL: 'https://v:hunter2@h', staticPodURLHeader: {A: [xhunter2]}}"},
		shows:   "config-drift",
	},
	"a header of the wrong type": {files: node("staticPodURLHeader:\n  A: hunter2\n"), shows: "staticPodURLHeader"},
	"a configuration that does not parse": {
		files: node("staticPodURLHeader: {A: [hunter2\n"), shows: "config-unreadable",
	},
	"a kubeconfig": {
		files: with(node(""), kubeconfig, "users: [{user: {token: hunter2\n"), shows: "kubeconfig-invalid",
	},
	"a credential provider": {
		files: testkit.Tree{
			extraFile: "KUBELET_EXTRA_ARGS=--image-credential-provider-config=/p.yaml " +
				"--image-credential-provider-bin-dir=/usr/bin",
			"/image/p.yaml": "apiVersion: kubelet.config.k8s.io/v1\nkind: CredentialProviderConfig\n" +
				"providers: [{name: a, args: [hunter2], env: [{name: A, value: hunter2}]}]\n",
		},
		shows: "credential-provider-",
	},
	"containerd's configuration": {
		files: testkit.Tree{"/image/etc/containerd/config.toml": "version = 2\nidentity = hunter2\n"},
		shows: "runtime-config-broken",
	},
	"fstab": {files: testkit.Tree{"/image/etc/fstab": "/dev/sda2 none swap sw,key=hunter2 0 0\n"}, shows: "swap-on"},
	"a private init script": {
		files:   testkit.Tree{"/image/sbin/openrc": testkit.Program, initScript: "#!/sbin/openrc-run\nlogin hunter2\n"},
		private: initScript, options: []string{"--service-manager=openrc"}, shows: `"before": "(hidden)`,
	},
	"a public init script": {
		files:   testkit.Tree{"/image/sbin/openrc": testkit.Program, initScript: "#!/sbin/openrc-run\nexport A=hunter2\n"},
		options: []string{"--service-manager=openrc"}, shows: "export A=(hidden)",
	},
	"an install's options": {
		files: testkit.Tree{"/options.json": `{"extra_args": "` + secretFlags + `", "environment": {"A": "hunter2"},
			"kubelet_config": {"staticPodURL": "https://u:hunter2@h", "staticPodURLHeader": {"A": ["hunter2"]}}}`},
		options: []string{"--options=options.json"}, shows: "A=(hidden)",
	},
	"mistaken options": {
		options: []string{
			"--extra-args=--manifest-url-header A: hunter2", "--environment=hunter2", "--root=https://u:hunter2@h",
		},
		shows: "error",
	},
	"a template's arguments": {
		files: pool("  joinConfiguration:\n    discovery: {bootstrapToken: {token: hunter2}}\n" +
			"    nodeRegistration: {kubeletExtraArgs: {manifest-url-header: 'A: Bearer hunter2', nonsense: a}}\n"),
		shows: "flag-rejected",
	},
	"a template's commands": {
		files: pool("  preKubeadmCommands:\n  - login hunter2 >>/etc/default/kubelet\n" +
			"  - sed -i 's/a/hunter2/w x' /etc/systemd/system/kubelet.service\n"),
		shows: "command-unjudged",
	},
	"a template's files": {
		files: pool("  files:\n  - path: /etc/default/kubelet\n    content: |\n      A=hunter2\n" +
			"      KUBELET_EXTRA_ARGS=--nonsense " + secretFlags + "\n" +
			"  - {path: /etc/systemd/system/kubelet.service.d/a.conf, content: \"[Service]\\nhunter2\", permissions: 600}\n"),
		shows: "flag-rejected",
	},
	"a template that does not parse": {files: pool("  users: [{passwd: hunter2\n"), shows: "pool.yaml"},
}

func TestNoOutputHasAPlantedSecret(t *testing.T) {
	for name, planted := range plantings {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(soundImage)
			maps.Copy(files, planted.files)
			inFolder(t, files)
			if planted.private != "" {
				require.NoError(t, os.Chmod("."+planted.private, 0o700))
			}
			options := slices.Concat(planted.options, []string{"--root=image", "--verbose"})
			reports := []string{"out.json", "out.xml", "out.sarif", "out.txt"}
			require.Len(t, reports, len(report.Formats))
			for _, file := range reports {
				options = append(options, "--report-file="+file)
			}
			if files["/pool.yaml"] != nil {
				options = append(options, "--kubeadm-config=pool.yaml")
			}
			var all strings.Builder
			for _, command := range []string{"verify", "install", "remove"} {
				stdout, stderr, _ := run(append([]string{command}, options...)...)
				summary, _, _ := run("report", "out.json")
				all.WriteString(stdout + stderr + summary)
				for _, file := range reports {
					all.WriteString(contentOf(t, file))
				}
			}
			assert.True(t, strings.Contains(all.String(), planted.shows), "no output has %s", planted.shows)
			for line := range strings.Lines(all.String()) {
				require.NotContains(t, line, "hunter2")
			}
		})
	}
}
