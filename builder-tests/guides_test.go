package buildertests

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// codeBlock is a fenced block of a page.
type codeBlock struct{ language, text string }

// guideReader follows a guide from top to bottom, in a folder that looks like a built checkout.
type guideReader struct {
	// unread holds the blocks that the reader has not come to yet.
	unread   []codeBlock
	checkout string
	env      []string
}

// keepVariables carries exported variables from one block to the next, as the reader's terminal would.
const keepVariables = `[ ! -e ~/variables ] || . ~/variables
trap 'export -p | grep -v "PWD=" > ~/variables' EXIT
`

func openGuide(t *testing.T, name string) *guideReader {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	reader := &guideReader{checkout: filepath.Join(home, "kubeletsvc")}
	page := lab.Get(t, lab.Repo("docs/guides", name+".md"))
	for _, match := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		reader.unread = append(reader.unread, codeBlock{language: match[1], text: match[2]})
	}

	// The controller's build of the command is the one that runs on this machine, whatever its system is.
	program := fmt.Sprintf("kubeletsvc_%s_%s", runtime.GOOS, runtime.GOARCH)
	program = lab.Repo("ansible-module/collection/plugins/binaries/controller", program)
	require.NoError(t, os.MkdirAll(reader.path("bin"), 0o755))
	require.NoError(t, os.Symlink(program, reader.path("bin/kubeletsvc")))
	lab.Run(t, "cp", "-R", lab.Repo("examples"), reader.checkout).OK(t)

	// The checkout is built and installed already, and there is no cloud. So make only prints what it would run.
	realMake, err := exec.LookPath("make")
	require.NoError(t, err)
	lab.Put(t, home+"/tools/make", fmt.Sprintf("#!/bin/sh\n[ -e Makefile ] || cd %q\nHOME=%q exec %q -n \"$@\"\n",
		lab.Repo(), os.Getenv("HOME"), realMake))
	reader.env = slices.Concat(lab.Installed(t).Env(),
		[]string{"HOME=" + home, "PATH=" + home + "/tools:" + os.Getenv("PATH")})
	return reader
}

func (r *guideReader) path(name string) string { return filepath.Join(r.checkout, name) }

// take returns the next block, which must be in this language.
func (r *guideReader) take(t *testing.T, language string) string {
	t.Helper()
	require.NotEmpty(t, r.unread, "the guide has ended")
	block := r.unread[0]
	r.unread = r.unread[1:]
	require.Equal(t, language, block.language, block.text)
	return block.text
}

// runNext runs the next block of commands. If the page shows their output, up to a line of dots, that must be real.
func (r *guideReader) runNext(t *testing.T) lab.Output {
	t.Helper()
	out := r.run(t, r.take(t, "sh"))
	if len(r.unread) > 0 && r.unread[0].language == "text" {
		shown := strings.TrimSuffix(r.take(t, "text"), "...\n")
		printed := strings.ReplaceAll(out.Stdout, r.checkout, "/checkout")
		assert.Equal(t, shown, printed[:min(len(shown), len(printed))])
	}
	return out
}

func (r *guideReader) run(t *testing.T, commands string) lab.Output {
	t.Helper()
	return lab.Command{Args: []string{"bash", "-c", keepVariables + commands}, Dir: r.checkout, Env: r.env}.Run(t)
}

func TestGuideToPullRequests(t *testing.T) {
	t.Parallel()
	reader := openGuide(t, "pull-requests")
	// The command is built already.
	build, setPath, _ := strings.Cut(reader.take(t, "sh"), "\n")
	assert.Equal(t, "go build -o bin/ ./cmd/kubeletsvc", build)
	reader.run(t, setPath).OK(t)
	assert.Equal(t, report.ExitFailed, reader.runNext(t).Status)

	reader.runNext(t).OK(t)
	image := map[string]any{"ansible_connection": "local", "kubeletsvc_root": reader.path("examples/images/sound")}
	lab.Installed(t).Run(t, slices.Concat([]string{"ansible-playbook", "-i", lab.Inventory(t, image)},
		recipeArgs(t, "linux", reader.path("../profile.json")))...).OK(t)
	fromRole := lab.Get(t, reader.path("node.profile"))
	reader.runNext(t).OK(t)
	assert.Equal(t, fromRole, lab.Get(t, reader.path("node.profile")))
	assert.Contains(t, reader.runNext(t).OK(t), "labels: pool=gpu")

	reader.run(t, "mkdir templates && cp examples/demo/workers.yaml templates").OK(t)
	var steps []struct{ With map[string]string }
	require.NoError(t, yaml.Unmarshal([]byte(reader.take(t, "yaml")), &steps))
	for _, inputs := range []map[string]string{steps[0].With, {"templates": "\ntemplates\n", "options": "--strict"}} {
		assert.Equal(t, report.ExitFailed, runAction(t, reader, inputs).Status)
		assert.Regexp(t, `(?s)"uri": ?"templates/workers.yaml".*"startLine": ?15`,
			lab.Get(t, reader.path(steps[1].With["sarif_file"])))
	}

	var config struct {
		Repos []struct{ Hooks []preCommitHook }
	}
	var hooks []preCommitHook
	require.NoError(t, yaml.Unmarshal([]byte(reader.take(t, "yaml")), &config))
	require.NoError(t, yaml.Unmarshal([]byte(lab.Get(t, lab.Repo(".pre-commit-hooks.yaml"))), &hooks))
	used := config.Repos[0].Hooks[0]
	require.Equal(t, hooks[0].ID, used.ID)
	assert.Contains(t, reader.run(t, hooks[0].Entry+" "+quote.Shell(used.Args...)).Stdout, "templates/workers.yaml:15")
	assert.Empty(t, reader.unread)
}

type preCommitHook struct {
	ID, Entry string
	Args      []string
}

// runAction runs the last step of our GitHub action as a runner would, with the command that is built already.
func runAction(t *testing.T, reader *guideReader, inputs map[string]string) lab.Output {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Env map[string]string
				Run string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(lab.Get(t, lab.Repo("action.yml"))), &action))
	step := action.Runs.Steps[len(action.Runs.Steps)-1]
	env := []string{"RUNNER_TEMP=" + reader.path("bin")}
	for variable, expression := range step.Env {
		input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
		require.Contains(t, action.Inputs, input)
		env = append(env, variable+"="+cmp.Or(inputs[input], action.Inputs[input].Default))
	}
	return lab.Command{Args: []string{"bash", "-eo", "pipefail", "-c", step.Run}, Dir: reader.checkout, Env: env}.Run(t)
}

// auditImages follows the guide to audits for as long as it needs no node.
func auditImages(t *testing.T) *guideReader {
	reader := openGuide(t, "audit")
	assert.Contains(t, reader.runNext(t).OK(t), "scripts/install.sh")
	assert.Equal(t, report.ExitFailed, reader.runNext(t).Status)
	return reader
}

func TestGuideToAuditsOfImages(t *testing.T) {
	t.Parallel()
	auditImages(t)
}

// writeVarFile follows the guide to image-builder up to the build for a system, and returns the var file's path.
func writeVarFile(t *testing.T, system string) (*guideReader, string) {
	reader := openGuide(t, "image-builder")
	assert.Contains(t, reader.runNext(t).OK(t), "scripts/install.sh")
	if system == "windows" {
		reader.unread = reader.unread[2:]
	}
	reader.runNext(t).OK(t)
	return reader, reader.path("../kubeletsvc-" + system + ".json")
}

func TestGuideToImageBuilderExtendsTheRecipes(t *testing.T) {
	forEach(t, []string{"linux", "windows"}, func(t *testing.T, system string) {
		_, varFile := writeVarFile(t, system)
		variables := readVarFile(t, varFile)
		assert.Subset(t, variables, readVarFile(t, recipe(system)))
		userVars := variables["ansible_user_vars"]
		template := regexp.MustCompile(`kubeletsvc_kubeadm_config='(.*?)'`).FindStringSubmatch(userVars)
		require.NotNil(t, template)
		assert.FileExists(t, template[1])
	})
}
