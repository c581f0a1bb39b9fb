package buildertests

import (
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

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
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
	assert.Contains(t, reader.runNext(t).OK(t), "-o bin/kubeletsvc ")
	assert.Equal(t, report.ExitFailed, reader.runNext(t).Status)
	assert.Contains(t, reader.runNext(t).OK(t), "labels: pool=gpu")

	workflowStep := regexp.MustCompile(`run: (.*)`).FindStringSubmatch(reader.take(t, "yaml"))
	require.NotNil(t, workflowStep)
	// Formats are known by their content, so a tar file can stand in for the disk.
	reader.run(t, `tar -cf node.qcow2 -C examples/images/sound . &&
		mkdir templates && cp examples/demo/workers.yaml templates`).OK(t)
	assert.Equal(t, report.ExitFailed, reader.run(t, workflowStep[1]).Status)
	assert.Regexp(t, `(?s)"uri": ?"templates/workers.yaml".*"startLine": ?15`,
		lab.Get(t, reader.path("kubeletsvc.sarif")))
	assert.Empty(t, reader.unread)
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

// writeVarFile follows the guide to image-builder up to the build, and returns the path of the var file that it wrote.
func writeVarFile(t *testing.T) (*guideReader, string) {
	reader := openGuide(t, "image-builder")
	assert.Contains(t, reader.runNext(t).OK(t), "scripts/install.sh")
	reader.runNext(t).OK(t)
	return reader, reader.path("../kubeletsvc.json")
}

func TestGuideToImageBuilderExtendsTheWindowsRecipe(t *testing.T) {
	t.Parallel()
	_, varFile := writeVarFile(t)
	variables := readVarFile(t, varFile)
	assert.Subset(t, variables, readVarFile(t, recipe("windows")))
	template := regexp.MustCompile(`kubeletsvc_kubeadm_config='(.*?)'`).FindStringSubmatch(variables["ansible_user_vars"])
	require.NotNil(t, template)
	assert.FileExists(t, template[1])
}
