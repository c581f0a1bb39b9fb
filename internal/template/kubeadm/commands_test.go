package kubeadm

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func classify(t *testing.T, system OS, command string) Command {
	commands := predict(t, workers(fmt.Sprintf(`preKubeadmCommands: [%q]
files:
- {path: /quiet.sh, content: "#!/bin/sh\nmodprobe overlay"}
- {path: /usr/local/bin/mine, content: "rm /etc/default/kubelet"}
- {path: /etc/systemd/system/quiet.service, content: "[Service]\nExecStart=-/quiet.sh"}
- {path: /etc/systemd/system/loud.service, content: "[Service]\nExecStart=/opt/setup"}
- {path: /loop.sh, content: /loop.sh}
- {path: /python, content: "#!/usr/bin/python3\ntrue"}
- {path: /fix.ps1, content: "# A comment\n& 'C:/k/nssm.exe' set kubelet AppParameters x"}`, command)),
		Machine{OS: system}).Commands
	require.Len(t, commands, 1)
	return commands[0]
}

func TestLinuxCommands(t *testing.T) {
	for command, want := range map[string]Effect{
		`hostnamectl set-hostname "{{ ds.meta_data.hostname }}"`: 0,
		`echo "127.0.0.1 $(hostname) kubelet" >>/etc/hosts 2>&1`: 0,

		"bash -c /quiet.sh":                       0,
		"systemctl restart kubelet":               0,
		"sudo systemctl enable --now kubelet":     EnablesService,
		"systemctl enable /opt/kubelet.service":   ChangesService,
		"systemctl mask kubelet":                  ChangesService,
		"env A=b modprobe overlay":                0,
		"sudo -u a true":                          ChangesAnything,
		"sed -i -es/a/b/ /etc/default/kubelet":    ChangesFlags,
		"sed -i -e s/a/b/ -e /c/d /etc/hosts":     0,
		"sed -ie s/a/b/ /etc/hosts":               0,
		"systemctl restart containerd":            0,
		"echo A=b | tee -a /etc/default/kubelet":  ChangesFlags,
		"sed -i s/a/b/ /run/kubeadm/kubeadm.yaml": ChangesKubeadm | ChangesFlags | ChangesConfig,
		"cp /a /etc/kubernetes/patches/":          ChangesConfig,
		"curl -Lo /usr/bin/kubelet $URL":          ChangesPrograms,
		"swapoff -a && sed -i /swap/d /etc/fstab": ChangesSwap,
		"echo $(/opt/setup)":                      ChangesAnything,
		"curl $URL | sh":                          ChangesAnything,
		"echo a >$FILE":                           ChangesAnything,
		"${COMMAND}":                              ChangesAnything,
		"{{ command }}":                           ChangesAnything,
		"/loop.sh":                                ChangesAnything,
		"/python":                                 ChangesAnything,
		"echo 'unclosed":                          ChangesAnything,
	} {
		assert.Equal(t, want, classify(t, Linux, command).Effects, command)
	}
}

func TestUsualTools(t *testing.T) {
	for want, commands := range map[Effect][]string{
		0: {
			"apt-get update && apt-get -y install jq linux-modules-$(uname -r)", "apt-mark hold kubelet",
			"dpkg --print-architecture", "kubeadm version -o short | awk '{print $1}'", "command -v kubelet",
			"wget https://h/v$V/runc.$A; sha256sum -c sums; rm -f runc.$A", "wget -qO- $URL", "curl -LO $URL",
			"cp jq /usr/local/bin/", "tar xf a.tgz -C /opt/cni/bin", "echo a >>~/.bashrc", "touch $HOME/.kube/a",
			"log() { echo $1; }; log a", "systemctl start quiet", "timeout 5 ping h", "touch /tmp/$NAME",
		},
		ChangesPrograms: {
			"cd /usr/bin; wget https://h/kubelet", "mv kubelet /usr/bin", "tar xf node.tgz -C /usr/bin",
			"wget -P /opt/bin $URL", "dd if=a of=/usr/bin/kubelet",
		},
		ChangesFlags: {
			"mine", "sort -o /etc/default/kubelet a", "echo a # comment \\\nrm /etc/default/kubelet",
			"cd /etc/default; rm kube*",
		},
		ChangesPrograms | ChangesService | ChangesFlags: {"apt-get install -y kubelet=$V", "rpm -Uvh kubeadm.rpm"},

		ChangesRuntime:                {"dnf install cri-o", "tar xf containerd-$V.tgz -C /usr/local"},
		Unrecognised | ChangesAnyFile: {"unheard-of --now", "/usr/sbin/unheard-of"},
		ChangesAnything: {
			"unheard-of /run/kubeadm/a", "retry /opt/a.sh", "a.sh", "python3 a", "apt-get install $PACKAGES",
			"systemctl start loud", "cd $DIR; cd ..; rm ../a", "tar xf a.tgz",
		},
	} {
		for _, command := range commands {
			assert.Equal(t, want, classify(t, Linux, command).Effects, command)
		}
	}
}

func TestWindowsCommands(t *testing.T) {
	for command, want := range map[string]Command{
		`powershell -Command "Add-Content -Path 'C:\Windows\hosts' -Value 'a b'"`: {Program: "add-content"},

		"echo nssm":                {Program: "echo"},
		"nssm set kubelet start X": {Program: "nssm", Effects: EnablesService, NSSM: "nssm"},
		"powershell C:/FIX.ps1": {
			Program: "FIX.ps1", Effects: ChangesService | ChangesFlags, NSSM: "C:/k/nssm.exe",
		},
		"powershell C:/missing.ps1": {Program: "missing.ps1", Effects: ChangesAnything},
	} {
		got := classify(t, Windows, command)
		assert.Equal(t, want, Command{Program: got.Program, Effects: got.Effects, NSSM: got.NSSM}, command)
	}
}

func TestAValueIsNeverTakenForTheNameOfAProgram(t *testing.T) {
	for command, system := range map[string]OS{
		"env KEY=a/SECRET /opt/setup":    Linux,
		"echo pa&SECRET > /etc/pw":       Linux,
		"echo pa;/a/SECRET":              Linux,
		"PASS=my SECRET":                 Linux,
		"echo pa|sh SECRET":              Linux,
		"echo pa&SECRET":                 Windows,
		"sudo -p SECRET /opt/setup":      Linux,
		`'SECRET' | Out-File C:\k\token`: Windows,
		`$key=a/SECRET`:                  Windows,
	} {
		assert.NotContains(t, classify(t, system, command).Program, "SECRET", command)
	}
}

func TestMayWrite(t *testing.T) {
	command := classify(t, Linux, "mkdir -p /srv/made/below; cp -r /from /srv/copied")
	for path, want := range map[string]bool{
		"/srv/made": true, "/srv/made/below/file": false, "/srv/copied/file": true, "/from": false,
	} {
		assert.Equal(t, want, command.MayWrite(path), path)
	}
	assert.True(t, classify(t, Linux, "unheard-of /any").MayWrite("/any"))
	assert.False(t, classify(t, Linux, "unheard-of").MayWrite("/any"))
}

func TestIgnition(t *testing.T) {
	const start = "ignition:\n  containerLinuxConfig:\n    additionalConfig: |\n" +
		"      storage:\n        links:\n        - "
	brings := predict(t, workers(start+"path: /etc/extensions/kubernetes.raw"), Machine{})
	assert.Equal(t, &Origin{File: "in.yaml", Line: 10}, brings.BringsKubelet)

	changes := predict(t, workers(start+"path: /etc/systemd/system/kubelet.service.d/a.conf"), Machine{})
	assert.Nil(t, changes.BringsKubelet)
	assert.Len(t, changes.Commands, 1)

	folder := predict(t, workers(start+"path: /var/lib/kubelet"), Machine{})
	assert.Nil(t, folder.BringsKubelet)

	quiet := predict(t, workers(start+"path: /etc/motd"), Machine{})
	assert.Nil(t, quiet.BringsKubelet)
	assert.Empty(t, quiet.Commands)
}
