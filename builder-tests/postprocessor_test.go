package buildertests

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// buildDisk runs post-processors on a copy of the image, which is output/disk in the folder that it returns.
func buildDisk(t *testing.T, packer, image, postProcessors string) (lab.Output, string) {
	folder := t.TempDir()
	lab.Put(t, folder+"/build.pkr.hcl", fmt.Sprintf(`source "file" "disk" {
			source = %q
			target = "output/disk"
		}
		build {
			sources = ["file.disk"]
			%s
		}`, image, postProcessors))
	command := lab.Command{Args: []string{packer, "build", "build.pkr.hcl"}, Env: lab.Installed(t).Env(), Dir: folder}
	return command.Run(t), folder
}

func withEachPacker(t *testing.T, test func(t *testing.T, packer string)) {
	lab.Require(t)
	for name, packer := range map[string]string{"newest": "packer", "oldest": lab.OldPacker()} {
		t.Run(name, func(t *testing.T) { test(t, packer) })
	}
}

func TestAPassingChainEndsAsItWouldWithoutThePostProcessor(t *testing.T) {
	t.Parallel()
	image := lab.OVA(t, lab.VMDK(t, lab.Ext4(t, nodeFolder(t, nil), 4), "streamOptimized"))
	const (
		compress = `post-processor "compress" { output = "output/disk.gz" }` + "\n"
		again    = `post-processor "compress" { output = "output/disk.zip" }` + "\n"
		checksum = `post-processor "checksum" { output = "output/sum" }` + "\n"
	)
	chains := []string{
		"post-processors {\n%s" + compress + "}\n" + checksum,
		"post-processors {\n" + compress + "%s" + again + "}\n",
	}
	withEachPacker(t, func(t *testing.T, packer string) {
		for _, chain := range chains {
			without, expected := buildDisk(t, packer, image, fmt.Sprintf(chain, ""))
			without.OK(t)
			with, folder := buildDisk(t, packer, image, fmt.Sprintf(chain, `post-processor "kubelet-verify" {}`+"\n"))
			assert.Contains(t, with.OK(t), "wired")
			assert.Equal(t, lab.Run(t, "find", expected, "-printf", "%P\n").Stdout,
				lab.Run(t, "find", folder, "-printf", "%P\n").Stdout, chain)
		}
	})
}

func TestAFailingPostProcessorSaysWhereTheDiskIs(t *testing.T) {
	t.Parallel()
	wired := lab.Ext4(t, nodeFolder(t, nil), 4)
	faultyTemplate := fmt.Sprintf("kubeadm_config = [%q]", lab.Repo("examples/demo/workers.yaml"))
	const chain = `post-processors {
			post-processor "kubelet-verify" {
				report_file = "result.json"
				%s
			}
			post-processor "manifest" { output = "published.json" }
		}`
	withEachPacker(t, func(t *testing.T, packer string) {
		for image, options := range map[string]string{
			wired:                                faultyTemplate,
			lab.Convert(t, wired, "-O", "vdi"):   "",
			lab.Convert(t, wired, "-O", "qcow2"): `profile_file = "output/disk"`,
		} {
			out, folder := buildDisk(t, packer, image, fmt.Sprintf(chain, options))
			assert.NotZero(t, out.Status, out)
			if image == wired {
				assert.Contains(t, lab.Get(t, folder+"/result.json"), `"joins"`)
			}
			assert.NoFileExists(t, folder+"/published.json")
			kept := regexp.MustCompile(`the disk is kept in (.*)\.`).FindStringSubmatch(out.String())
			require.NotNil(t, kept, out)
			assert.True(t, lab.Get(t, image) == lab.Get(t, filepath.Join(kept[1], "disk")), "the kept disk differs")
		}

		out, folder := buildDisk(t, packer, wired, fmt.Sprintf(chain, `verify_method = "live"`))
		assert.Contains(t, out.String(), "verify_method: live needs a booted guest")
		assert.NoFileExists(t, folder+"/output/disk", "bad options stop the build before it starts")
	})
}

// image-builder's own post-processors compress the raw disk and pack the OVA here.
func TestImageBuilderChecksItsDiskAndKeepsOneThatFails(t *testing.T) {
	t.Parallel()
	const inOutput = "{{user `output_directory`}}/{{user `vm_name`}}"
	for _, c := range []struct{ kind, template, recipe, format, target, product string }{
		{"qemu", "packer.json.tmpl", "check-disk", "-O qcow2", inOutput, "output/*/*"},
		{"raw", "packer.json.tmpl", "check-disk", "-O raw", inOutput, "output/*.gz"},
		{
			"ova", "packer-node.json", "check-ova", "-O vmdk -o subformat=streamOptimized",
			"{{user `output_dir`}}/{{user `build_version`}}-disk-0.vmdk", "output/*/*.ova",
		},
	} {
		for verdict, root := range map[report.Verdict]string{
			report.Wired: nodeFolder(t, nil), report.NotWired: unwiredFolder(t),
		} {
			builder := lab.NewImageBuilder(t)
			varFiles := builder.VarFiles(t, "COMMON_NODE_VAR_FILES")
			var args []string
			if c.kind == "ova" {
				varFiles = append(varFiles, "packer/ova/packer-common.json.tmpl", "packer/ova/ubuntu-2404.json")
				args = []string{"-except=local", "-only=vsphere"}
			} else {
				varFiles = append(varFiles, fmt.Sprintf("packer/%[1]s/%[1]s-ubuntu-2404.json", c.kind))
			}
			for _, name := range append(varFiles, recipe(c.recipe)) {
				args = append(args, "-var-file="+name)
			}
			image := lab.Convert(t, gptDisk(t, lab.Ext4(t, root, 4)), strings.Fields(c.format)...)
			out := builder.PostProcess(t, filepath.Join("packer", c.kind, c.template), image, c.target, args...)
			assert.Equal(t, verdict == report.Wired, out.Status == 0, out)
			assert.Contains(t, out.Stdout, "(systemd, static check)")
			products, _ := filepath.Glob(builder.Path(c.product))
			require.Len(t, products, 1, out)
			assert.Equal(t, verdict, verifyImage(t, products[0]).Verdict, c.kind)
		}
	}
}
