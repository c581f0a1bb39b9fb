package shell

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// memory maps paths to the files' text. What is under /run is undecided.
type memory map[string]string

func (m memory) Stat(name string) File {
	name = path.Clean(name)
	file := File{Kind: Absent, Path: name}
	content, exists := m[name]
	switch {
	case name == nullDevice:
		file.Kind = Device
	case strings.HasPrefix(name, "/run/"):
		file.Kind = Undecided
	case slices.Contains([]string{"/", "/bin", "/etc", "/etc/d", "/run"}, name):
		file.Kind = Directory
	case exists:
		file = File{Kind: Regular, Path: name, Executable: path.Dir(name) == "/bin", Empty: content == ""}
	}
	return file
}

func (m memory) Read(name string) (string, error) {
	if content, exists := m[name]; exists {
		return content, nil
	}
	return "", fs.ErrNotExist
}

func (m memory) Glob(pattern string) ([]string, bool) {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(name string) bool {
		matches, _ := path.Match(pattern, name)
		return !matches
	}), true
}

func runScript(dialect Dialect, script string) *Shell {
	sh := New(Config{
		Files: memory{
			"/bin/k":     "",
			"/bin/other": "",
			"/bin/nice":  "",
			"/etc/env":   "# A comment.\nE=\"--e=1 --f=2\"\n",
			"/etc/d/1":   "D=one",
			"/etc/d/2":   "D=\"$D two\"; return; D=never",
			"/etc/self":  ". /etc/self",
		},
		Dialect:     dialect,
		Dir:         "/",
		Environment: map[string]flags.Word{"IN": {Text: "a  b"}, "NODE": {Text: "%H", Computed: true}},
		Args:        flags.Words(pos.Origin{File: "unit", Line: 7}, "x", "y z"),
	})
	sh.Run(flags.Word{Text: script, Origin: pos.Origin{File: "/script"}})
	return sh
}

func TestArgumentsOfTheLaunch(t *testing.T) {
	for _, c := range []struct{ name, script, args string }{
		{"quoted arguments", `exec k "$@"`, "x|y z"},
		{"split arguments", `exec k $@ "$*" $#`, "x|y|z|x y z|2"},
		{"no arguments", `set --; exec k "$@" end`, "end"},
		{"arguments inside a word", `exec k "<$@>"`, "<x|y z>"},
		{"shift and set", `shift; set -- "$@" w; k "$@"`, "y z|w"},
		{"field splitting", `exec k $IN "$IN" -${IN}- $NONE "$NONE"`, "a|b|a  b|-a|b-|"},
		{"quotes in a value stay", `A='"p q"'; exec k $A`, `"p|q"`},
		{"backslashes", `exec k a\ b "c\d\"\$" '\e'`, `a b|c\d"$|\e`},
		{"continued lines", "exec k a\\\nb \\\n \"c\\\nd\"", "ab|cd"},
		{"a commented line in a command", "exec k a \\\n  # b \\\n  c", "a"},
		{"a comment before a backslash", "exec k a # note \\\n  b", "a"},
		{"an assignment before such a comment", "A=1 # x \\\nB=2 # y \\\n# z \\\nexec k $A $B", "1|2"},
		{"a # that begins no comment", "exec k a#b \\\n \"c #d\\\n\" $# \\\n e", "a#b|c #d|2|e"},
		{"a continuation after a backslash", "exec k a\\\\\\\nb", `a\b`},
		{"nice", `exec nice -n -5 nice --adjustment=2 k -n a`, "-n|a"},
		{"defaults", `Z=; exec k ${N:-a b} "${Z-c}" ${Z:-d} ${IN:+e} ${N+f} "${N:+g}"`, "a|b||d|e|"},
		{"an assigned default", `: ${N:=v}; exec k $N`, "v"},
		{"trimming", `P=/a/b.c.d; exec k ${P#*/} ${P##*/} ${P%.*} ${P%%.*}`, "a/b.c.d|b.c.d|/a/b.c|/a/b"},
		{"eval", `A='"p q" $IN'; eval exec k "$A"`, "p q|a|b"},
		{"sourcing", `[ -f /etc/env ] && . /etc/env; [ -f /etc/no ] && . /etc/no; exec k $E`, "--e=1|--f=2"},
		{"a folder of files", `for f in /etc/d/* /etc/x*; do [ -r $f ] || continue; . $f; done; exec k $D`, "one|two"},
		{"branches", `if [ -z "$IN" ]; then A=1; elif ! [ $# -gt 2 ]; then A=2; else A=3; fi; exec k $A`, "2"},
		{"case", `case $1 in "*"|y) A=1;; [w-z]) A=2;; *) A=3;; esac; exec k $A`, "2"},
		{"functions", `A=o; f() { local A=$1; B=$A; return; B=no; }; f i; exec k $A $B $1`, "o|i|x"},
		{"export does not split", `export A=$IN; exec k "$A"`, "a  b"},
		{"a subshell keeps its changes", `A=1; (A=2; exit 1) || B=3; exec k $A $B`, "1|3"},
		{"an unknown value that is not used", `H=$(hostname); grep -q a /b && U=1; exec k a`, "a"},
		{"a failure that is caught", `set -eu; swapoff -a || true; [ -f /no ] && exit; exec k a`, "a"},
		{"a folder that the script makes", `mkdir -p /a/b; exec k a >>/a/b/log 2>&1`, "a"},
		{"a flag that looks like a pattern", `exec k --a=[::] --b=*`, "--a=[::]|--b=*"},
		{"set -u and a variable that is set", `set -u; A=0; grep -q a /b && A=1 B=1; echo $A ${B-}; exec k a`, "a"},
		{"generous limits", `ulimit -n 65536; ulimit -Hl unlimited; ulimit -c 0; ulimit -n; exec k a`, "a"},
		{"an unrelated link and folder", `mkdir /etc/new; set -e; ln -sf /etc/env /etc/link; exec k a`, "a"},
		{"a carriage return", "A=1\r\nexec k $A", "1\r"},
		{"source under dash does nothing", `source /etc/env; exec k a $E`, "a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			sh := runScript(Dash, c.script)
			require.Empty(t, sh.WhyUnknown)
			require.NotNil(t, sh.Launch)
			assert.Equal(t, "/bin/k|"+c.args, strings.Join(flags.Texts(sh.Launch.Argv), "|"))
		})
	}
}

func TestBashExtensions(t *testing.T) {
	sh := runScript(Bash, `set -euo pipefail; [[ -f /etc/env ]] && source /etc/env
		export A=$IN; A+=c; [[ $A == a* ]] || exit 1; exec k $E "$A"`)
	require.Empty(t, sh.WhyUnknown)
	assert.Equal(t, []string{"/bin/k", "--e=1", "--f=2", "a  bc"}, flags.Texts(sh.Launch.Argv))
	assert.NotEmpty(t, runScript(Bash, `exec k {a,b}`).WhyUnknown)
	assert.NotEmpty(t, runScript(Bash, `A=(a b); exec k "${A[@]}"`).WhyUnknown)
}

func TestEachArgumentKeepsItsOriginThroughEval(t *testing.T) {
	sh := runScript(Dash, ". /etc/env\nA=\"--a $E\"\neval exec k $A '\"$1\"'")
	var origins []string
	for _, arg := range sh.Launch.Argv[1:] {
		origins = append(origins, arg.String())
	}
	assert.Equal(t, []string{"/script:2", "/etc/env:2", "/etc/env:2", "unit:7"}, origins)
}

func TestScriptsThatStop(t *testing.T) {
	for _, c := range []struct{ name, script, fault string }{
		{"a missing sourced file", ". /no", "/no does not exist"},
		{"a required variable", ": ${N:?}", "N is not set"},
		{"set -u", "set -u; A=$N", "N is not set, and set -u is in force"},
		{"set -e", "set -e; [ -d /no ]", "the command on this line ends with a failure"},
		{"a missing log folder", "exec >/no/log", "the folder /no does not exist"},
		{
			"a < under eval", "A='a<b'; eval exec k $A",
			`the shell takes < for a redirection from "b", which does not exist`,
		},
		{
			"a huge argument", "A=x\n" + strings.Repeat("A=$A$A\n", 17) + "exec k $A",
			"argument 1 is over the kernel's limit of 131072 bytes",
		},
		{
			"a huge variable", "export A=x\n" + strings.Repeat("A=$A$A\n", 17) + "exec k",
			"the variable A is over the kernel's limit of 131072 bytes",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			sh := runScript(Dash, c.script+"\nexec k")
			assert.Empty(t, sh.WhyUnknown)
			assert.Nil(t, sh.Launch)
			assert.Equal(t, c.fault, sh.Fault.Text)
		})
	}
}

func TestWhatIsDynamicIsUnknown(t *testing.T) {
	const (
		condition = "a condition that only the booted machine can decide"
		tooLarge  = "a script that is too large or too deeply nested"
		value     = ", a value that only the booted machine knows"
	)
	for _, c := range []struct{ name, script, why string }{
		{"a program's output", "exec k $(cat /etc/env)", "$(cat /etc/env)" + value},
		{"an inherited unknown", "exec k $NODE", "%H" + value},
		{"a variable of the machine", "exec k $HOME", "$HOME" + value},
		{"an assignment in an unsure branch", "grep -q a /b && A=1; exec k $A", "1" + value},
		{"an exit in an unsure branch", "[ -f /run/x ] || exit", condition},
		{"arguments set in an unsure branch", "[ -f /run/x ] && set --", condition},
		{"an unsure command under set -e", "set -e; modprobe x", "a command that may fail under set -e"},
		{"another program first", "other", "what /bin/other does"},
		{"another program in $(...)", "A=$(other)", "what other does"},
		{"set -u and an unsure branch", "set -u; grep -q a /b && A=1; echo $A", "whether A is set, under set -u"},
		{"set -u and an unsure unset", "set -u; A=1; id && unset A; echo $A", "whether A is set, under set -u"},
		{"set -u and the machine", "set -u; echo $HOME", "whether HOME is set, under set -u"},
		{"a tight limit", "ulimit -n 3", "a limit that may be too tight for kubelet"},
		{"an unknown limit", "ulimit -n $(nproc)", "a limit that may be too tight for kubelet"},
		{"a program run by ip", "ip netns exec a k", "what ip does"},
		{"a new link", "ln -sf /a /etc/env; . /etc/env", "/etc/env, a file that only the booted machine has"},
		{"a write through a link", "ln -sf /etc /l; echo >/l/env", "a change through the new link /l"},
		{"an unknown flag name", "exec k --$(hostname)=1", "--$(hostname)=1" + value},
		{"a flag in an unknown variable", `A="--a=$(hostname)"; exec k $A`, "--a=$(hostname)" + value},
		{"nice with an unknown step", "exec nice -n $(nproc) k", "$(nproc)" + value},
		{"a pipeline", "k | other", "what k does"},
		{"a background job", "k &", "a background job"},
		{"a file from the boot", ". /run/env", "/run/env, a file that only the booted machine has"},
		{"a file that it wrote", "echo >/etc/env; . /etc/env", "/etc/env, a file that only the booted machine has"},
		{"a changed IFS", "IFS=,; exec k $IN", "a changed IFS"},
		{"a waiting loop", "until [ -f /no ]; do sleep 1; done", "a loop"},
		{"a long sleep", "sleep 600", "what sleep does"},
		{"endless doubling", "A=x\n" + strings.Repeat("A=$A$A\n", 60), tooLarge},
		{"endless recursion", "f() { f; f; }; f", tooLarge},
		{"endless sourcing", ". /etc/self", tooLarge},
		{"endless eval", `A='eval "$A"'; eval "$A"`, tooLarge},
		{"deep parentheses", strings.Repeat("$((", 80_000), tooLarge},
		{"nested loops", strings.Repeat("for a in 1 2 3 4; do ", 30) + ":" + strings.Repeat("; done", 30), tooLarge},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.why, runScript(Dash, c.script+"\nexec k").WhyUnknown.Text)
		})
	}
}

func TestWhichUnknownValuesMaySplitIntoFlags(t *testing.T) {
	for script, isOpen := range map[string]bool{
		`k --a="$(cat /b)"`:                       false,
		`k "--a=${HOME%/*}/b"`:                    false,
		`export A=$(hostname -i); k --a=$A`:       false,
		`k --a=$(cat /b)`:                         true,
		`k --a=${HOME:-b}`:                        true,
		`k "--a=${HOME:+"$@"}"`:                   true,
		`k --a=$(hostname -I)--`:                  true,
		`k --a=$(hostname --help)`:                true,
		`IFS=.; k --a=$(hostname)`:                true,
		`A="b --c $(hostname)"; k --a=$A`:         true,
		`A="b --"; id && A=$(hostname); k --a=$A`: true,
		`hostname() { :; }; k --a=$(hostname)`:    true,
	} {
		sh := runScript(Dash, script)
		require.NotNil(t, sh.Launch, "%s: %s", script, sh.WhyUnknown.Text)
		assert.True(t, sh.Launch.Argv[1].Computed, script)
		assert.Equal(t, isOpen, sh.Launch.FirstOpen == 1, script)
	}
}

func TestUnreadAssignments(t *testing.T) {
	unread := runScript(Dash, "A=1\nA=2\nB=3\nexec k $A").Unread()
	require.Len(t, unread, 2)
	assert.Equal(t, Assignment{"A", flags.Word{Text: "1", Origin: pos.Origin{File: "/script", Line: 1}}}, unread[0])
	assert.Equal(t, "B", unread[1].Name)
}

func FuzzScript(f *testing.F) {
	f.Add(`[ -f /etc/env ] && . /etc/env; A="${E:-x} ${1#a}"; eval exec k $A "$@" 2>&1`, uint8(Dash))
	f.Add(`f() { local a=$(id); case $1 in x*) return;; esac; }; for i in /etc/d/*; do f $i; done; k`, uint8(Busybox))
	f.Add(`export A+=b c; [[ ! -f $A ]] || { mkdir -p /a; cd /a; }; unset A; B=1 exec k "${@}"`, uint8(Bash))
	f.Fuzz(func(t *testing.T, script string, dialect uint8) {
		began := time.Now()
		sh := runScript(Dialect(dialect)%(Bash+1), script)
		require.Less(t, time.Since(began), 10*time.Second)
		if sh.Launch != nil {
			require.True(t, path.IsAbs(sh.Launch.Argv[0].Text))
			for _, arg := range sh.Launch.Argv {
				require.True(t, !arg.Computed || flagStart().MatchString(arg.Text), arg.Text)
			}
		}
		require.Nil(t, runScript(Dash, "exit\n"+script).Launch)
	})
}
