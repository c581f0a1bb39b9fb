package buildertests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const templateMarker = "only-the-template-has-this"

func markedPool(arguments string) string {
	return "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nmetadata: {name: workers}\nspec:\n" +
		"  files: [{path: /etc/cloud.json, content: " + templateMarker + "}]\n" +
		"  joinConfiguration: {nodeRegistration: {name: '{{ ds.meta_data.instance_id }}', " +
		"kubeletExtraArgs: {" + arguments + "}}}\n"
}

func verifyHere(t *testing.T, args ...string) report.Result {
	t.Helper()
	command := append([]string{lab.Repo("bin/kubeletsvc"), "verify", "--format=json"}, args...)
	return lab.ParseResult(t, lab.Run(t, command...))
}

func TestTemplatesNeverLeaveTheHost(t *testing.T) {
	all := []string{"packer-ssh", "ansible-ssh", "packer-winrm", "ansible-winrm"}
	forEach(t, sample(all, "packer-ssh", "ansible-ssh"), func(t *testing.T, name string) {
		tool, connection, _ := strings.Cut(name, "-")
		front := map[string]lab.Front{"packer": lab.Packer, "ansible": lab.Ansible}[tool]
		var g lab.Guest
		system := "linux"
		if connection == "ssh" {
			g = lab.NewLinux(t, "systemd")
		} else {
			g, system = lab.NewWindows(t).Serve(t), "windows"
			write(t, g, "/k/kubeadm.exe", testkit.WindowsProgram)
		}
		write(t, g, "/lab/uploads", "")
		require.NoError(t, os.Chmod(g.Path("/lab/uploads"), 0o666))
		folder := t.TempDir()
		options := lab.Options{
			"kubeadm_config": []string{folder + "/pools"}, "profile_file": folder + "/out/node.profile",
			"require_flags": []string{"--max-pods=50"}, "guest_binary": lab.Build(t, system, "builder-tests/programs/spy"),
		}

		before := g.Listing(t)
		lab.Put(t, folder+"/pools/a.yaml", markedPool("max-pods: '50', network-plugin: cni"))
		failed, _ := front(t, g, true, options)
		assert.Equal(t, folder+"/pools/a.yaml:6", requireFinding(t, failed, finding.FlagRejected.Code).Origin().String())
		assert.True(t, failed.RolledBack)
		assert.Equal(t, before, g.Listing(t), "a join that fails must leave the guest as it was")

		lab.Put(t, folder+"/pools/a.yaml", markedPool("max-pods: '50'"))
		passed, _ := front(t, g, true, options)
		requireWired(t, passed, report.Live)
		assert.True(t, passed.Changed)
		assert.Contains(t, passed.Joins[0].Argv, "--hostname-override={{ ds.meta_data.instance_id }}")
		assert.False(t, install(t, g).Changed, "the install must have been kept")

		later := verifyHere(t, "--root", folder+"/out/node.profile", "--kubeadm-config", folder+"/pools")
		assert.Equal(t, passed.Joins, later.Joins)
		uploads := lab.Get(t, g.Path("/lab/uploads"))
		assert.Equal(t, 2, strings.Count(uploads, "--max-pods=50"), "the spy must have seen the options")
		assert.False(t, strings.Contains(uploads, templateMarker) || strings.Contains(uploads, folder))
	})
}

func TestCheckModeJudgesTemplatesAndWritesNothing(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	folder := t.TempDir()
	lab.Put(t, folder+"/a.yaml", markedPool(""))
	before := g.Listing(t)
	task := fmt.Sprintf("- kubeletsvc.node.kubelet_service: {kubeadm_config: %[1]s/a.yaml, profile_file: %[1]s/p}\n"+
		"  register: result\n- debug: {var: result}", folder)
	printed := lab.Play(t, g.AnsibleVars(), task, "--check", "--diff").OK(t)
	assert.Contains(t, printed, "changed=1")
	assert.Contains(t, printed, "+ExecStart=")
	assert.Contains(t, printed, "--hostname-override={{ ds.meta_data.instance_id }}")
	assert.NoFileExists(t, folder+"/p")
	assert.Equal(t, before, g.Listing(t))
}

// comparison counts the pools, or the images without any, whose profile could not answer.
type comparison struct{ total, notCollected int }

// add requires the same judgement of an image and of its profile, unless the profile says what it lacks.
func (c *comparison) add(t *testing.T, about string, image, profile report.Result) {
	t.Helper()
	c.total += max(1, len(image.Joins))
	gaps := slices.DeleteFunc(slices.Clone(profile.Findings), func(f report.Finding) bool {
		return !strings.Contains(f.Message, "the profile")
	})
	if len(gaps) > 0 {
		assert.NotZero(t, profile.ExitStatus())
		t.Log(about, gaps)
		isOfOnePool := func(a, b report.Finding) bool { return a.JoinNumber == b.JoinNumber }
		c.notCollected += len(slices.CompactFunc(gaps, isOfOnePool))
		return
	}
	judgement := func(result report.Result) string {
		var findings []string
		for _, f := range result.Findings {
			findings = append(findings, fmt.Sprint(f.Severity, " ", f.Code, " ", f.Origin(), " ", f.Join))
		}
		encoded, err := json.MarshalIndent([]any{result.ExitStatus(), result.Verdict, result.Startup == report.Refused,
			result.KubeletVersion, result.Argv, findings, result.Joins}, "", " ")
		require.NoError(t, err)
		return string(encoded)
	}
	assert.Equal(t, judgement(image), judgement(profile), about)
}

func (c *comparison) requireFewGaps(t *testing.T) {
	t.Logf("%d of %d were not collected", c.notCollected, c.total)
	assert.LessOrEqual(t, c.notCollected*100, c.total)
}

// KUBELETSVC_TEMPLATES may name a folder of further templates, such as the providers' own.
func TestAGuestAndItsProfileAgree(t *testing.T) {
	forEach(t, sample([]string{"systemd", "openrc", "windows"}, "systemd"), func(t *testing.T, init string) {
		var g lab.Guest
		dir := "/lab"
		if init == "windows" {
			g, dir = lab.NewWindows(t), "C:/lab"
		} else {
			g = lab.NewLinux(t, init)
		}
		install(t, g, "--environment=plain=hunter2")
		lab.Result(t, g, "verify", "--profile-file="+dir+"/node.profile")
		lab.Result(t, g, "verify", "--profile-file="+dir+"/again.profile")
		content := lab.Get(t, g.Path("/lab/node.profile"))
		t.Logf("the profile has %d bytes", len(content))
		assert.Less(t, len(content), 500_000)
		assert.NotContains(t, content, "hunter2")
		assert.Equal(t, content, lab.Get(t, g.Path("/lab/again.profile")))

		folder := cmp.Or(os.Getenv("KUBELETSVC_TEMPLATES"), lab.Repo("examples"))
		var c comparison
		templates := lab.Run(t, "grep", "-rl", "--include=*.yaml", "kind: Kubeadm", folder).OK(t)
		for template := range strings.FieldsSeq(templates) {
			write(t, g, "/lab/t.yaml", lab.Get(t, template))
			image := lab.Result(t, g, "verify", "--verify-method=static", "--kubeadm-config="+dir+"/t.yaml")
			profile := lab.Result(t, g, "verify", "--root="+dir+"/node.profile", "--kubeadm-config="+dir+"/t.yaml")
			if image.Error == "" {
				c.add(t, template, image, profile)
			}
		}
		c.requireFewGaps(t)
	})
}

func TestAProfileKeepsWhatTheProbeSawOfAWrapper(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, "/opt/wrapper", "#!/usr/bin/perl\nexec '/usr/bin/kubelet', @ARGV;\n")
	write(t, g, unitFile, strings.Replace(wiredUnit, "/usr/bin/kubelet", "/opt/wrapper", 1))
	write(t, g, "/lab/pool.yaml", markedPool("max-pods: '50'"))
	require.Equal(t, report.Unknown, lab.Result(t, g, "verify", "--verify-method=static").Verdict)
	image := lab.Result(t, g, "verify", "--profile-file=/lab/node.profile", "--kubeadm-config=/lab/pool.yaml")
	require.Equal(t, report.Wired, image.Verdict, image.Text(false))

	var c comparison
	c.add(t, "", image, lab.Result(t, g, "verify", "--root=/lab/node.profile", "--kubeadm-config=/lab/pool.yaml"))
	c.requireFewGaps(t)
	lab.Result(t, g, "verify", "--profile-file=/lab/again.profile")
	assert.Equal(t, lab.Get(t, g.Path("/lab/node.profile")), lab.Get(t, g.Path("/lab/again.profile")))
}

func TestRandomTreesAndTheirProfilesAgree(t *testing.T) {
	t.Parallel()
	var c comparison
	for seed := range size(10, 200) {
		root, folder := t.TempDir(), t.TempDir()
		testkit.Tree{
			"/usr/bin/kubelet": testkit.Kubelet("v1.34.3"), "/usr/bin/kubeadm": testkit.Kubelet("v1.34.3"),
			"/bin/sh": testkit.Program, "/usr/bin/systemctl": testkit.Program,
		}.Write(t, root)
		tree := drawUnitTree(seed)
		tree.files.Write(t, root)
		template := kubeadmCase{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), minor: 34}
		template.generate(t, "node")
		// The template's patches are the image's files, in a place that a profile describes.
		lab.Run(t, "sh", "-c", `mkdir -p "$2"; [ ! -d "$1" ] || cp -R "$1" "$2"`, "-",
			filepath.Dir(template.file)+"/patches", root+"/etc/kubernetes").OK(t)
		lab.Put(t, template.file, strings.ReplaceAll(template.config, filepath.Dir(template.file), "/etc/kubernetes"))

		alone := verifyHere(t, "--root", root, "--profile-file", folder+"/p")
		c.add(t, tree.String(), alone, verifyHere(t, "--root", folder+"/p"))
		c.add(t, tree.String()+template.config, verifyHere(t, "--root", root, "--kubeadm-config", template.file),
			verifyHere(t, "--root", folder+"/p", "--kubeadm-config", template.file))
	}
	c.requireFewGaps(t)
}
