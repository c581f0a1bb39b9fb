package buildertests

import (
	"math/rand/v2"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/testkit"
)

// treeMaker draws unit trees and flags files, mostly sound and then bent.
type treeMaker struct{ *rand.Rand }

func (m treeMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

// mostly returns usual, except one time in n.
func (m treeMaker) mostly(n int, usual string, others ...string) string {
	if m.IntN(n) != 0 {
		return usual
	}
	return m.pick(others...)
}

var unitDirs = []string{"/etc/systemd/system", "/etc/systemd/system", "/run/systemd/system", "/usr/lib/systemd/system",
	"/usr/local/lib/systemd/system", "/etc/systemd/system.control"}

const standardLines = "EnvironmentFile=-" + flagsFile + "\nEnvironmentFile=-/etc/default/kubelet\n"

// tree also returns the plain flags that its flags file means to give.
func (m treeMaker) tree() (tree testkit.Tree, plain []string) {
	tree = testkit.Tree{"/opt/node/start": m.pick("#!/bin/sh\nexec /usr/bin/kubelet \"$@\"\n", "#!/bin/sh\nexec /usr/bin/kubelet --v=1\n")}
	tree[flagsFile], plain = m.flagsFile()
	unit := m.file(m.mostly(6, standardLines, "", "EnvironmentFile="+flagsFile+"\n") + m.command() + "\n" + m.lines(2))
	switch dir := m.pick(unitDirs...); m.IntN(14) {
	case 0:
		tree["/opt/node/kubelet.service"], tree[dir+"/kubelet.service"] = unit, testkit.Link(m.pick("/opt/node/kubelet.service", "/opt/node/gone.service"))
	case 1:
		tree["/usr/lib/systemd/system/k8s-node.service"], tree["/etc/systemd/system/kubelet.service"] = unit, testkit.Link("/usr/lib/systemd/system/k8s-node.service")
	case 2:
		tree["/usr/lib/systemd/system/kubelet.service"], tree["/etc/systemd/system/k8s-node.service"] = unit, testkit.Link("../../../usr/lib/systemd/system/kubelet.service")
	case 3:
		tree["/usr/lib/systemd/system/kubelet.service"] = unit
		tree["/etc/systemd/system/kubelet.service"] = []any{"", testkit.Link("/dev/null"), testkit.Link("/lib/systemd/system/kubelet.service"), m.file(m.command())}[m.IntN(4)]
	default:
		tree[dir+"/kubelet.service"] = unit
	}
	for range m.IntN(4) {
		dir := m.pick(unitDirs...) + "/" + m.mostly(3, "kubelet.service", "service", "k8s-node.service", "k8s-.service", "kubelet-.service") + ".d/"
		name := dir + m.mostly(8, m.pick("10-kubeadm.conf", "10-kubeadm.conf", "20-local.conf", "9.conf", "Z.conf", "a.conf"), "x.conf.bak", ".hidden.conf")
		switch m.IntN(14) {
		case 0:
			tree[name] = testkit.Link(m.pick("/dev/null", "/opt/node/gone.conf"))
		case 1, 2, 3, 4:
			tree[name] = m.file(m.mostly(2, "", standardLines) + "ExecStart=\n" + m.command() + "\n" + m.lines(2))
		default:
			tree[name] = m.file(m.lines(4))
		}
	}
	for _, name := range []string{"/etc/default/kubelet", "/opt/node/a.env", "/opt/node/b.env"} {
		if m.IntN(2) == 0 {
			tree[name] = m.assignment() + m.pick("\n", "\r\n", "\n# note \\\n", "\n;x\n", "\nnonsense\n") + m.assignment() + m.pick("\n", "")
		}
	}
	return tree, plain
}

func (m treeMaker) flagsFile() (content string, plain []string) {
	plain = []string{"--cloud-provider=external", m.pick("--eviction-hard=memory.available<5%", "--node-labels=a=$X,b=%H", "--resolv-conf="), "--v=7"}
	odd := m.mostly(4, "", ` --a=\"x y\"`, ` --a='x y'`, ` --a=C:\\k`, ` --a=it's`, ` --a=""`, " \\\n ", "\t")
	value := plain[0] + odd + " " + plain[1] + " " + plain[2]
	line := m.mostly(8, "", "\ufeff", "export ", "  ", "# c\n", "# c \\\n", "A=1\n", "KUBELET_KUBEADM_ARGS=--old\n") + "KUBELET_KUBEADM_ARGS" + m.mostly(10, "=", " = ")
	if odd == "" && m.IntN(4) == 0 {
		return line + m.pick(value, "'"+value+"'") + "\n", plain
	}
	return line + `"` + value + `"` + m.mostly(8, "\n", "", "\r\n", " # c\n", "  \n"), plain
}

func (m treeMaker) file(body string) string {
	content := m.mostly(10, "[Service]\n", "", "[Unit]\n", "\ufeff[Service]\n", "[Service] \n", "[service]\n", "[Service\n", "# c \\\n[Service]\n") + body
	return strings.ReplaceAll(content, "\n", m.mostly(10, "\n", "\r\n"))
}

func (m treeMaker) lines(most int) string {
	var lines string
	for range m.IntN(most + 1) {
		lines += m.mostly(8, "", " ", "#", "; ") + m.pick(
			"Environment="+m.pick("X=1", `"X=--a=1 --b=2" Y=y`, `X="q r"`, `'X=\"s t\"'`, "KUBELET_KUBEADM_ARGS=--v=9", "KUBELET_EXTRA_ARGS=--max-pods=5", "", `X=%n\x20%%`, `Y=\q X=2`, `X=%z Y=3`, `X="open`),
			"Environment = X=spaced",
			"EnvironmentFile="+m.pick("", "-/opt/node/*.env", "/opt/node/a.env", "-/opt/node/[!a].env", "-%S/kubelet/kubeadm-flags.env", "-/var/lib/%N/*.env",
				`"`+flagsFile+`"`, "-/var/lib/kubelet/../kubelet/kubeadm-flags.env", "-/var//lib/./kubelet/kubeadm-flags.env", "relative.env", "-/opt/node", "-/etc/default/kubelet"),
			"UnsetEnvironment="+m.pick("X", "X=1", "KUBELET_KUBEADM_ARGS", "KUBELET_KUBEADM_ARGS=--v=9", "", "Y KUBELET_EXTRA_ARGS"),
			m.mostly(3, "SyslogIdentifier=k", m.command(), "ExecStart=", "Type=oneshot", "Type=exec", "ExecStartPre=/bin/true", "ExecStartPre=/opt/none", "ExecStartPre=-/opt/none",
				"[Unit]\nRequires=none.service\n[Service]", "[Install]", "nonsense", "TimeoutSec=5 \\"),
		) + "\n"
	}
	return lines
}

func (m treeMaker) command() string {
	words := []string{m.mostly(6, "", "-", ":", "+", "@", "!!", "-:") + m.mostly(7, "/usr/bin/kubelet", "kubelet", "/bin/kubelet", "/opt/node/start", "/opt/kubelet", "bin/kubelet")}
	extra := func() {
		for range m.IntN(3) {
			words = append(words, m.mostly(3, m.pick("$X", "$KUBELET_EXTRA_ARGS", "--a=1", "${X}", "--b=${X}-${Y}", `"--c=d e"`, "--p=%%,%n,%t", "$$X", "--q=$X", "\\\n", "\\\n# c\n"),
				`--e=\x41\s\101\u00e9`, `--u=\q`, `\;`, `";"`, `''`, `--s='a "b"'c`, `"$X"`, "$X$Y", "${X:-d}", "${X", "$", "--z=5%", "--z=%,", "%z", `"open`, ";", "#x"))
		}
	}
	extra()
	words = append(words, m.mostly(6, "$KUBELET_KUBEADM_ARGS", "${KUBELET_KUBEADM_ARGS}", `"$KUBELET_KUBEADM_ARGS"`, "$$KUBELET_KUBEADM_ARGS", "--x=$KUBELET_KUBEADM_ARGS", ""))
	extra()
	return "ExecStart=" + strings.Join(words, " ")
}

func (m treeMaker) assignment() string {
	name := m.mostly(10, m.pick("X", "Y", "KUBELET_EXTRA_ARGS"), "KUBELET_KUBEADM_ARGS", "export X", "9X")
	return name + "=" + m.mostly(2, m.pick("--k=1", `"--k=1 --l=2"`, "", `'--k=a\b'`, `--k="a b"`), testkit.AwkwardText(m.Rand), `"`+testkit.AwkwardText(m.Rand)+`"`, "\xff")
}
