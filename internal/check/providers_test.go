package check

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const soundProviders = `apiVersion: kubelet.config.k8s.io/v1
kind: CredentialProviderConfig
providers:
- {name: helper, apiVersion: credentialprovider.kubelet.k8s.io/v1, matchImages: [a], defaultCacheDuration: 10m}
`

func TestCredentialProviders(t *testing.T) {
	const args = "--image-credential-provider-bin-dir=/opt --image-credential-provider-config=/p.yaml"
	edited := func(before, after string) testkit.Tree {
		content := strings.Replace(soundProviders, before, after, 1)
		return testkit.Tree{"/p.yaml": content, "/opt/helper": testkit.Program}
	}
	noProgram := testkit.Tree{"/p.yaml": soundProviders, "/opt/helper": "not executable"}
	folder := testkit.Tree{"/p.yaml/a.yml": soundProviders, "/p.yaml/README": "{", "/opt/helper": testkit.Program}
	misspelt := edited("[a]", "[a], arg: [b]")
	invalid := warnsAt(ProviderInvalid, "/p.yaml:4")
	runMachineCases(t, credentialProviders, []machineCase{
		{name: "none", joined: true},
		{name: "sound", args: args, joined: true, files: edited("", "")},
		{name: "no program in an image", args: args, files: noProgram, want: warnsAt(ProviderMissing, "/p.yaml:4")},
		{name: "no program on a node", args: args, files: noProgram, joined: true,
			want: failsAt(ProviderMissing, "/p.yaml:4"), says: "/opt/helper"},
		{name: "no folder", args: args, files: testkit.Tree{"/p.yaml": soundProviders},
			want: warnsAt(ProviderMissing, atArgs), says: "/opt"},
		{name: "no file", args: args, files: testkit.Tree{"/opt/helper": testkit.Program}, joined: true,
			want: failsAt(ProviderMissing, atArgs), says: "/p.yaml"},
		{name: "one flag", args: "--image-credential-provider-config=/p.yaml", files: edited("", ""),
			want: warnsAt(ProviderMissing, atArgs), says: "without --image-credential-provider-bin-dir"},
		{name: "no duration", args: args, files: edited(", defaultCacheDuration: 10m", ""), want: invalid},
		{name: "a number as the duration", args: args, files: edited("10m", "0"), want: invalid},
		{name: "no images", args: args, files: edited("[a]", "[]"), want: invalid, says: "matchImages"},
		{name: "an unknown protocol", args: args, files: edited("v1,", "v2,"), want: invalid, says: "apiVersion"},
		{name: "every form that the usual fields take", args: args, joined: true, files: edited("[a]",
			`["*.a:5000/b:c", "[::1]"], args: [a, "5"], env: [{name: A, value: "true"}]`)},
		{name: "any port", args: args, files: edited("[a]", `["a:*"]`), want: invalid, says: "port"},
		{name: "a number as an argument", args: args, files: edited("[a]", "[a], args: [5]"), want: invalid},
		{name: "variables as a mapping", args: args, files: edited("[a]", "[a], env: {A: b}"), want: invalid},
		{name: "a variable without quotes", args: args, files: edited("[a]", "[a], env: [{name: A, value: true}]"),
			want: invalid, says: "needs env to be"},
		{name: "a misspelt field", args: args, joined: true, files: misspelt,
			want: failsAt(ProviderInvalid, "/p.yaml:4"), says: "has arg,"},
		{name: "1.31 ignores it", args: args, joined: true, files: misspelt, version: "v1.31.4"},
		{name: "1.36 may know it", args: args, joined: true, files: misspelt, version: "v1.36.0", want: invalid},
		{name: "another kind", args: args, files: edited("Config", ""), want: warnsAt(ProviderInvalid, "/p.yaml")},
		{name: "not YAML", args: args, files: edited("}", ""), want: warnsAt(ProviderInvalid, "/p.yaml")},
		{name: "no providers", args: args, files: edited("- {", "# {"), want: warnsAt(ProviderInvalid, "/p.yaml")},
		{name: "a folder of files", args: args, files: folder},
		{name: "a folder before 1.34", args: args, files: folder, version: "v1.33.4",
			want: warnsAt(ProviderInvalid, "/p.yaml"), says: "1.34"},
	})
}

func TestCredentialProvidersOnWindows(t *testing.T) {
	for program, want := range map[string][]string{
		"helper.exe": nil,
		"helper":     warnsAt(ProviderMissing, `C:\p.yaml:4`),
	} {
		t.Run(program, func(t *testing.T) {
			image := target.Folder(target.Windows, t.TempDir()).Target
			testkit.Tree{"/c/p.yaml": soundProviders, "/c/opt/" + program: "MZ"}.Write(t, image.Root)
			s := &start.Snapshot{OS: image.OS, Paths: image.Files.Style}
			s.Service.Today.Reach = trace.Kubelet
			s.Service.Today.Args = flags.Words(pos.Origin{},
				`--image-credential-provider-bin-dir=C:\opt`, "--image-credential-provider-config=/p.yaml")
			s.Complete(t.Context(), image, start.Evidence{})
			assert.Equal(t, want, machineSummary(credentialProviders(s)))
		})
	}
}
