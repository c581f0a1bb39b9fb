package engine

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	adminUnits    = "/etc/systemd/system/"
	kubeletAtBoot = adminUnits + "multi-user.target.wants/kubelet.service"
)

// soundImage is an enabled, wired unit in a tree with a few accounts and tools. The trees are laid over it.
func soundImage(t *testing.T, trees ...testkit.Tree) image {
	base := testkit.Tree{
		unitFile:      wiredUnit,
		kubeletAtBoot: testkit.Link(unitFile),
		"/etc/passwd": "root:x:0:0::/root:/bin/sh\nnode:x:900:900::/:/bin/sh\n",
		"/etc/group":  "root:x:0:\nnode:x:900:\n",
		"/srv/file":   "text",
	}
	for _, tool := range []string{"sh", "echo", "false", "mkdir", "mount"} {
		base["/bin/"+tool] = testkit.Program
	}
	return linuxImage(t, append([]testkit.Tree{base}, trees...)...)
}

// serviceLines returns a drop-in with the lines under [Service], so the first is line 2, and any other files.
func serviceLines(lines string, others ...testkit.Tree) testkit.Tree {
	files := testkit.Tree{dropIn: "[Service]\n" + lines + "\n"}
	for _, other := range others {
		maps.Copy(files, other)
	}
	return files
}

// unitLines is serviceLines for the section [Unit].
func unitLines(lines string, others ...testkit.Tree) testkit.Tree {
	files := serviceLines("", others...)
	files[dropIn] = "[Unit]\n" + lines + "\n"
	return files
}

// enabledUnit returns a unit, and the link that starts it at boot.
func enabledUnit(name, content string) testkit.Tree {
	return testkit.Tree{
		adminUnits + name: content,
		adminUnits + "multi-user.target.wants/" + name: testkit.Link("../" + name),
	}
}

const replacedCommand = "ExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_KUBEADM_ARGS "

func TestAStartThatMustFailIsNotWired(t *testing.T) {
	const noLogFolder = "the log folder /var/log/k8s does not exist"
	const noSandboxPath = "the sandbox path /none does not exist"
	for name, c := range map[string]struct {
		lines  string
		line   int
		reason string
	}{
		"user":                {"User=nosuch", 2, "there is no user nosuch"},
		"group":               {"User=node\nGroup=nosuch", 3, "there is no group nosuch"},
		"supplementary group": {"SupplementaryGroups=node nosuch", 2, "there is no group nosuch"},
		"output":              {"StandardOutput=append:/var/log/k8s/out", 2, noLogFolder},
		"error output":        {"StandardError=truncate:%L/k8s/err", 2, noLogFolder},
		"output to a folder":  {"StandardOutput=file:/srv", 2, "the log file /srv is a folder"},
		"log folder made by a hook, which needs it too": {
			"StandardOutput=append:/var/log/k8s/out\nExecStartPre=/bin/mkdir -p /var/log/k8s", 2, noLogFolder,
		},
		"input":                    {"StandardInput=file:/none", 2, "the input file /none does not exist"},
		"working folder":           {"WorkingDirectory=/none", 2, "the working folder /none does not exist"},
		"working folder is a file": {"WorkingDirectory=/srv/file", 2, "the working folder /srv/file is not a folder"},
		"writable path":            {"ProtectSystem=strict\nReadWritePaths=/srv /none", 3, noSandboxPath},
		"read-only path":           {"ReadOnlyDirectories=/none", 2, noSandboxPath},
		"inaccessible path":        {"InaccessiblePaths=/none", 2, noSandboxPath},
		"bind source":              {"BindReadOnlyPaths=/none:/srv", 2, noSandboxPath},
		"credential":               {"LoadCredential=key:/none", 2, "the credential file /none does not exist"},
		"hook by name":             {"ExecStartPre=none", 2, "none must run first and there is no such program"},
		"long variable": {
			"Environment=A=" + strings.Repeat("x", 131070), 2,
			"the variable A takes 131073 bytes and Linux allows 131072",
		},
		"long argument": {
			replacedCommand + "--a=" + strings.Repeat("x", 131068), 3,
			"an argument takes 131073 bytes and Linux allows 131072",
		},
		"long command": {
			"Environment=A=" + strings.Repeat("x", 100_000) + "\n" + replacedCommand + strings.Repeat("$A ", 20), 4,
			"the command with its environment takes 2100221 bytes and Linux allows 2097152",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := soundImage(t, serviceLines(c.lines)).verify(nil)
			assert.Equal(t, report.NotWired, result.Verdict)
			found := finding(t, result, report.ServiceBroken)
			assert.Equal(t, "The start fails, because "+c.reason+".", found.Message)
			assert.Equal(t, pos.Origin{File: dropIn, Line: c.line}, found.Origin())
		})
	}
}

func TestAFlagsFileOverTheKernelsLimitIsNotWired(t *testing.T) {
	content := flags.Format(strings.Fields(strings.Repeat("--node-labels=key=vvvvvvvvvvvvv ", 4500))...)
	result := soundImage(t, testkit.Tree{flagsFile: string(content)}).verify(nil)
	assert.Equal(t, report.NotWired, result.Verdict)
	assert.Equal(t, flagsFile+":1", finding(t, result, report.ServiceBroken).Origin().String())
}

func TestWhatOnlyARealStartCanJudgeIsUnknown(t *testing.T) {
	const (
		needsUser    = "User=k8s"
		missingUser  = "the user k8s, missing from /etc/passwd so far"
		needsPath    = "ReadWritePaths=/data/k8s"
		missingPath  = "the sandbox path /data/k8s, missing so far"
		namesFlags   = "an earlier command that names the flags file or its variable"
		emptiesDir   = "an earlier command that may hide or empty /var/lib/kubelet"
		hidesKubelet = "a sandbox setting that covers /usr/bin/kubelet"
		withoutFlags = "\nExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_EXTRA_ARGS"
	)
	file := func(name string, content any) testkit.Tree { return testkit.Tree{name: content} }
	atBoot := func(lines string) testkit.Tree { return enabledUnit("setup.service", "[Service]\n"+lines) }
	tidy := file(adminUnits+"tidy.service", "[Service]\nExecStart=/bin/rm "+flagsFile)
	for name, c := range map[string]struct {
		files     testkit.Tree
		dependsOn string
	}{
		"user from sysusers.d": {serviceLines(needsUser, file("/usr/lib/sysusers.d/k.conf", "u k8s -")), missingUser},
		"user from LDAP":       {serviceLines(needsUser, file("/etc/nsswitch.conf", "passwd: files sss")), missingUser},
		"user record":          {serviceLines(needsUser, file("/etc/userdb/k8s.user", "{}")), missingUser},
		"user made at boot":    {serviceLines(needsUser, atBoot("ExecStart=/sbin/useradd k8s")), missingUser},
		"user from cloud-init": {serviceLines(needsUser, file("/etc/cloud/cloud.cfg", "")), missingUser},
		"dynamic user":         {serviceLines(needsUser + "\nDynamicUser=yes"), missingUser},

		"path from tmpfiles.d": {serviceLines(needsPath, file("/etc/tmpfiles.d/k.conf", "d /data/k8s/a")), missingPath},
		"path on a mount":      {serviceLines(needsPath, file("/etc/fstab", "/dev/sdb /data ext4")), missingPath},
		"path on a mount unit": {serviceLines(needsPath, file(adminUnits+"data.mount", "[Mount]")), missingPath},
		"path made at boot":    {serviceLines(needsPath, atBoot("ExecStart=/bin/mkdir /data/k8s")), missingPath},
		"path made by a privileged hook": {
			serviceLines(needsPath + "\nExecStartPre=+/bin/mkdir /data/k8s"), missingPath,
		},
		"path under /run": {serviceLines("BindPaths=/run/k8s"), "the sandbox path /run/k8s, missing so far"},
		"path of the runtime": {
			serviceLines("ReadWritePaths=/var/lib/containerd\n[Unit]\nWants=containerd.service"),
			"the sandbox path /var/lib/containerd, missing so far",
		},
		"path that kubeadm may make": {
			serviceLines("ReadOnlyPaths=/etc/kubernetes/manifests"),
			"the sandbox path /etc/kubernetes/manifests, missing so far",
		},
		"path that another makes redundant": {
			serviceLines("ReadWritePaths=/srv /srv/none"), "the sandbox path /srv/none, missing so far",
		},
		"log folder from LogsDirectory": {
			serviceLines("LogsDirectory=k8s\nStandardOutput=append:/var/log/k8s/out"),
			"the log folder /var/log/k8s, missing so far",
		},
		"log folder that a hook removes": {
			serviceLines("StandardOutput=append:/srv/out\nExecStartPre=/bin/sh -c 'rm -r /srv'"),
			"an earlier command that may remove /srv",
		},

		"system call filter": {serviceLines("SystemCallFilter=@clock"), "the setting SystemCallFilter="},
		"tiny memory limit":  {serviceLines("MemoryMax=512"), "the setting MemoryMax="},
		"tiny file limit":    {serviceLines("LimitNOFILE=1"), "the setting LimitNOFILE="},
		"terminal":           {serviceLines("StandardOutput=tty"), "the setting StandardOutput="},
		"setting of a future release": {
			serviceLines("Quarantine=yes", file("/usr/lib/systemd/libsystemd-shared-299.so", "")),
			"the setting Quarantine=",
		},
		"search path": {
			serviceLines("ExecSearchPath=/opt\nExecStart=\nExecStart=kubelet $KUBELET_KUBEADM_ARGS"),
			"a shell or a search path",
		},

		"kernel condition":  {unitLines("ConditionKernelCommandLine=nope"), "a condition"},
		"path condition":    {unitLines("ConditionPathExists=" + target.Kubeconfig), "a condition"},
		"command condition": {serviceLines("ExecCondition=/bin/sh -c false"), "a condition"},
		"hook that tests":   {serviceLines("ExecStartPre=/bin/false"), "a condition"},
		"disabled requisite": {
			unitLines("Requisite=containerd.service"), "whether containerd.service is running already",
		},
		"bootstrap file on a joined node": {
			unitLines("ConditionPathExists="+target.BootstrapKubeconfig, file(target.Kubeconfig, "")), "a condition",
		},
		"hook in a sandbox": {
			serviceLines("ProtectSystem=strict\nExecStartPre=/bin/mkdir /etc/new"),
			"an earlier command that must succeed under the unit's user or sandbox",
		},

		"hook removes by pattern": {serviceLines(`ExecStartPre=/bin/sh -c "rm /var/lib/kubelet/*.env"`), emptiesDir},
		"hook removes after cd": {
			serviceLines("ExecStartPre=/bin/sh -c 'cd /var/lib/kubelet && rm *.env'"), emptiesDir,
		},
		"hook mounts over": {
			serviceLines("ExecStartPre=/bin/sh -c 'mount --bind /m /var/lib/kubelet/'"), emptiesDir,
		},
		"hook mounts over parent": {serviceLines("ExecStartPre=-/bin/mount --bind /data /var/lib"), emptiesDir},
		"dependency by line":      {unitLines("Wants=tidy.service", tidy), namesFlags},
		"dependency by link": {
			serviceLines("", tidy, file(unitFile+".wants/tidy.service", testkit.Link("../tidy.service"))), namesFlags,
		},
		"hook copies the flags to another variable": {
			serviceLines("ExecStartPre=/bin/sh -c 'echo KUBELET_EXTRA_ARGS=$KUBELET_KUBEADM_ARGS >" + extraFile + "'" +
				withoutFlags),
			namesFlags,
		},

		"bind over kubelet": {
			serviceLines("BindReadOnlyPaths=/srv/file:/usr/bin/kubelet\nBindPaths=/srv"), hidesKubelet,
		},
		"tmpfs over /usr": {serviceLines("TemporaryFileSystem=/usr:ro"), hidesKubelet},
		"kubelet in a protected home": {
			serviceLines("ProtectHome=yes\nExecStart=\nExecStart=/home/k/kubelet $KUBELET_KUBEADM_ARGS",
				file("/home/k/kubelet", testkit.Program)),
			"a sandbox setting that covers /home/k/kubelet",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := soundImage(t, c.files).verify(nil)
			assert.Equal(t, report.Unknown, result.Verdict)
			assert.Contains(t, finding(t, result, report.WrapperOpaque).Message, "depends on "+c.dependsOn+",")
		})
	}
}

func TestAHookThatOnlyReadsTheFlagsCannotRescueACommand(t *testing.T) {
	const lines = "ExecStartPre=/bin/echo $KUBELET_KUBEADM_ARGS\n" +
		"ExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_EXTRA_ARGS"
	result := soundImage(t, serviceLines(lines)).verify(nil)
	assert.Equal(t, report.NotWired, result.Verdict)
	assert.Equal(t, dropIn+":4", finding(t, result, report.FlagsLost).Origin().String())
}

func TestHarmlessSettingsAreWiredWithoutAWarning(t *testing.T) {
	const hook = "ExecStartPre=/bin/sh -c "
	for name, files := range map[string]testkit.Tree{
		"settings of the Kubernetes packages": serviceLines("StartLimitInterval=0\nRestartSec=10\n" +
			"[Unit]\nDocumentation=https://kubernetes.io/\nWants=network-online.target\n[Install]\nWantedBy=a.target"),
		"settings of kind": serviceLines("CPUAccounting=true\nMemoryAccounting=true\nSlice=kubelet.slice\n" +
			"KillMode=process\n" + hook + "'[ ! -d /sys/fs/cgroup/a ] || mkdir -p /sys/fs/cgroup/a/kubelet'\n" +
			"[Unit]\nConditionPathExists=" + target.ConfigFile),
		"settings of image-builder": serviceLines(
			"EnvironmentFile=-/run/kubelet/extra-args.env\nExecStartPre=/opt/size.sh",
			testkit.Tree{"/opt/size.sh": "#!/bin/sh\nmkdir -p /var/lib/kubelet/kubelet.conf.d\n"}),
		"limits": serviceLines(
			"LimitNOFILE=1048576\nTasksMax=infinity\nMemoryMax=2G\nOOMScoreAdjust=-999"),
		"switch that is off":  serviceLines("PrivateUsers=no"),
		"existing accounts":   serviceLines("User=node\nGroup=900\nSupplementaryGroups=root node"),
		"cleared user":        serviceLines("User=nosuch\nUser="),
		"existing log folder": serviceLines("StandardOutput=append:/srv/out\nStandardError=journal"),
		"optional paths": serviceLines(
			"WorkingDirectory=-/none\nReadWritePaths=-/none\nBindPaths=-/none:/mnt"),
		"folders made by systemd": serviceLines("StateDirectory=a/b\nWorkingDirectory=%S/a\nReadWritePaths=%S/a/b"),
		"folders made by kubeadm": serviceLines(
			"ProtectSystem=strict\nReadWritePaths=/var/lib/kubelet /etc/kubernetes"),
		"kernel file systems":     serviceLines("ReadWritePaths=/sys/fs/cgroup /dev"),
		"credential with default": serviceLines("LoadCredential=key:/none\nSetCredential=key:value"),
		"longest variable":        serviceLines("Environment=A=" + strings.Repeat("x", 131069)),
		"extension keys":          serviceLines("X-Owner=me\n[X-Fleet]\nGlobal=true"),
		"cleared bind mount": serviceLines(
			"BindPaths=/srv:/usr/bin\nBindPaths=\nBindPaths=/srv:/usr/bin/kube /:/rootfs"),
		"executable kubelet": serviceLines("NoExecPaths=/\nExecPaths=/usr"),
		"hook that shares the folder": serviceLines(hook +
			"'mount --bind /var/lib/kubelet /var/lib/kubelet; mount --make-shared /var/lib/kubelet'"),
		"hook that deletes another file": serviceLines(hook +
			"'mount -o remount,exec /var/lib/kubelet; find /var/lib/kubelet -name cpu_manager_state -delete'"),
		"reader that runs after kubelet": unitLines("Wants=show.service", testkit.Tree{
			adminUnits + "show.service": "[Unit]\nAfter=kubelet.service\n[Service]\nExecStart=/bin/cat " + flagsFile,
		}),
		"one of two conditions": unitLines("ConditionPathExists=|" + target.Kubeconfig +
			"\nConditionPathExists=|" + target.BootstrapKubeconfig),
		"flags that a hook uses": serviceLines(
			"Environment=OPTIONS=--max-pods=4\nExecStartPre=/bin/echo $OPTIONS"),
		"flags of another program":        serviceLines(`Environment="DOCKER_OPTS=--config=/a --storage-driver=b"`),
		"unused flags that are in effect": serviceLines("Environment=KUBELET_CONFIG_ARGS=--config=" + target.ConfigFile),
	} {
		t.Run(name, func(t *testing.T) {
			result := soundImage(t, files).verify(nil)
			assert.Equal(t, report.Wired, result.Verdict)
			assert.Empty(t, result.Findings)
		})
	}
}
