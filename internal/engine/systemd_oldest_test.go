package engine

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// keysOf219 lists settings that systemd 219 and 239 both know, each in a section in which both read it.
var keysOf219 = map[string][]string{
	"[Unit]":    {"Description", "Documentation", "Wants", "After"},
	"[Service]": {"Type", "ExecStart", "Restart", "RestartSec", "StartLimitInterval", "Environment", "EnvironmentFile"},
	"[Install]": {"WantedBy"},
}

// In 219 a word is quoted as a whole or not at all, and there is no \u escape.
var wordsOf219 = func() *regexp.Regexp {
	const escape = `\\["\\]|\\x[0-9a-f]{2}`
	const word = `("([^"\\]|` + escape + `)*"|([^ "'\\]|` + escape + `)+)`
	return regexp.MustCompile(`^(` + word + `( |$))*$`)
}()

// faultsIn219 lists what systemd 219 would ignore in a unit file, or would read differently from later releases.
func faultsIn219(content string) []string {
	var faults []string
	for line := range strings.Lines(content) {
		if len(line) >= 2048 {
			faults = append(faults, "a line is too long")
		}
	}
	var section string
	for line := range strings.SplitSeq(strings.ReplaceAll(content, "\\\n", " "), "\n") {
		key, value, _ := strings.Cut(line, "=")
		hasWords := key == "ExecStart" || key == "Environment"
		switch {
		case line == "" || strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "["):
			section = line
		case !slices.Contains(keysOf219[section], key):
			faults = append(faults, "unknown under "+section+": "+line)
		case hasWords && !wordsOf219.MatchString(value):
			faults = append(faults, "badly quoted: "+line)
		case key == "ExecStart" && slices.Contains(strings.Fields(value), `";"`):
			faults = append(faults, "taken for two commands: "+line)
		}
	}
	return faults
}

func TestTheModelOf219FindsEachFault(t *testing.T) {
	for _, line := range []string{
		"StartLimitIntervalSec=0", `Environment="a"" b"`, `Environment=A="b c"`, `ExecStart=-"/a b"`,
		`ExecStart=/a ";"`, "ExecStart=/a" + strings.Repeat(" --v=2", 400),
	} {
		assert.Len(t, faultsIn219("[Service]\n"+line+"\n"), 1, line)
	}
}

func asExtraArgs(args []string) options {
	var list []any
	for _, arg := range args {
		list = append(list, arg)
	}
	return options{"extra_args": list}
}

func TestWeWriteOnlyWhatSystemd219Reads(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 19))
	var many []string
	for n := range 80 {
		many = append(many, fmt.Sprintf("--node-labels=label%d=value", n))
	}
	var awkward []string
	for n := range 40 {
		awkward = append(awkward, fmt.Sprintf("--a%d=%s", n, testkit.HardToQuote(random)))
	}
	// This command is wired and lacks --config, so the override must repeat it.
	repeated := func(program, args string) testkit.Tree {
		return testkit.Tree{unitFile: "[Service]\nEnvironmentFile=-" + flagsFile +
			"\nExecStart=" + program + " " + args + " $KUBELET_KUBEADM_ARGS\n"}
	}
	setsExtraArgs := testkit.Tree{unitFile: wiredUnit + "Environment=KUBELET_EXTRA_ARGS=--v=2\n"}
	for name, c := range map[string]struct {
		files testkit.Tree
		with  options
		// want lists arguments that must reach kubelet.
		want []string
	}{
		"no unit":           {with: options{"environment": "A=b"}},
		"no restart policy": {files: testkit.Tree{unitFile: "[Service]\nType=oneshot\nExecStart=/usr/bin/kubelet\n"}},
		"prefix and space":  {files: repeated(`"-/my bin/kubelet"`, ""), with: options{"kubelet_path": "/my bin/kubelet"}},
		"semicolon":         {files: repeated("/usr/bin/kubelet", `--provider-id \;`), want: []string{";"}},
		"long command":      {files: repeated("/usr/bin/kubelet", strings.Join(many, " \\\n")), want: many},
		"long variable":     {files: setsExtraArgs, with: asExtraArgs(many), want: many},
		"awkward variable":  {files: setsExtraArgs, with: asExtraArgs(awkward), want: awkward},
	} {
		t.Run(name, func(t *testing.T) {
			i := linuxImage(t, testkit.Tree{"/my bin/kubelet": kubeletOf("v1.99.0")}, c.files)
			i.write("/usr/bin/kubelet", kubeletOf("v1.99.0")) // A release this new may have any flag.
			result := i.install(c.with)
			assert.Subset(t, result.Argv, c.want)
			checked := 0
			for _, change := range result.Changes {
				if change.Kind == "file" && strings.HasPrefix(change.Name, unitFile) {
					assert.Empty(t, faultsIn219(change.After), change.Name)
					checked++
				}
			}
			require.Positive(t, checked)
			assert.False(t, i.install(c.with).Changed)
		})
	}
}

func TestAnOlderSystemdIgnoresALaterKindOfOutput(t *testing.T) {
	for _, c := range []struct {
		release, kind string
		want          finding.Code
	}{
		{"239", "append", finding.LineIgnored.Code},
		{"240", "append", finding.ServiceBroken.Code},
		{"247", "truncate", finding.LineIgnored.Code},
		{"248", "truncate", finding.ServiceBroken.Code},
	} {
		library := testkit.Tree{"/usr/lib/systemd/libsystemd-shared-" + c.release + ".so": ""}
		result := soundImage(t, library, serviceLines("StandardOutput="+c.kind+":/gone/log")).verify(nil)
		each(t, result, c.want)
		assert.Equal(t, c.want == finding.LineIgnored.Code, result.Verdict == report.Wired, result.Text(false))
	}
}
