package lab

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// ImageBuilder is a throw-away copy of the folder images/capi of a kubernetes-sigs/image-builder checkout.
type ImageBuilder struct{ dir string }

// NewImageBuilder copies the checkout that KUBELETSVC_IMAGE_BUILDER names. Without one it skips the test, in CI too.
func NewImageBuilder(t testing.TB) ImageBuilder {
	t.Helper()
	checkout := os.Getenv("KUBELETSVC_IMAGE_BUILDER")
	if checkout == "" {
		t.Skip("left out: set KUBELETSVC_IMAGE_BUILDER to a checkout of kubernetes-sigs/image-builder")
	}
	Require(t)
	source := filepath.Join(checkout, "images/capi")
	require.DirExists(t, source, "KUBELETSVC_IMAGE_BUILDER must be the absolute path of the checkout's top folder")
	builder := ImageBuilder{dir: filepath.Join(t.TempDir(), "capi")}
	Run(t, "cp", "-a", source, builder.dir).OK(t)
	return builder
}

// Path returns a path under images/capi.
func (b ImageBuilder) Path(name string) string { return filepath.Join(b.dir, name) }

// ReplaceRole puts other tasks, written in YAML, in place of the role in a folder such as ansible/roles/node.
func (b ImageBuilder) ReplaceRole(t testing.TB, role, tasks string) {
	t.Helper()
	dir := b.Path(role)
	require.DirExists(t, dir)
	require.NoError(t, os.RemoveAll(dir))
	Put(t, dir+"/tasks/main.yml", tasks)
}

// VarFiles returns the var files that a list in image-builder's Makefile names, such as COMMON_NODE_VAR_FILES.
func (b ImageBuilder) VarFiles(t testing.TB, list string) []string {
	t.Helper()
	makefile := strings.ReplaceAll(Get(t, b.Path("Makefile")), "\\\n", " ")
	assignment := regexp.MustCompile(`(?m)^` + list + `\s*:=(.*)$`).FindStringSubmatch(makefile)
	require.NotNil(t, assignment, "image-builder's Makefile does not set %s", list)
	return strings.Fields(assignment[1])
}

// ImageBuild is the step of one of image-builder's templates that runs a playbook, with a guest as its machine.
type ImageBuild struct {
	// Template, Playbook and VarFiles are absolute, or relative to images/capi.
	Template string
	Playbook string
	VarFiles []string
	// Variables are Packer's, and win over the var files.
	Variables map[string]string
	// Connection holds the settings of the null builder that replaces the template's own builders.
	Connection map[string]any
	// User replaces the account that the template names for Ansible.
	User string
	// AnsibleArgs go after the template's own arguments for Ansible, and Env is added to its environment.
	AnsibleArgs []string
	Env         []string
}

// Build runs the step on the Packer release that image-builder pins.
func (b ImageBuilder) Build(t testing.TB, build ImageBuild) Output {
	t.Helper()
	args := []string{OldPacker(), "build"}
	for _, path := range build.VarFiles {
		args = append(args, "-var-file="+path)
	}
	for name, value := range build.Variables {
		args = append(args, "-var", name+"="+value)
	}
	args = append(args, b.writeTemplate(t, build))

	home := Installed(t)
	collections := []string{string(home) + "/collections", Dir + "/collections", Repo("builder-tests/testdata")}
	env := slices.Concat(home.Env(), build.Env, []string{
		"ANSIBLE_COLLECTIONS_PATH=" + strings.Join(collections, ":"),
		// image-builder's Makefile sets this, with the quotes, for OpenSSH 9 and later.
		`ANSIBLE_SCP_EXTRA_ARGS="-O"`,
		// The Ansible plugin that comes inside this Packer offers only ssh-rsa, which OpenSSH has turned off.
		"ANSIBLE_SSH_COMMON_ARGS=-o HostKeyAlgorithms=+ssh-rsa -o PubkeyAcceptedAlgorithms=+ssh-rsa " +
			"-o UserKnownHostsFile=/dev/null -o ControlMaster=auto -o ControlPersist=30s",
	})
	return Command{Args: args, Env: env, Dir: b.dir}.Run(t)
}

// writeTemplate keeps the real template's variables and its step for the playbook, and returns the new file's path.
func (b ImageBuilder) writeTemplate(t testing.TB, build ImageBuild) string {
	t.Helper()
	template := b.readTemplate(t, build.Template)
	index := slices.IndexFunc(template.Provisioners, func(step map[string]any) bool {
		playbook, _ := step["playbook_file"].(string)
		return filepath.Clean(playbook) == build.Playbook
	})
	require.NotEqual(t, -1, index, "%s does not run %s", build.Template, build.Playbook)
	step := template.Provisioners[index]
	// These name builders that are gone, wait for a cloud, or would hide a failure by trying again.
	for _, setting := range []string{"except", "only", "pause_before", "max_retries"} {
		delete(step, setting)
	}
	step["user"] = build.User
	arguments, _ := step["extra_arguments"].([]any)
	for _, argument := range build.AnsibleArgs {
		arguments = append(arguments, argument)
	}
	step["extra_arguments"] = arguments

	builder := map[string]any{"type": "null"}
	maps.Copy(builder, build.Connection)
	template.Builders = []map[string]any{builder}
	template.Provisioners = []map[string]any{step}
	template.PostProcessors = nil
	return template.write(t)
}

// PostProcess runs the post-processors of one of image-builder's templates. In place of each of its builders is one
// that copies a disk to target. The arguments go to packer build.
func (b ImageBuilder) PostProcess(t testing.TB, name, disk, target string, args ...string) Output {
	t.Helper()
	template := b.readTemplate(t, name)
	template.Provisioners = nil
	for i, builder := range template.Builders {
		template.Builders[i] = map[string]any{
			"type": "file", "name": cmp.Or(builder["name"], builder["type"]), "source": disk, "target": target,
		}
	}
	return Command{
		Args: slices.Concat([]string{OldPacker(), "build"}, args, []string{template.write(t)}),
		Env:  append(Installed(t).Env(), "PATH="+Repo("bin")+":"+os.Getenv("PATH")),
		Dir:  b.dir,
	}.Run(t)
}

// legacyTemplate is a Packer template in JSON.
type legacyTemplate struct {
	Variables      map[string]any   `json:"variables"`
	Builders       []map[string]any `json:"builders"`
	Provisioners   []map[string]any `json:"provisioners,omitempty"`
	PostProcessors []any            `json:"post-processors,omitempty"`
}

func (b ImageBuilder) readTemplate(t testing.TB, name string) (template legacyTemplate) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(Get(t, b.Path(name))), &template))
	for name, value := range template.Variables {
		// Null marks a variable as required. Those that no var file sets are for the cloud, such as its credentials.
		if value == nil {
			template.Variables[name] = ""
		}
	}
	return template
}

func (l legacyTemplate) write(t testing.TB) string {
	t.Helper()
	encoded, err := json.Marshal(l)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "packer.json")
	Put(t, path, string(encoded))
	return path
}
