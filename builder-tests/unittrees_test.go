package buildertests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

// unitTree is a random kubelet service with its surroundings. To use one, call newTreeGuest once, and then
// drawUnitTree and withUnitTree for each seed.
type unitTree struct {
	seed  int
	files testkit.Tree
	// plainFlags are the plain flags that the flags file means to give.
	plainFlags []string
	// rivals conflict with kubelet. withUnitTree starts them.
	rivals []string
	// triggers are enabled units that start kubelet again and again once they run. withUnitTree does not start them.
	triggers []string
	// hooksChangeArguments says that a hook edits an environment file, so the files do not show the final arguments.
	hooksChangeArguments bool
	// namesItself says that a command has the prefix @, so that even argv[0] may come from an empty variable.
	namesItself bool
	// mayBeUnknown says that the tree has something that only a real start can judge.
	mayBeUnknown bool
}

func (tree unitTree) String() string {
	text := fmt.Sprintf("seed %d\n", tree.seed)
	for _, name := range slices.Sorted(maps.Keys(tree.files)) {
		text += fmt.Sprintf("%s: %q\n", name, tree.files[name])
	}
	return text
}

// newTreeGuest boots a guest whose kubelet is programs/argvlog.
func newTreeGuest(t *testing.T, init string) *lab.Linux {
	g := lab.NewLinux(t, init)
	write(t, g, "/usr/bin/kubelet", recordingKubelet(t))
	write(t, g, "/etc/systemd/system.conf.d/lab.conf", "[Manager]\nDefaultStartLimitIntervalSec=0\n")
	// The log is kept under /dev/shm, where any user can write to it from inside any sandbox that the trees draw.
	g.Shell(t, `install -m 666 /dev/null /dev/shm/argv; ln -sf /dev/shm/argv /lab/argv; systemctl daemon-reexec`).OK(t)
	return g
}

// withUnitTree puts a tree in the guest for the time of a call. Afterwards it stops the tree's units, and removes its
// files and all that its hooks wrote.
func withUnitTree(t *testing.T, g *lab.Linux, tree unitTree, use func()) {
	tree.files.Write(t, g.Path(""))
	if len(tree.rivals) > 0 {
		// A bent drop-in for all services may break a rival too, so its start is allowed to fail.
		g.Shell(t, "systemctl daemon-reload; systemctl start "+strings.Join(tree.rivals, " "))
	}
	use()
	script := ""
	for _, unit := range slices.Concat(tree.triggers, []string{"kubelet.service"}, tree.rivals) {
		script += "systemctl stop " + unit + " || true\n"
	}
	paths := slices.Concat(hookFolders, []string{extraArgsFile}, slices.Collect(maps.Keys(tree.files)))
	g.Shell(t, script+"systemctl reset-failed; rm -rf "+strings.Join(paths, " ")).OK(t)
}

// treeMaker draws the parts of a tree. Each is sound most of the time, and bent now and then.
type treeMaker struct {
	*rand.Rand
	*unitTree
}

func drawUnitTree(seed int) unitTree {
	tree := unitTree{seed: seed, files: testkit.Tree{}}
	m := treeMaker{rand.New(rand.NewPCG(uint64(seed), 0)), &tree}
	m.drawFlagsFile()
	m.files[wrapperScript] = "#!/bin/sh\nexec /usr/bin/kubelet " + m.pick(`"$@"`, "--v=1") + "\n"
	// A bent unit seldom delivers the flags, and would hide what its surroundings do. So some units are plain.
	if m.oneIn(3) {
		m.files[unitFile] = "[Service]\n" + standardLines +
			"ExecStart=/usr/bin/kubelet --config-dir=" + configDir + " $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS\n"
		m.drawSurroundings(2)
		return tree
	}
	m.drawUnit()
	for range m.IntN(4) {
		m.drawDropIn()
	}
	m.drawEnvironmentFiles()
	m.drawSurroundings(8)
	return tree
}

func (m treeMaker) oneIn(n int) bool { return m.IntN(n) == 0 }

func (m treeMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

// mostly returns usual, except one time in n.
func (m treeMaker) mostly(n int, usual string, others ...string) string {
	if m.oneIn(n) {
		return m.pick(others...)
	}
	return usual
}

const (
	adminUnits    = "/etc/systemd/system"
	packagedUnits = "/usr/lib/systemd/system"
	extraArgsFile = "/etc/default/kubelet"
	wrapperScript = "/opt/node/start"
	standardLines = "EnvironmentFile=-" + flagsFile + "\nEnvironmentFile=-" + extraArgsFile + "\n"
)

func (m treeMaker) unitDir() string {
	return m.pick(adminUnits, adminUnits, packagedUnits, "/run/systemd/system", "/usr/local/lib/systemd/system",
		"/etc/systemd/system.control")
}

func (m treeMaker) drawUnit() {
	const packagedUnit = packagedUnits + "/kubelet.service"
	environment := m.mostly(6, standardLines, "", "EnvironmentFile="+flagsFile+"\n")
	unit := m.serviceFile(environment + m.command() + "\n" + m.lines(2))
	switch m.IntN(14) {
	case 0: // The unit is a link to a file outside the search path, which may be gone.
		m.files["/opt/node/kubelet.service"] = unit
		link := m.unitDir() + "/kubelet.service"
		m.files[link] = testkit.Link(m.pick("/opt/node/kubelet.service", "/opt/node/gone.service"))
	case 1: // The name kubelet is an alias.
		m.files[packagedUnits+"/k8s-node.service"] = unit
		m.files[unitFile] = testkit.Link(packagedUnits + "/k8s-node.service")
	case 2: // The unit has an alias.
		m.files[packagedUnit] = unit
		m.files[adminUnits+"/k8s-node.service"] = testkit.Link("../../.." + packagedUnit)
	case 3: // A file in /etc masks or replaces the packaged unit.
		inEtc := []any{
			"", testkit.Link("/dev/null"), testkit.Link("/lib/systemd/system/kubelet.service"),
			m.serviceFile(m.command()),
		}
		m.files[packagedUnit] = unit
		m.files[unitFile] = inEtc[m.IntN(len(inEtc))]
	default:
		m.files[m.unitDir()+"/kubelet.service"] = unit
	}
}

func (m treeMaker) drawDropIn() {
	owner := m.mostly(3, "kubelet.service", "service", "k8s-node.service", "k8s-.service", "kubelet-.service")
	soundName := m.pick("10-kubeadm.conf", "10-kubeadm.conf", "20-local.conf", "9.conf", "Z.conf", "a.conf")
	name := m.unitDir() + "/" + owner + ".d/" + m.mostly(8, soundName, "x.conf.bak", ".hidden.conf")
	switch m.IntN(14) {
	case 0:
		m.files[name] = testkit.Link(m.pick("/dev/null", "/opt/node/gone.conf"))
	case 1, 2, 3, 4:
		m.files[name] = m.serviceFile(m.mostly(2, "", standardLines) + "ExecStart=\n" + m.command() + "\n" + m.lines(2))
	default:
		m.files[name] = m.serviceFile(m.lines(4))
	}
}

func (m treeMaker) drawEnvironmentFiles() {
	for _, name := range []string{extraArgsFile, "/opt/node/a.env", "/opt/node/b.env"} {
		if m.oneIn(2) {
			between := m.pick("\n", "\r\n", "\n# note \\\n", "\n;x\n", "\nnonsense\n")
			m.files[name] = m.assignment() + between + m.assignment() + m.pick("\n", "")
		}
	}
}

func (m treeMaker) drawFlagsFile() {
	first := "--cloud-provider=external"
	second := m.pick("--eviction-hard=memory.available<5%", "--node-labels=a=$X,b=%H", "--resolv-conf=")
	third := "--v=7"
	m.plainFlags = []string{first, second, third}
	odd := m.mostly(4, "", ` --a=\"x y\"`, ` --a='x y'`, ` --a=C:\\k`, ` --a=it's`, ` --a=""`, " \\\n ", "\t")
	value := first + odd + " " + second + " " + third

	before := m.mostly(8, "", "\ufeff", "export ", "  ", "# c\n", "# c \\\n", "A=1\n", "KUBELET_KUBEADM_ARGS=--old\n")
	line := before + "KUBELET_KUBEADM_ARGS" + m.mostly(10, "=", " = ")
	if odd == "" && m.oneIn(4) {
		m.files[flagsFile] = line + m.pick(value, "'"+value+"'") + "\n"
	} else {
		m.files[flagsFile] = line + `"` + value + `"` + m.mostly(8, "\n", "", "\r\n", " # c\n", "  \n")
	}
}

// serviceFile puts a section header, which may be bent, above some lines.
func (m treeMaker) serviceFile(lines string) string {
	header := m.mostly(10, "[Service]\n",
		"", "[Unit]\n", "\ufeff[Service]\n", "[Service] \n", "[service]\n", "[Service\n", "# c \\\n[Service]\n")
	return strings.ReplaceAll(header+lines, "\n", m.mostly(10, "\n", "\r\n"))
}

func (m treeMaker) lines(most int) string {
	var lines string
	for range m.IntN(most + 1) {
		lines += m.mostly(8, "", " ", "#", "; ") + m.line() + "\n"
	}
	return lines
}

func (m treeMaker) line() string {
	switch m.IntN(5) {
	case 0:
		return "Environment=" + m.pick("X=1", `"X=--a=1 --b=2" Y=y`, `X="q r"`, `'X=\"s t\"'`, "", `X=%n\x20%%`,
			"KUBELET_KUBEADM_ARGS=--v=9", "KUBELET_EXTRA_ARGS=--max-pods=5", `Y=\q X=2`, `X=%z Y=3`, `X="open`)
	case 1:
		return "Environment = X=spaced"
	case 2:
		return "EnvironmentFile=" + m.pick("", "-/opt/node/*.env", "/opt/node/a.env", "-/opt/node/[!a].env",
			"-%S/kubelet/kubeadm-flags.env", "-/var/lib/%N/*.env", `"`+flagsFile+`"`, "relative.env", "-/opt/node",
			"-/var/lib/kubelet/../kubelet/kubeadm-flags.env", "-/var//lib/./kubelet/kubeadm-flags.env",
			"-"+extraArgsFile)
	case 3:
		return "UnsetEnvironment=" + m.pick("X", "X=1", "KUBELET_KUBEADM_ARGS", "KUBELET_KUBEADM_ARGS=--v=9", "",
			"Y KUBELET_EXTRA_ARGS")
	}
	if !m.oneIn(3) {
		return "SyslogIdentifier=k"
	}
	if m.oneIn(11) {
		return m.command()
	}
	line := m.pick("ExecStart=", "Type=oneshot", "Type=exec", "ExecStartPre=/bin/true", "ExecStartPre=/opt/none",
		"ExecStartPre=-/opt/none", "[Unit]\nRequires=none.service\n[Service]", "[Install]", "nonsense",
		"TimeoutStopSec=5 \\")
	if line == "Type=oneshot" {
		m.mayBeUnknown = true // Such a service may run other commands before kubelet.
	}
	return line
}

func (m treeMaker) command() string {
	prefix := m.mostly(6, "", "-", ":", "+", "@", "!!", "-:")
	if prefix == "@" {
		m.namesItself = true
	}
	program := m.mostly(7, "/usr/bin/kubelet", "kubelet", "/bin/kubelet", wrapperScript, "/opt/kubelet", "bin/kubelet")
	if program == wrapperScript {
		m.mayBeUnknown = true
	}
	reference := m.mostly(6, "$KUBELET_KUBEADM_ARGS",
		"${KUBELET_KUBEADM_ARGS}", `"$KUBELET_KUBEADM_ARGS"`, "$$KUBELET_KUBEADM_ARGS", "--x=$KUBELET_KUBEADM_ARGS", "")
	words := slices.Concat([]string{prefix + program}, m.arguments(), []string{reference}, m.arguments())
	return "ExecStart=" + strings.Join(words, " ")
}

func (m treeMaker) arguments() []string {
	var words []string
	for range m.IntN(3) {
		usual := m.pick("$X", "$KUBELET_EXTRA_ARGS", "--a=1", "${X}", "--b=${X}-${Y}", `"--c=d e"`, "--p=%%,%n,%t",
			"$$X", "--q=$X", "\\\n", "\\\n# c\n")
		words = append(words, m.mostly(3, usual, `--e=\x41\s\101\u00e9`, `--u=\q`, `\;`, `";"`, `''`, `--s='a "b"'c`,
			`"$X"`, "$X$Y", "${X:-d}", "${X", "$", "--z=5%", "--z=%,", "%z", `"open`, ";", "#x"))
	}
	return words
}

func (m treeMaker) assignment() string {
	name := m.mostly(10, m.pick("X", "Y", "KUBELET_EXTRA_ARGS"), "KUBELET_KUBEADM_ARGS", "export X", "9X")
	usual := m.pick("--k=1", `"--k=1 --l=2"`, "", `'--k=a\b'`, `--k="a b"`)
	awkward := testkit.HardToQuote(m.Rand)
	return name + "=" + m.mostly(2, usual, awkward, `"`+awkward+`"`, "\xff")
}
