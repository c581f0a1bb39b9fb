package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
)

// The files in the staging folder.
const (
	archiveName = "kubeletsvc.gz"
	optionsName = "options.json"
)

// abandonedAfter is how long Packer's own WinRM upload may be silent before the guest removes the staging folder.
const abandonedAfter = 2 * time.Minute

// windowsGuest is reached over WinRM or SSH.
type windowsGuest struct {
	*session
	arch  string
	style tree.Style
	// installedHash is that of the launcher which the guest already has.
	installedHash string
	// parent holds the staging folder, dir.
	parent, dir string
	// uploadedHash is that of the program, or "" if the installed launcher is run instead.
	uploadedHash string
	// releaseWatcher ends the command that would remove dir if the connection were lost.
	releaseWatcher func()
	// mayBeRunning is true from the start of the guest program until we have seen its end.
	mayBeRunning bool
}

type file struct {
	name    string
	content []byte
}

func detectWindows(ctx context.Context, s *session) (transport, error) {
	launcher := s.config.request.Spec.LauncherPath(tree.Style{Drive: "?:"})
	out, err := s.run(ctx, powerShell(detectScript, variables{"launcher": launcher}), "")
	if err != nil {
		return nil, err
	}
	systemRoot, _ := fact(out.stdout, "windows")
	switch {
	case out == output{}:
		return nil, errors.New(`the guest answers nothing, as with communicator = "none"; ` +
			"connect with ssh or winrm, or use a chroot builder")
	case len(systemRoot) < 2:
		return nil, fmt.Errorf("cannot tell the guest's operating system: neither uname nor PowerShell answered (%w)",
			out.failure())
	}
	g := &windowsGuest{
		session:        s,
		style:          tree.Style{Drive: systemRoot[:2]},
		parent:         cmp.Or(s.config.stagingDirectory, systemRoot+`\Temp`),
		releaseWatcher: func() {},
	}
	g.arch, _ = fact(out.stdout, "arch")
	g.installedHash, _ = fact(out.stdout, "hash")
	g.dir = g.style.Path(g.parent, stagingName())
	return g, nil
}

func (g *windowsGuest) platform() string { return "windows/" + strings.ToLower(g.arch) }

func (g *windowsGuest) path(name string) string { return g.style.Path(g.dir, name) }

// inDir returns the command for a script whose one input is the staging folder.
func (g *windowsGuest) inDir(script string) string {
	return powerShell(script, variables{"dir": g.dir})
}

func (g *windowsGuest) stage(ctx context.Context, program payload.Program, options []byte) error {
	var files []file
	if g.canReuse(g.installedHash, program) {
		g.ui.Say("The guest has this build already, so it is not uploaded")
	} else {
		g.uploadedHash = program.SHA256()
		files = append(files, file{archiveName, program.Gzipped})
	}
	files = append(files, file{optionsName, options})

	if g.config.stream != nil && g.data["ConnType"] == "winrm" {
		err := g.stream(ctx, files)
		if err == nil || ctx.Err() != nil {
			return err
		}
		g.ui.Sayf("The fast upload failed, so Packer's own is used instead: %v", err)
		// The failed upload's receiver may yet remove its folder, so the next attempt needs another.
		// If that receiver still holds a file, this removal fails and its own succeeds.
		_ = g.cleanUp(ctx)
		g.dir = g.style.Path(g.parent, stagingName())
	}
	return g.uploadWithPacker(ctx, files)
}

// uploadWithPacker has the guest watch the upload, because Packer exits as soon as a
// build is cancelled, often before our own clean-up can run.
func (g *windowsGuest) uploadWithPacker(ctx context.Context, files []file) error {
	g.releaseWatcher = g.startWatcher(ctx, g.inDir(watchInputScript))
	if err := g.must(ctx, "making "+g.dir, g.inDir(makeDirScript)); err != nil {
		return err
	}
	awaitWatcher := g.watchWinRMUpload(ctx)
	for _, f := range files {
		// Both communicators take forward slashes, and SCP takes nothing else.
		if err := g.upload(ctx, strings.ReplaceAll(g.path(f.name), `\`, "/"), f.content); err != nil {
			return err
		}
	}
	awaitWatcher()
	return nil
}

// watchWinRMUpload returns a function that waits for the watcher to see the last file.
// The next command must not overlap it, because two NTLM handshakes can disturb each other.
func (g *windowsGuest) watchWinRMUpload(ctx context.Context) (wait func()) {
	if g.data["ConnType"] != "winrm" {
		return func() {}
	}
	command := powerShell(watchUploadScript, variables{
		"dir":     g.dir,
		"last":    optionsName,
		"seconds": fmt.Sprint(int(abandonedAfter.Seconds())),
	})
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		// The upload can succeed without its watcher, so a failure here is no error.
		_, _ = g.run(ctx, command, "")
	}()
	return func() { <-ended }
}

func (g *windowsGuest) execute(ctx context.Context, operation spec.Operation) (output, error) {
	inputs := variables{
		"dir":       g.dir,
		"program":   g.config.request.Spec.LauncherPath(g.style),
		"arguments": quote.WindowsArgs(string(operation), "--format=json", "--options="+g.path(optionsName)),
	}
	if g.uploadedHash != "" {
		inputs["program"] = g.path("kubeletsvc.exe")
		inputs["archive"] = g.path(archiveName)
		inputs["hash"] = g.uploadedHash
	}
	g.mayBeRunning = true
	out, err := g.run(ctx, powerShell(runScript, inputs), "")
	g.mayBeRunning = err != nil
	return out, err
}

func (g *windowsGuest) cleanUp(ctx context.Context) error {
	defer g.releaseWatcher()
	if g.mayBeRunning {
		return g.must(ctx, "removing "+g.dir, g.inDir(removeIfUnclaimedScript))
	}
	return g.must(ctx, "removing "+g.dir, g.inDir(removeScript))
}
