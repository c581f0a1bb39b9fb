package buildertests

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/startcase"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// loadCase reads a case as the product would, with more arguments at the end.
func loadCase(t *testing.T, c startcase.Case, more ...string) kubeletconfig.Node {
	_, args := stage(t, c)
	words := flags.Words(pos.Origin{File: "unit"}, append(args, more...)...)
	// An unreadable file is also among the node's faults, which the rules report.
	node, _ := kubeletconfig.LoadFor(c.Minor, tree.New(tree.Style{}, ""), words)
	return node
}

func TestRulesAgreeWithRealKubelets(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	total := size(20, 2000)
	var refused, caught int
	for seed := range total {
		c := startcase.New(uint64(seed), size(34, 30+seed%5))
		answer := realAnswer(t, c)
		if strings.Contains(answer, "cgroup v1") && !strings.Contains(answer, stoppedAtLock) {
			// kubelet has judged this machine, and not the case.
			continue
		}
		node := loadCase(t, c, stopAtLock...)
		faults := rules.Check(node.Sources).Early
		if strings.Contains(answer, stoppedAtLock) {
			assert.Empty(t, faults, "false error for seed %d: %s", seed, c)
			assert.Empty(t, differingFields(t, node, answer), "effective configuration of seed %d: %s", seed, c)
			continue
		}
		refused++
		if slices.ContainsFunc(faults, isCertain) {
			caught++
			continue
		}
		t.Logf("missed seed %d: %s%s", seed, c, ask.Question{}.Read(answer, 1).Complaint)
	}
	t.Logf("kubelet refused %d of %d cases, and the rules caught %d", refused, total, caught)
	assert.InDelta(t, 0.5, float64(refused)/float64(total), 0.25, "about half of the cases should be valid")
	assert.GreaterOrEqual(t, float64(caught), 0.98*float64(refused))
}

func TestImagePatternsAgreeWithARealKubelet(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	patterns := []string{
		"example.com/app:1", "example.com:5000/app", "example.com:5000/*", "example.com/*/app", "example.com*",
		"*", "/*", "", " app", "example.com:5000", "example.com/app@sha256:" + strings.Repeat("0", 64),
	}
	for _, pattern := range patterns[:size(2, len(patterns))] {
		config := filepath.Join(lab.PublicDir(t), "config.yaml")
		lab.Put(t, config, fmt.Sprintf(`apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletEnsureSecretPulledImages: true}
imagePullCredentialsVerificationPolicy: NeverVerifyAllowlistedImages
preloadedImagesVerificationAllowlist: [%q]
`, pattern))
		args := append([]string{"--config=" + config}, stopAtLock...)
		answer := lab.Kubelet(34).Run(t, args...).Stderr
		node, err := kubeletconfig.LoadFor(34, tree.New(tree.Style{}, ""), flags.Words(pos.Origin{}, args...))
		require.NoError(t, err)
		isValid := len(rules.Check(node.Sources).Early) == 0
		assert.Equal(t, strings.Contains(answer, stoppedAtLock), isValid, "%q: %s", pattern, answer)
		assert.Equal(t, strings.Contains(answer, "invalid image pattern"), !isValid, "%q: %s", pattern, answer)
	}
}

func TestBracesAgreeWithRealKubelets(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	const flow = "{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration}\n"
	const object = `{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}` + "\n"
	contents := []string{flow, object, "\n " + flow, "# a\n" + flow, "\ufeff" + flow, object + "# a\n", object + "---\n"}
	for _, minor := range []int{34, 31}[:size(1, 2)] {
		for _, content := range contents[:size(2, len(contents))] {
			for _, arg := range []string{"--config=" + startcase.Dir + "/d/1.conf", "--config-dir=" + startcase.Dir + "/d"} {
				c := startcase.Case{Minor: minor, Args: []string{arg}, Files: map[string]string{"d/1.conf": content}}
				isValid := len(rules.Check(loadCase(t, c, stopAtLock...).Sources).Early) == 0
				assert.Equal(t, strings.Contains(realAnswer(t, c), stoppedAtLock), isValid, "1.%d %s %q", minor, arg, content)
			}
		}
	}
}

// differingFields compares our effective configuration with the one that kubelet logged.
func differingFields(t *testing.T, node kubeletconfig.Node, answer string) []string {
	_, printed, found := strings.Cut(answer, "configuration=<")
	if !found {
		_, printed, _ = strings.Cut(answer, `"configuration":`)
	}
	if main := node.Sources.Main; main != nil {
		printed = strings.ReplaceAll(printed, startcase.Dir, filepath.Dir(main.Path))
	}
	var logged map[string]any
	require.NoError(t, json.NewDecoder(strings.NewReader(printed)).Decode(&logged), answer)
	logged["resolvConf"] = logged["ResolverConfig"]
	fields := asInAFile(logged, "", node.Sources.Minor).(map[string]any)
	theirs := kubeletconfig.Document{Fields: fields}.Flatten("")

	var differing []string
	for _, field := range tables.Fields().In(node.Sources.Minor) {
		paths := []string{field.Name}
		if field.Type == tables.Pairs {
			paths = nil
			for _, key := range append(theirs.Keys(field.Name), node.Effective.Keys(field.Name)...) {
				paths = append(paths, field.Name+"."+key)
			}
		}
		for _, path := range paths {
			if _, isLogged := theirs[path]; !isLogged && field.Type != tables.Pairs {
				theirs[path] = kubeletconfig.Setting{}
			}
			// kubelet hides the values of the headers.
			ours := node.Effective.Meaning(path)
			if actual := theirs.Meaning(path); ours != actual && actual != "<masked>" {
				differing = append(differing, fmt.Sprintf("%s: ours %q, kubelet's %q", path, ours, actual))
			}
		}
	}
	return differing
}

// asInAFile gives the keys of kubelet's internal type the case that they have in a file.
func asInAFile(value any, path string, minor int) any {
	if items, isList := value.([]any); isList {
		for i, item := range items {
			items[i] = asInAFile(item, path+"[]", minor)
		}
	}
	object, isObject := value.(map[string]any)
	if field, _ := tables.Fields().Find(path, minor); !isObject || field.Type == tables.Pairs {
		return value
	}
	renamed := map[string]any{}
	for key, member := range object {
		for _, name := range tables.Fields().Names(minor) {
			if strings.EqualFold(name, strings.TrimPrefix(path+"."+key, ".")) {
				renamed[name[len(name)-len(key):]] = asInAFile(member, name, minor)
			}
		}
	}
	return renamed
}

// TestAskingARealKubelet checks that the stops hold and that the answer is read rightly, on the same random cases.
func TestAskingARealKubelet(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	for seed := range size(8, 60) {
		c := startcase.New(uint64(seed), size(34, 30+seed%5))
		question, err := ask.Prepare(loadCase(t, c).Sources, lab.PublicDir(t))
		var answer ask.Answer
		if err == nil {
			for _, file := range question.Files {
				lab.Put(t, file.Path, string(file.Content))
			}
			output := lab.Kubelet(c.Minor).Run(t, question.Args...)
			answer = question.Read(output.Stderr, output.Status)
			require.NotEqual(t, ask.NoAnswer, answer.Verdict, "seed %d: %s%s", seed, c, output)
			require.NotContains(t, output.Stderr, "Kubelet version", "kubelet passed the first stop")
		}
		isValid := strings.Contains(realAnswer(t, c), stoppedAtLock)
		assert.Equal(t, isValid, answer.Verdict == ask.Accepted, "seed %d: %s%+v", seed, c, answer)
	}
}

func isCertain(f finding.Finding) bool { return f.Certainty == finding.Certain }
