package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
)

func run(args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = Program{Engine: engine.Run}.Run(args, Streams{In: os.Stdin, Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func TestOperations(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{
		"/usr/bin/kubelet":   testkit.Program,
		"/usr/bin/systemctl": "#!",
		"/options.json":      "\ufeff" + `{"extra_args": ["--port=1"], "environment": {"A": "b"}}`,
	}.Write(t, root)
	status, stdout, _ := run("verify", "--root", root, "--report-file", root+"/report.xml")
	assert.Equal(t, 1, status)
	assert.NotContains(t, stdout, "\x1b", "no colour off a terminal")
	assert.FileExists(t, root+"/report.xml")

	status, _, _ = run("install", "--root", root, "--options", root+"/options.json",
		"--extra-args=--v=2 --max-pods=5", "--extra-args", "--root-dir=/a b", "--start-at-boot=false")
	require.Zero(t, status)
	content, _ := os.ReadFile(filepath.Join(root, "etc/default/kubelet"))
	assert.Equal(t, "KUBELET_EXTRA_ARGS=--v=2 --max-pods=5 \"--root-dir=/a b\"\n", string(content))
	assert.FileExists(t, root+"/etc/kubeletsvc/kubelet.env")

	_, stdout, _ = run("remove", "--root", root, "--dry-run")
	assert.Contains(t, stdout, "would remove")
	assert.FileExists(t, root+"/etc/default/kubelet")
}

func TestARelativeKubeletPathNeedsThereToBeNoRoot(t *testing.T) {
	c := &call{operation: "verify"}
	request, err := c.decode(map[string]any{"kubelet_path": "./kubelet"})
	require.NoError(t, err)
	folder, _ := os.Getwd()
	assert.Equal(t, filepath.Join(folder, "kubelet"), request.Spec.KubeletPath)
	_, err = c.decode(map[string]any{"kubelet_path": "./kubelet", "root": "/image"})
	assert.ErrorContains(t, err, "not an absolute path")
}

func TestFlags(t *testing.T) {
	dir := t.TempDir()
	testkit.Tree{"/some": `KUBELET_KUBEADM_ARGS="--a=<é"`, "/none": `KUBELET_KUBEADM_ARGS=""`}.Write(t, dir)
	_, stdout, _ := run("flags", dir+"/some")
	assert.JSONEq(t, `["--a=<é"]`, stdout)
	_, stdout, _ = run("flags", dir+"/none")
	assert.Equal(t, "[]\n", stdout)
}

func TestBadInputIsExit2AndNamesTheCause(t *testing.T) {
	for cause, args := range map[string][]string{
		"Usage":                            {},
		"unknown command":                  {"instal"},
		"unknown option --bogus; see":      {"verify", "--bogus"},
		"--stirct; did you mean --strict?": {"verify", "--stirct"},
		"-root; did you mean --root?":      {"verify", "-root=x"},
		"needs an argument: --root":        {"verify", "--root"},
		"did you mean flags-lost?":         {"explain", "flag-lost"},
		"explain lists the codes":          {"explain", "nonsense"},
		"only an install takes":            {"verify", "--extra-args=--v=2"},
		"needs the full program":           {"verify", "--root=cli.go"},
		"--root takes one value":           {"verify", "--root=a", "--root=b"},
		"--options takes one value":        {"verify", "--options=a", "--options=b"},
		"item 2 gives an earlier variable": {"install", "--root=a", "--environment=A=1", "--environment=A=2"},
		"--strict takes one value":         {"verify", "--strict", "--strict=false"},
		"--kubelet-config takes one value": {"install", "--root=a", "--kubelet-config=a: 1", "--kubelet-config=b: 2"},
		"unexpected argument":              {"install", "now"},
		"not one of text":                  {"verify", "--format=yaml"},
		"root must be a folder":            {"verify", "--root=/no/such/folder"},
		"takes one argument":               {"flags"},
	} {
		status, _, stderr := run(args...)
		assert.Equal(t, 2, status, cause)
		assert.Contains(t, stderr, cause)
	}
	_, stdout, _ := run("verify", "--format=json", "--verify-method=guess")
	assert.Contains(t, stdout, `"error": "verify_method:`)
}

func TestAMistakeReplacesAnEarlierReport(t *testing.T) {
	dir := t.TempDir()
	for _, mistake := range [][]string{{"--stirct"}, {"--rot", "x"}, {"stray"}, {"---x"}, {"--options=/absent"}} {
		testkit.Tree{"/report.json": `{"verdict": "wired"}`}.Write(t, dir)
		status, _, _ := run(slices.Concat([]string{"verify"}, mistake, []string{"--report-file", dir + "/report.json"})...)
		assert.Equal(t, 2, status, mistake)
		assert.Contains(t, testkit.ReadTree(t, dir)["/report.json"], `"error"`, mistake)
	}
}

func TestAReportNeverReplacesAnInput(t *testing.T) {
	dir := t.TempDir()
	files := testkit.Tree{"/input": "{}", "/link": testkit.Link("input")}
	files.Write(t, dir)
	for _, option := range []string{"--root", "--kubeadm-config", "--options", "--expected-config"} {
		status, _, stderr := run("verify", option, dir+"/input", "--report-file", dir+"/link")
		assert.Equal(t, 2, status, option)
		assert.Contains(t, stderr, "would be lost", option)
		assert.Equal(t, files, testkit.ReadTree(t, dir), option)
	}
}

func TestANewProfileIsNotLostToTheReport(t *testing.T) {
	t.Chdir(t.TempDir())
	status, _, stderr := run("verify", "--root=.", "--profile-file=node.json", "--report-file=./node.json")
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "is also the run's profile_file")
}

func TestEachReportFileIsWritten(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	run("verify", "--root=absent", "--root=absent", "--report-file=a b.xml", "--report-file=c.sarif")
	written := testkit.ReadTree(t, dir)
	assert.Contains(t, written["/a b.xml"], "root must be a folder")
	assert.Contains(t, written["/c.sarif"], "root must be a folder")
}

func TestStandardErrorHasNoEscapeCodes(t *testing.T) {
	const clearScreen = "\x1b[2J"
	for _, args := range [][]string{
		{"verify", "--format=json", "--options", clearScreen},
		{"verify", "--options", clearScreen},
		{"verify", "--" + clearScreen},
		{"flags", clearScreen},
	} {
		_, _, stderr := run(args...)
		assert.Contains(t, stderr, `\x1b[2J`, args)
		assert.NotContains(t, stderr, "\x1b", args)
	}
}

func TestVersion(t *testing.T) {
	for _, word := range []string{"version", "--version"} {
		_, stdout, _ := run(word)
		assert.Regexp(t, `^kubeletsvc \d`, stdout)
	}
}

func TestExplain(t *testing.T) {
	status, stdout, _ := run("explain", "flags-lost")
	assert.Zero(t, status)
	assert.Contains(t, stdout, "$KUBELET_KUBEADM_ARGS")
	_, stdout, _ = run("explain")
	assert.Regexp(t, `\n  flags-lost +kubeadm's flags do not reach kubelet\n`, stdout)
}

func TestAReportReplacesOnlyAnEarlierReport(t *testing.T) {
	dir := t.TempDir()
	inputs := testkit.Tree{
		"/pools/a.yaml": "kind: A", "/pools/b.json": `{"kind": "B"}`, "/link.xml": testkit.Link("pools/a.yaml"),
		"/image/etc/default/kubelet": "A=b", "/base.qcow2": "QFI",
	}
	inputs.Write(t, dir)
	verify := func(report string) string {
		_, _, stderr := run("verify", "--root", dir+"/image", "--kubeadm-config", dir+"/pools", "--report-file", dir+report)
		return stderr
	}
	for name := range inputs {
		assert.Contains(t, verify(name), "would be lost", name)
	}
	assert.Equal(t, inputs, testkit.ReadTree(t, dir))
	for _, name := range []string{"/image/result", "/a.json", "/a.xml", "/a.sarif", "/a.txt"} {
		verify(name)
		assert.NotContains(t, verify(name), "would be lost", name)
	}
}

func TestARepeatedKeyOfTheOptionsFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	testkit.Tree{"/a.json": `{"strict": true, "require_flags": ["strict"], "strict": false}`}.Write(t, dir)
	status, _, stderr := run("verify", "--root", dir, "--options", dir+"/a.json")
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "has strict twice")
}

func TestStandardErrorHasNoSecrets(t *testing.T) {
	const word = "https://user:hunter2@host"
	for _, args := range [][]string{{"verify", "--format=json", word}, {"verify", word}, {"explain", word}} {
		_, _, stderr := run(args...)
		assert.Contains(t, stderr, "user:(hidden)@host", args)
		assert.NotContains(t, stderr, "hunter2", args)
	}
}
