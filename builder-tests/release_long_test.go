//go:build long

package buildertests

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestReleaseFilesAndACloneSuffice(t *testing.T) {
	lab.Require(t)
	work := t.TempDir()
	shell := func(home lab.Home, script string) string {
		t.Helper()
		env := append(home.Env(), "MAKEFLAGS=", "repo="+lab.Repo())
		// With a cold cache, compiling for five systems can outlast the lab's limit for a command.
		command := lab.Command{Args: []string{"bash", "-ec", script}, Dir: work, Env: env, Timeout: time.Hour}
		return command.Run(t).OK(t)
	}
	// The clone is of the work tree as it stands, committed or not.
	shell("", `mkdir origin
		git -C "$repo" ls-files -zco --exclude-standard |
			tar -C "$repo" --null -T - --ignore-failed-read -c | tar -C origin -x
		git -C origin init -q; git -C origin add -A
		git -C origin -c user.name=lab -c user.email=lab@example.com commit -qm lab
		git -C origin tag v7.8.9
		git clone -q "file://$PWD/origin" clone`)
	fromClone := lab.Home(filepath.Join(work, "clone-home"))
	shell(fromClone, `make -C clone install
		make -C clone snapshot
		mkdir release; mv clone/dist/*.zip clone/dist/*_SHA256SUMS clone/bin/release/* release
		make -C clone dist VERSION=7.8.10-dev
		mv clone/dist .; rm -rf clone origin`)

	released := shell("", "ls release")
	assert.Equal(t, shell("", "ls dist"), released, "make dist and a release have the same files")
	assert.Contains(t, released, "packer-plugin-kubelet_v7.8.10-dev_SHA256SUMS")
	assert.Contains(t, released, "kubeletsvc_darwin_arm64", "each host of the plugin has the command")
	assert.Contains(t, shell("", "release/kubeletsvc-agent_linux_amd64 version"), " 7.8.10-dev ")
	fromRelease := lab.Home(filepath.Join(work, "release-home"))
	shell(fromRelease, `(cd dist; sha256sum --check --quiet *SHA256SUMS)
		cd release; sha256sum --check --quiet *SHA256SUMS
		plugin=packer-plugin-kubelet_v7.8.10-dev_x5.0_linux_amd64
		test "$(unzip -Z1 $plugin.zip)" = $plugin
		unzip -q $plugin.zip
		packer plugins install --path $plugin github.com/kubeletsvc/kubelet
		ansible-galaxy collection install kubeletsvc-node-7.8.10-dev.tar.gz`)

	g := lab.NewLinux(t, "systemd")
	for _, home := range []lab.Home{fromRelease, fromClone} {
		built := buildExample(t, home, g, "packer", lab.Repo("examples/packer/linux.pkr.hcl"))
		assert.Contains(t, built, "(systemd, live check)")
		assert.Contains(t, lab.Get(t, filepath.Join(lab.Scratch, "kubelet-report.xml")), `failures="0"`)
		lab.Result(t, g, "remove")
		inventory := lab.Inventory(t, g.AnsibleVars())
		played := home.Run(t, "ansible-playbook", "-i", inventory, lab.Repo("examples/ansible/playbook.yml")).OK(t)
		assert.Contains(t, played, "changed=1", home)
		home.Run(t, "ansible-playbook", "-i", inventory, "kubeletsvc.node.audit").OK(t)
		requireProfileAndClass(t, home, g)
		lab.Result(t, g, "remove")
	}
}

// requireProfileAndClass has a home's plugin and collection each install, write a profile and check a ClusterClass.
func requireProfileAndClass(t *testing.T, home lab.Home, g *lab.Linux) {
	class := lab.Repo("builder-tests/testdata/cluster-class.yaml")
	folder := t.TempDir()
	block := fmt.Sprintf("provisioner \"kubelet\" {\nkubeadm_config = [%q]\nprofile_file = %q\n}", class, folder+"/packer")
	lab.Put(t, folder+"/play.yml", fmt.Sprintf(`- hosts: all
  gather_facts: false
  tasks: [{kubeletsvc.node.kubelet_service: {kubeadm_config: [%q], profile_file: %q}}]`, class, folder+"/ansible"))
	for front, command := range map[string][]string{
		"packer":  {"packer", "build", lab.Template(t, g.PackerSource(), block)},
		"ansible": {"ansible-playbook", "-v", "-i", lab.Inventory(t, g.AnsibleVars()), folder + "/play.yml"},
	} {
		lab.Result(t, g, "remove")
		assert.Contains(t, home.Run(t, command...).OK(t), "pool=small", front)
		assert.Equal(t, report.Wired, verifyImage(t, filepath.Join(folder, front)).Verdict, front)
	}
}
