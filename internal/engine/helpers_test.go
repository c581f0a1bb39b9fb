package engine

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const (
	flagsFile = target.FlagsFile
	unitFile  = "/etc/systemd/system/kubelet.service"
	dropIn    = "/etc/systemd/system/kubelet.service.d/20-local.conf"
	extraFile = "/etc/default/kubelet"
	wiredUnit = "[Service]\nRestart=always\nEnvironmentFile=-" + flagsFile + "\nEnvironmentFile=-" + extraFile +
		"\nExecStart=/usr/bin/kubelet --config=" + target.ConfigFile + " $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS\n"
)

const configHeader = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

type options = map[string]any

// image is a guest in a scratch folder.
type image struct {
	*target.Writable
	// Windows is the whole of a Windows image's settings, which the product sees through separate interfaces.
	Windows winsys.System
	t       *testing.T
}

// smallAgent stands in for the launcher, which no unit test runs.
func (i image) smallAgent() ([]byte, error) {
	if i.OS == target.Windows {
		return []byte(testkit.WindowsProgram + version.Signature), nil
	}
	return []byte(testkit.Kubelet("v1.0.0") + version.Signature), nil
}

func kubeletOf(release string) string { return testkit.Kubelet(release) }

func linuxImage(t *testing.T, trees ...testkit.Tree) image {
	g, err := target.Open(t.TempDir())
	require.NoError(t, err)
	base := testkit.Tree{
		"/usr/bin/kubelet":                           kubeletOf("v1.34.3"),
		"/usr/bin/kubeadm":                           testkit.Program,
		"/usr/lib/systemd/system/containerd.service": "[Service]\n",
	}
	for _, files := range trees {
		maps.Copy(base, files)
	}
	base.Write(t, g.Root)
	return image{Writable: g, t: t}
}

// windowsImage keeps drive C: under /c, in lower case, and the rest of Windows in memory.
func windowsImage(t *testing.T, files testkit.Tree) image {
	root := t.TempDir()
	testkit.Tree{"/c/k/kubelet.exe": testkit.WindowsProgram, "/c/k/nssm.exe": testkit.WindowsProgram}.Write(t, root)
	files.Write(t, root)
	settings := winsys.NewMemory(nil)
	g := target.Folder(target.Windows, root)
	g.Windows = settings
	g.Configure = settings
	require.NoError(t, settings.SetService(t.Context(), "containerd", &winsys.Service{BinPath: "containerd.exe"}))
	return image{g, settings, t}
}

func (i image) run(operation spec.Operation, values options, dryRun bool) report.Result {
	i.t.Helper()
	s, err := spec.Decode(operation, registry.Names(), values)
	require.NoError(i.t, err)
	return RunOn(i.t.Context(), i.Writable, Request{Operation: operation, Spec: s, DryRun: dryRun, Agent: i.smallAgent})
}

func (i image) verify(values options) report.Result { return i.run(spec.Verify, values, false) }

func (i image) succeed(operation spec.Operation, values options) report.Result {
	i.t.Helper()
	result := i.run(operation, values, false)
	require.Zero(i.t, result.ExitStatus(), result.Text(false))
	return result
}

func (i image) install(values options) report.Result {
	i.t.Helper()
	return i.succeed(spec.Install, values)
}

func (i image) write(name, content string) { testkit.Tree{name: content}.Write(i.t, i.Root) }

// snapshot maps every path to its content, link or kind.
func (i image) snapshot() map[string]string {
	files := map[string]string{}
	require.NoError(i.t, filepath.WalkDir(i.Root, func(path string, entry fs.DirEntry, err error) error {
		content, _ := os.Readlink(path)
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data[:min(len(data), 4096)])
		}
		files[strings.TrimPrefix(path, i.Root)] = content
		return err
	}))
	return files
}

func each(t *testing.T, result report.Result, code finding.Code) report.Finding {
	t.Helper()
	for _, found := range result.Findings {
		if found.Code == code {
			require.NotEmpty(t, found.Fix)
			return found
		}
	}
	require.Failf(t, "no finding "+string(code), "%s", result.Text(false))
	return report.Finding{}
}
