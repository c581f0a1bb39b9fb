package script

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// In these files, text that begins with #! is executable.
var testFiles = map[string]string{
	"/etc/default/kubelet":                    "ARGS=--a --b\n",
	"/etc/hosts":                              "",
	"/etc/hooks/1.sh":                         "#!/bin/sh\necho one >>/out",
	"/etc/hooks/2.sh":                         "#!/bin/bash\nset -eu\necho two $# >>/out",
	"/etc/hooks/notes":                        "rm /etc/hosts",
	"/opt/loop.sh":                            "#!/bin/sh\n/opt/loop.sh",
	"/opt/edit.py":                            "#!/usr/bin/python3\nopen('/etc/default/kubelet', 'w')",
	"/usr/local/bin/mine":                     "#!/bin/sh\necho \"$1\" >/out",
	"/usr/bin/kubeadm":                        "#!\x00",
	"/usr/bin/compiled":                       "#!\x00",
	"/usr/lib/systemd/system/kubelet.service": "[Install]\nWantedBy=multi-user.target\n",
	"/etc/systemd/system/own.service":         "[Service]\nExecStart=-/usr/local/bin/mine unit",
}

func testImage(t *testing.T) *target.Target {
	root := t.TempDir()
	for name, content := range testFiles {
		mode := map[bool]os.FileMode{true: 0o755, false: 0o644}[strings.HasPrefix(content, "#!")]
		require.NoError(t, os.MkdirAll(filepath.Dir(root+name), 0o755))
		require.NoError(t, os.WriteFile(root+name, []byte(content), mode))
	}
	return &target.Target{OS: target.OS{HasModes: true}, Files: tree.New(tree.Style{}, root)}
}

func run(image *target.Target, lines ...string) *Machine {
	var commands []Command
	for i, line := range lines {
		commands = append(commands, Command{pos.Origin{File: "in.yaml", Line: i + 1}, line})
	}
	m := NewMachine(image.Overlay())
	m.RunShell(commands...)
	return m
}

// summary lists what is not known as in "changes file:/a; supplies file:; unreadable".
func summary(m *Machine) string {
	var parts []string
	for _, unknown := range m.Unknowns {
		for _, subject := range unknown.Changes {
			parts = append(parts, fmt.Sprintf("changes %s:%s", subject.Kind, subject.Name))
		}
		for _, subject := range unknown.Supplies {
			if !slices.Contains(unknown.Changes, subject) {
				parts = append(parts, fmt.Sprintf("supplies %s:%s", subject.Kind, subject.Name))
			}
		}
		if unknown.Unreadable {
			parts = append(parts, "unreadable")
		}
	}
	return strings.Join(slices.Compact(parts), "; ")
}

func TestWhatCanBeWorkedOutIsApplied(t *testing.T) {
	image := testImage(t)
	for command, want := range map[string]string{
		`sed -i.bak 's/ --b//' /etc/default/kubelet; cp /etc/default/kubelet /out`:        "ARGS=--a\n",
		`cd /etc; sed -e s/a/x/ -e s/b/y/ <default/kubelet | sudo -E tee /out >/dev/null`: "ARGS=--x --y\n",
		"A=1; cat <<E >/out\n$A \\$A\nE\ncat <<-'E' >>/out\n\t$A \\$\nE":                  "1 $A\n$A \\$\n",
		`echo "ip=$(hostname -i)" >/out`:                                                  "ip=" + Computed + "\n",
		`echo 'a $B c' | envsubst >/tmp/a && mv /tmp/a /out`:                              "a " + Computed + " c\n",
		`printf '%s=%s\n' a b c d >/out`:                                                  "a=b\nc=d\n",

		`for s in $(find /etc/hooks/ -name '*.sh' -type f | sort); do "$s"; done`: "one\ntwo 0\n",
		`for s in /etc/hooks/*.sh; do sh $s a; done`:                              "one\ntwo 1\n",
		`run-parts /etc/hooks`:                        "one\ntwo 0\n",
		`find /etc/hooks -name '1*' -exec bash {} \;`: "one\n",

		`timeout 5 env A=b mine "x y"`:                                          "x y\n",
		`systemctl start own`:                                                   "unit\n",
		`f() { echo $1 >/out; return; echo no >/out; }; f a`:                    "a\n",
		`if [ -f /nowhere ]; then mine a; elif [[ ab == a* ]]; then mine b; fi`: "b\n",
		`case /x/y in a) mine a;; /*) mine b;; *) mine c;; esac`:                "b\n",
		`ping h || exit 1; mine a`:                                              "a\n",
		`mine a; set -e; false; mine b`:                                         "a\n",
		`set -e; set -x +e; false; mine b`:                                      "b\n",
		`set -e; mine $(false; echo a)`:                                         "a\n",
		`set -e; if true; then /opt/gone; fi; mine a`:                           "a\n",
		`set -e; ping h && /opt/gone; mine a`:                                   "a\n",
		`mkdir /d; echo 'mine a' >/d/s; chmod -R +x /d; /d/s`:                   "a\n",
		`mine a; mkdir /d; echo 'mine b' >/d/s; chmod -R +rX /d; /d/s`:          "a\n",
		`A=a; f() { local A=b; }; f; mine $A`:                                   "a\n",
		`A=a; f() { declare -g A=b; }; f; mine $A`:                              "b\n",
		`cd /usr/local/bin; mine a; chmod -x mine; ./mine b`:                    "a\n",
		`chmod go-x /usr/local/bin/mine; mine a`:                                "a\n",
		`mine a; exit; mine b`:                                                  "a\n",
		`echo 'mine a' >/s; /s; chmod +x /s; mine b; /s`:                        "a\n",
		`ln -s /etc/hosts /out; echo a >/etc/hosts`:                             "a\n",
		`cp -r /etc/default /d; rm -rf /etc/default; cat /d/* >/out`:            "ARGS=--a --b\n",
		`sysctl -w a.b=1 >/dev/null; cat /proc/sys/a/b >/out`:                   "1\n",

		`systemctl enable kubelet; find /etc/systemd -name 'kube*' >/out`: "/etc/systemd/system/" +
			"multi-user.target.wants/kubelet.service\n",
	} {
		m := run(image, command)
		assert.Equal(t, want, m.Read("/out"), command)
		assert.Empty(t, summary(m), command)
	}
}

func TestHarmlessCommandsLeaveNoTrace(t *testing.T) {
	image := testImage(t)
	for _, command := range []string{
		"chmod 755 /opt", "chown root /etc", "sudo -E apt-get update", "docker pull busybox", `trap "echo a" ERR`,
		`find /var/log -name "*.gz" -delete`, "systemctl restart kubelet", "command -v kubelet", "wget -qO- $URL",
		"dpkg --print-architecture", "kubeadm version | awk '{print $1}'", "chmod 600 /etc/default/kubelet",
		"sed -i s/absent/x/ /etc/default/kubelet", "grep a /etc/default/kubelet", ". /etc/os-release", "tar tf a.tgz",
		`for s in $(find /etc/none -name '*.sh' | sort); do "$s"; done`, "mount --make-shared /", "/etc/none.sh",
		"echo a >/etc/no/such/folder", "false && rm /etc/hosts", "rm /etc",
	} {
		m := run(image, command)
		assert.Empty(t, summary(m), command)
		assert.Empty(t, m.Edits, command)
	}
}

func TestTheRestIsReported(t *testing.T) {
	const edited, unreadable = "changes file:/etc/default/kubelet", "supplies file:; unreadable"
	image := testImage(t)
	for want, commands := range map[string][]string{
		edited: {
			"curl -fsSLo /etc/default/kubelet $URL", "cd /etc/default; wget https://h/kubelet",
			"grep -q a /b && rm /etc/default/kubelet", "sed -i 'N;P' /etc/default/kubelet",
			"sed -i s/$A// /etc/default/kubelet", "hostname >/etc/default/kubelet",
			"ping h && exit; echo >/etc/default/kubelet", "cp /tmp/a /etc/default/kubelet",
			"for a in $B; do : >/etc/default/kubelet; done", "sh -ec '/opt/gone.sh; rm /etc/default/kubelet'",
			"i=0; while ping h; do [ $i = 3 ] && rm /etc/default/kubelet; i=$((i+1)); done",
		},
		edited + "; " + unreadable: {"/opt/edit.py", "python3 /opt/edit.py", "yq -i .a /etc/default/kubelet"},
		unreadable: {
			"compiled /etc /usr/lib", "curl $URL | sh", "echo a >$FILE", "$COMMAND", "echo 'unclosed", "/opt/loop.sh",
			"ping h && F=/a; rm $F",
		},
		edited + "; supplies file:/etc/default": {"rm /etc/default/$NAME"},
		"supplies file:":                        {"apt-get -y install jq", "tar xf a.tgz -C /usr/local"},
		"changes setting:swap":                  {"ping h || swapoff -a", "swapoff /dev/sda2"},
		"changes service:kubelet":               {"systemctl edit kubelet", "ping h && systemctl enable kubelet"},
		"changes file:/var/lib/kubelet":         {"mount -t ext4 /dev/sdb /var/lib/kubelet"},

		"changes program:crio; changes service:crio; supplies file:": {"dnf install cri-o-1.34"},
	} {
		for _, command := range commands {
			m := run(image, command)
			assert.Equal(t, want, summary(m), command)
			content, err := m.Files.ReadFile("/etc/default/kubelet")
			require.NoError(t, err, command)
			assert.Equal(t, testFiles["/etc/default/kubelet"], string(content), command)
		}
	}
}

func TestACommandIsNamedByItsPlaceAndProgram(t *testing.T) {
	m := run(testImage(t), "if ping h; then", "mine a", "fi", "/opt/gone.sh", "curl -o /opt/a.sh h", "sh /opt/a.sh")
	var named []string
	for _, unknown := range m.Unknowns {
		named = append(named, fmt.Sprint(unknown.At, " ", unknown.What))
	}
	assert.Equal(t, []string{"in.yaml:2 mine", "in.yaml:5 curl", "in.yaml:6 a.sh"}, named)
	assert.Equal(t, []Absent{{pos.Origin{File: "in.yaml", Line: 4}, "/opt/gone.sh"}}, m.Missing)
}

func TestAValueIsNeverTakenForTheNameOfAProgram(t *testing.T) {
	image := testImage(t)
	for _, command := range []string{
		"env KEY=a/SECRET compiled", "echo pa&SECRET > /etc/pw", "echo pa;/a/SECRET", "PASS=my SECRET",
		"echo pa|sh SECRET", "sudo -p SECRET compiled", "SECRET >$A",
	} {
		m := run(image, command)
		assert.NotContains(t, fmt.Sprint(m.Missing), "SECRET", command)
		for _, unknown := range m.Unknowns {
			assert.NotContains(t, unknown.What, "SECRET", command)
		}
	}
}

func TestHostileCommandsEnd(t *testing.T) {
	image := testImage(t)
	for _, command := range []string{
		"f() { f; f; }; f", "f() { f | f; }; f", "echo {1..999999999} >$A",
		"a=x;" + strings.Repeat("a=$a$a;", 99) + "$a",
		"echo a >/f;" + strings.Repeat("cat /f /f >>/f;", 99), "printf %999999999s a >$A",
		"f() { mkdir a; cd a; f; }; f",
		"a=xxxxxxxx;" + strings.Repeat("a=${a//x/$a};", 9) + "$a", "set -- a;" + strings.Repeat(`set -- "$@" "$@";`, 99),
		"echo a >/f;" + strings.Repeat("sed -i s/./"+strings.Repeat("&", 99)+"/g /f;", 20),
	} {
		assert.NotEmpty(t, run(image, command).Unknowns, command)
	}
}

func TestAFileThatIsMissingInsideABlockIsAGuard(t *testing.T) {
	m := run(testImage(t), "set -e", "for i in 1 2; do /opt/gone; done")
	assert.Nil(t, m.Exit)
	assert.Equal(t, []Absent{{pos.Origin{File: "in.yaml", Line: 2}, "/opt/gone"}}, m.Guards)
}

func TestAScriptWithoutItsModeEndsTheShellOnlyIfNothingMayHaveChangedThat(t *testing.T) {
	image := testImage(t)
	assert.NotNil(t, run(image, "set -e", "/etc/hooks/notes").Exit)
	assert.Nil(t, run(image, "set -e", "ls /etc/hooks/* | xargs chmod +x", "/etc/hooks/notes").Exit)
}

func TestALossThatIsUndoneIsForgotten(t *testing.T) {
	image := testImage(t)
	for loss, repair := range map[string]string{
		"systemctl stop containerd":          "systemctl reload-or-restart containerd",
		"systemctl disable --now containerd": "systemctl reenable --now containerd",
		"chmod 644 /usr/bin/kubeadm":         "chmod -R 755 /usr/bin",
	} {
		assert.NotEmpty(t, run(image, loss).Losses, loss)
		assert.Empty(t, run(image, loss, repair).Losses, repair)
	}
}
