package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/full"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner"
)

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func TestEveryOptionIsDocumentedAndInTheRole(t *testing.T) {
	role := read(t, "ansible-module/collection/roles/kubelet/tasks/main.yml")
	for _, option := range new(spec.Spec).Options(spec.Install, registry.Names()) {
		assert.Contains(t, read(t, "docs/options.md"), "| `"+option.Name+"` |")
		assert.Contains(t, read(t, "ansible-module/collection/roles/kubelet/meta/argument_specs.yml"),
			"kubeletsvc_"+option.Name+":")
		assert.Contains(t, role, option.Name+`: "{{ kubeletsvc_`+option.Name)
		for _, choice := range option.Choices {
			assert.Contains(t, read(t, "docs/options.md"), "`"+choice+"`")
		}
	}
	for name := range provisioner.NewInstall().ConfigSpec() {
		assert.Contains(t, read(t, "docs/options.md")+read(t, "docs/packer.md"), "`"+name+"`")
	}
	assert.Contains(t, read(t, "ansible-module/collection/galaxy.yml"), "version: "+version.Number+"\n")
}

func TestPackersSiteHasEveryOption(t *testing.T) {
	listed := regexp.MustCompile("(?m)^- `(\\w+)` \\(")
	for page, schema := range map[string]hcldec.ObjectSpec{
		"provisioner/kubelet":        provisioner.NewInstall().ConfigSpec(),
		"provisioner/kubelet-verify": provisioner.NewVerify().ConfigSpec(),
	} {
		var documented []string
		for _, match := range listed.FindAllStringSubmatch(read(t, ".web-docs/components/"+page+"/README.md"), -1) {
			documented = append(documented, match[1])
		}
		assert.ElementsMatch(t, slices.Collect(maps.Keys(schema)), documented, page)
	}
}

func TestTheReportsInTheREADMEAreReal(t *testing.T) {
	commandAndReport := regexp.MustCompile("(?s)```sh\n(?:bin|go run ./cmd)/kubeletsvc ([^\n]*)\n```\n\n```text\n(.*?)```")
	var statuses []int
	for _, example := range commandAndReport.FindAllStringSubmatch(read(t, "README.md"), -1) {
		var printed strings.Builder
		statuses = append(statuses, full.Run(strings.Fields(example[1]), cli.Streams{Out: &printed, Err: &printed}))
		assert.Equal(t, printed.String(), example[2], example[1])
		assert.LessOrEqual(t, strings.Count(printed.String(), "\n"), 24)
	}
	assert.Equal(t, []int{1, 1}, statuses, "there is a report on a template, and one on an image")
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	for _, page := range pagesOfTheManual(t) {
		assert.Contains(t, read(t, "README.md"), "]("+filepath.ToSlash(page)+") |")
	}
}

func pagesOfTheManual(t *testing.T) []string {
	reference, _ := filepath.Glob("docs/*.md")
	guides, _ := filepath.Glob("docs/guides/*.md")
	require.NotEmpty(t, guides)
	return slices.Concat(reference, guides, []string{"CHANGELOG.md"})
}

// anchors returns the names by which a link can lead to the headings of a page.
func anchors(page string) []string {
	punctuation := regexp.MustCompile(`[^\w -]`)
	var names []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(pagesOfTheManual(t), "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^)]+)\)`).FindAllStringSubmatch(read(t, page), -1) {
			if strings.HasPrefix(link[1], "https://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, page) && hasAnchor {
				assert.Contains(t, anchors(read(t, target)), anchor, "%s links to %s", page, link[1])
			}
		}
	}
}
