package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
)

const archiveName = "kubeletsvc.gz"

// abandonedAfter is how long Packer's own WinRM upload may be silent before the guest removes the staging folder.
const abandonedAfter = 2 * time.Minute

// windowsGuest is reached over WinRM or SSH.
type windowsGuest struct {
	*session
	style tree.Style
	// parent holds the staging folder.
	parent string
	// uploadedHash is that of the program, or "" if the installed launcher is run instead.
	uploadedHash string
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
	arch, _ := fact(out.stdout, "arch")
	s.platform = "windows/" + strings.ToLower(arch)
	s.installedHash, _ = fact(out.stdout, "hash")
	parent := cmp.Or(s.config.stagingDirectory, systemRoot+`\Temp`)
	return &windowsGuest{session: s, style: tree.Style{Drive: systemRoot[:2]}, parent: parent}, nil
}

func (g *windowsGuest) path(name string) string { return g.style.Path(g.dir, name) }

// inDir returns the command for a script whose one input is the staging folder.
func (g *windowsGuest) inDir(script string) string {
	return powerShell(script, variables{"dir": g.dir})
}

func (g *windowsGuest) stage(ctx context.Context, program *payload.Program, options []byte) error {
	g.dir = g.style.Path(g.parent, stagingName())
	var files []file
	if program != nil {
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
		_ = g.cleanUp(ctx, g)
		g.dir = g.style.Path(g.parent, stagingName())
	}
	return g.uploadWithPacker(ctx, files)
}

// uploadWithPacker has the guest watch the upload, because Packer exits as soon as a
// build is cancelled, often before our own clean-up can run.
func (g *windowsGuest) uploadWithPacker(ctx context.Context, files []file) error {
	g.startWatcher(ctx, g.inDir(watchInputScript))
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

func (g *windowsGuest) command(_ context.Context, operation string) (command, stdin string, err error) {
	inputs := variables{
		"dir":       g.dir,
		"program":   g.config.request.Spec.LauncherPath(g.style),
		"arguments": quote.WindowsArgs(operation, "--format=json", "--options="+g.path(optionsName)),
	}
	if g.uploadedHash != "" {
		inputs["program"] = g.path("kubeletsvc.exe")
		inputs["archive"] = g.path(archiveName)
		inputs["hash"] = g.uploadedHash
	}
	return powerShell(runScript, inputs), "", nil
}

func (g *windowsGuest) remove() string { return g.inDir(removeScript) }

func (g *windowsGuest) removeIfUnclaimed() string { return g.inDir(removeIfUnclaimedScript) }
