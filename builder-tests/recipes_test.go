package buildertests

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

// roleLists names the lists of roles that image-builder's templates pass from Packer to Ansible on each system.
// TestImageBuilderPassesOnOnlyTheseVariables holds it to a real checkout.
var roleLists = map[string][]string{
	"linux":   {"custom_role_names", "node_custom_roles_post", "node_custom_roles_post_sysprep"},
	"windows": {"custom_role_names"},
}

const (
	installTask = "TASK [kubeletsvc.node.kubelet : Install the kubelet service and verify its wiring]"
	verifyTask  = "TASK [kubeletsvc.node.kubelet : Verify that kubeadm's flags reach kubelet]"
)

// recipe returns the path of one of the documented var files.
func recipe(name string) string { return lab.Repo("examples/image-builder", name+".json") }

// linuxStyleRecipe writes a var file that names our role where only image-builder's Linux templates look.
func linuxStyleRecipe(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "linux-style.json")
	lab.Put(t, path, `{"node_custom_roles_post": "kubeletsvc.node.kubelet"}`)
	return path
}

func readVarFile(t *testing.T, path string) map[string]string {
	t.Helper()
	var variables map[string]string
	require.NoError(t, json.Unmarshal([]byte(lab.Get(t, path)), &variables))
	return variables
}

// recipeArgs returns the arguments of an ansible-playbook that gets from the var files only what image-builder's
// templates would give it.
func recipeArgs(t *testing.T, system string, varFiles ...string) []string {
	t.Helper()
	args := []string{lab.Repo("builder-tests/testdata/custom-roles.yml")}
	for _, path := range varFiles {
		variables := readVarFile(t, path)
		for _, name := range roleLists[system] {
			if roles, isSet := variables[name]; isSet {
				args = append(args, "-e", fmt.Sprintf("%s=%q", name, roles))
			}
		}
		if userVars, isSet := variables["ansible_user_vars"]; isSet {
			args = append(args, "-e", userVars)
		}
	}
	return args
}

// Our roles work on a folder here, so this needs no guest. TestPlaybooksOnOldAndNewAnsible runs them on guests.
func TestRecipesReachOurRoles(t *testing.T) {
	t.Parallel()
	play := func(t *testing.T, root string, args []string) lab.Output {
		local := lab.Inventory(t, map[string]any{"ansible_connection": "local", "kubeletsvc_root": root})
		return lab.Installed(t).Run(t, append([]string{"ansible-playbook", "-i", local}, args...)...)
	}
	t.Run("the Linux way of naming a role does nothing on Windows", func(t *testing.T) {
		printed := play(t, t.TempDir(), recipeArgs(t, "windows", linuxStyleRecipe(t))).OK(t)
		assert.Contains(t, printed, "skipped=1")
		assert.NotContains(t, printed, installTask)
	})
	t.Run("the verify role fails an unwired image and does not repair it", func(t *testing.T) {
		lab.Require(t)
		root := t.TempDir()
		lab.Put(t, root+unitFile, unwiredUnit)
		lab.Put(t, root+"/usr/bin/kubelet", testkit.Program)
		lab.Put(t, root+"/usr/bin/systemctl", testkit.Program)
		before := lab.ListFiles(t, root, []string{""})

		out := play(t, root, append(recipeArgs(t, "linux", recipe("linux")), "-e", "node_custom_roles_post="))
		assert.NotZero(t, out.Status)
		assert.Contains(t, out.Stdout, verifyTask)
		assert.Contains(t, out.Stdout, "error flags-lost")
		assert.Equal(t, before, lab.ListFiles(t, root, []string{""}))
	})
}
