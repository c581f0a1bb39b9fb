// Package image verifies a disk image, a tar file or a mounted Windows drive. It mounts nothing, runs nothing
// from the image, and opens it only for reading. The agent never links it.
//
// The libraries that read images may crash, loop or exhaust memory on a damaged one, and Go can recover only from
// some crashes. So the work is done by a second process, the reader, which is this program started again.
package image

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/windows"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Runner returns what the full program uses in place of engine.Run. It shows a long read's progress
// on the terminal, which may be nil. The program's main function must begin with ServeIfReader.
func Runner(terminal io.Writer) engine.Runner {
	return func(ctx context.Context, request engine.Request) report.Result {
		path, isImage := locate(request.Spec.Root)
		if !isImage {
			if err := checkIsNoOutputFolder(request.Spec.Root); err != nil {
				return report.Failure(err)
			}
			return engine.Run(ctx, request)
		}
		result, err := verifyInReader(ctx, path, request, terminal)
		if err != nil {
			result = report.Failure(err)
			result.Host = path
		}
		return result
	}
}

// Recognises reports whether a file looks like a disk or an archive, even one that would be refused.
func Recognises(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	kind, _ := format.Of(file)
	return kind != format.Unknown
}

// locate reports whether root is something that only this package can open, and returns its real path.
func locate(root string) (path string, isImage bool) {
	if root == "" || root == "/" {
		return "", false
	}
	// A shell's <(command) is a link that leads to no path.
	if info, err := os.Stat(root); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return root, true
	}
	path, err := filepath.Abs(root)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil || path == "/" {
		return "", false
	}
	info, err := os.Stat(path)
	return path, err == nil && (!info.IsDir() || windows.IsSystemDrive(tree.Folder(path)))
}

// checkIsNoOutputFolder refuses a builder's output folder, which holds a disk and not a system's files.
func checkIsNoOutputFolder(root string) error {
	if root == "" || has(tree.Folder(root), "/etc") || has(tree.Folder(root), "/usr") {
		return nil
	}
	entries, _ := os.ReadDir(root) // The engine reports a folder that cannot be read.
	for _, entry := range entries {
		if name := filepath.Join(root, entry.Name()); entry.Type().IsRegular() && Recognises(name) {
			return fmt.Errorf("root: %s has no etc or usr, but it holds the image %s; set root to that file", root, name)
		}
	}
	return nil
}

func verifyInReader(
	ctx context.Context, path string, request engine.Request, terminal io.Writer,
) (report.Result, error) {
	if request.Operation != spec.Verify {
		return report.Result{}, fmt.Errorf("root: a disk image, a tar file or a Windows drive can only be verified; "+
			"run %s in the booted guest, or on a mounted Linux tree", request.Operation)
	}
	if err := checkReadable(path); err != nil {
		return report.Result{}, fmt.Errorf("root: %w", err)
	}
	work := job{Path: path, Options: map[string]any{}, IsVerbose: request.Verbose != nil}
	for _, option := range new(spec.Spec).Options(spec.Verify, nil) {
		work.Options[option.Name] = request.Options[option.Name]
	}
	// The reader has no standard input of the user's, and bad templates should not wait for a long read.
	sources, err := request.Spec.KubeadmConfig.LoadValid(request.Stdin)
	if err != nil {
		return report.Result{}, err
	}
	work.Options["kubeadm_config"] = spec.Carry(sources)
	var templatesSize int
	for _, source := range sources {
		templatesSize += len(source.Content)
	}
	if work.IsVerbose {
		terminal = nil // The lines would garble each other.
	}
	return supervisor{patienceFor(templatesSize), terminal, request.Verbose}.run(ctx, work)
}

func checkReadable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeCharDevice) != 0 {
		return fmt.Errorf("%s is a pipe or the like, but an image is read out of order; save it as a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}
