package ask

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

// sources puts each argument on a line of its own.
func sources(args ...string) kubeletconfig.Sources {
	words := flags.Words(pos.Origin{File: "unit"}, args...)
	for i := range words {
		words[i].Line = i + 1
	}
	return kubeletconfig.Sources{Minor: 34, Args: words}
}

func TestNoArgumentsGetPastTheStops(t *testing.T) {
	pieces := []string{
		"--", "-", "", "word", "--root-dir", "--lock-file=/l", "--lock_file", "--client-ca-file=",
		"--future", "-v", "-h",
		"--exit-on-lock-contention=false", "--version=false", "--tls-cert-file=", "--cert-dir=/etc", "--config", "--=",
	}
	random := rand.New(rand.NewPCG(1, 1))
	prepared := 0
	for range 5000 {
		args := make([]string, random.IntN(5))
		for i := range args {
			args[i] = pieces[random.IntN(len(pieces))]
		}
		question, err := Prepare(sources(args...), "/t")
		if err != nil {
			continue
		}
		prepared++
		for _, arg := range question.Args {
			require.Regexp(t, "^--[^=]+=", arg, "%q", args)
		}
		settings := flags.Meaning(question.Args)
		require.Equal(t, "true", settings.Value("exit-on-lock-contention"), "%q", args)
		require.Empty(t, settings.Value("lock-file"), "%q", args)
		for _, name := range strings.Fields("root-dir cert-dir tls-cert-file tls-private-key-file client-ca-file") {
			require.True(t, strings.HasPrefix(settings.Value(name), "/t/"), "%q", args)
		}
		for _, file := range question.Files {
			require.True(t, strings.HasPrefix(file.Path, "/t/"), "%q", args)
		}
	}
	assert.Greater(t, prepared, 1000)
}

func TestWhenKubeletIsNotAsked(t *testing.T) {
	for cause, given := range map[string]kubeletconfig.Sources{
		"unproved on Windows":      {Minor: 34, Windows: true},
		"only from 1.29":           {Minor: 25},
		"worked out at each start": {Minor: 34, Args: []flags.Word{{Text: "--v=%i", Computed: true}}},
		"is not a flag":            sources("--", "--v=1"),
		"exit before it validates": sources("--version"),
		"--root-dir has no value":  sources("--root-dir"),
	} {
		_, err := Prepare(given, "/t")
		assert.ErrorContains(t, err, cause)
	}
}

func TestRead(t *testing.T) {
	given := sources("--config=/c", "--config-dir=/d", "--node-labels=k8s.io/a=b", "--node-labels=c=d", "--old",
		"--feature-gates=Gone=true", "--manifest-url-header=hunter2")
	given.DropIns = []kubeletconfig.File{{Path: "/d/1.conf", Content: []byte("kind: x\nmaxPods: -1\n")}}
	question, err := Prepare(given, "/t")
	require.NoError(t, err)
	const failed = `E1 run.go:72] "command failed" err=`
	refused := func(complaint, flag, field, file string, line int) Answer {
		return Answer{Verdict: Refused, Complaint: complaint, Flag: flag, Field: field,
			Origin: pos.Origin{File: file, Line: line}}
	}
	for name, c := range map[string]struct {
		output string
		status int
		want   Answer
	}{
		"first stop": {failed + `"unable to load client CA file /t/absent/client-ca: x"`, 1, Answer{Verdict: Accepted}},
		"JSON log": {`{"msg":"command failed","err":"unable to load client CA file /t/absent/client-ca"}`, 1,
			Answer{Verdict: Accepted}},
		"a stand-in":     {"", 0, Answer{}},
		"killed":         {failed + `"x"`, -1, Answer{}},
		"another panic":  {"panic: out of memory", 2, Answer{}},
		"a stop is gone": {failed + `"unknown flag: --lock-file"`, 1, Answer{Complaint: "unknown flag: --lock-file"}},
		"a flag":         {failed + `"unknown flag: --old"`, 1, refused("unknown flag: --old", "old", "", "unit", 5)},
		"several lines": {failed + "<\n\twith --node-labels: [k8s.io/a]\n\tmore\n >\n", 1,
			refused("with --node-labels: [k8s.io/a] more", "node-labels", "", "unit", 3)},
		"a gate": {failed + `"unrecognized feature gate: Gone"`, 1,
			refused("unrecognized feature gate: Gone", "", "featureGates.Gone", "unit", 6)},
		"a field": {failed + `"maxPods (--max-pods) -1, path: &TypeMeta{}"`, 1,
			refused("maxPods (--max-pods) -1", "", "maxPods", "/d/1.conf", 2)},
		"a file": {failed + `"path: /t/conf.d/000000.conf"`, 1, refused("path: /d/1.conf", "", "", "/d/1.conf", 0)},
		"a secret": {failed + `"invalid argument \"hunter2\" for \"--manifest-url-header\" flag"`, 1,
			refused("invalid argument for --manifest-url-header", "manifest-url-header", "", "unit", 7)},
	} {
		assert.Equal(t, c.want, question.Read(c.output, c.status), name)
	}
}
