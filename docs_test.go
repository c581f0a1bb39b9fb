package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner"
)

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func TestEveryOptionIsDocumentedAndInTheRole(t *testing.T) {
	for _, option := range new(spec.Spec).Options(spec.Install, registry.Names()) {
		assert.Contains(t, read(t, "docs/options.md"), "| `"+option.Name+"` |")
		assert.Contains(t, read(t, "ansible-module/collection/roles/kubelet/tasks/main.yml"), option.Name+`: "{{ kubeletsvc_`+option.Name)
		for _, choice := range option.Choices {
			assert.Contains(t, read(t, "docs/options.md"), "`"+choice+"`")
		}
	}
	for name := range provisioner.NewInstall().ConfigSpec() {
		assert.Contains(t, read(t, "docs/options.md")+read(t, "docs/packer.md"), "`"+name+"`")
	}
	assert.Contains(t, read(t, "ansible-module/collection/galaxy.yml"), "version: "+version.Number+"\n")
}

func TestEveryFindingHasARowAndATest(t *testing.T) {
	var tests strings.Builder
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			tests.WriteString(read(t, path))
		}
		return err
	}))
	codes := regexp.MustCompile(`(\w+) +Code = "(.*)"`).FindAllStringSubmatch(read(t, "internal/report/codes.go"), -1)
	rows := read(t, "docs/findings.md")
	assert.Equal(t, strings.Count(rows, "\n| `"), len(codes))
	for _, code := range codes {
		assert.Contains(t, rows, "| `"+code[2]+"` |")
		assert.True(t, strings.Contains(tests.String(), "report."+code[1]), "no test expects %s", code[2])
	}
}

func TestTheReportInTheREADMEIsReal(t *testing.T) {
	var printed strings.Builder
	require.Equal(t, 1, cli.Run([]string{"verify", "--root", "examples/demo/image"}, &printed, &printed))
	assert.Contains(t, read(t, "README.md"), "```text\n"+printed.String()+"```")
	assert.LessOrEqual(t, strings.Count(printed.String(), "\n"), 24)
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^)#]+)`).FindAllStringSubmatch(read(t, page), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
			assert.NoError(t, err, page)
		}
	}
}
