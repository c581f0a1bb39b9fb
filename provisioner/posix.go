package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
)

// posixGuest is reached over SSH or through a chroot. A chroot builder's own
// shell expands $ and backticks first, so no command here has any.
type posixGuest struct {
	*session
	os, arch string
	isRoot   bool
	// installedHash is that of the launcher which the guest already has.
	installedHash string
	dir, program  string
}

// detectPOSIX returns nil if the guest has no POSIX shell.
func detectPOSIX(ctx context.Context, s *session) (transport, error) {
	command := "printf 'system='; uname -sm; printf 'uid='; id -u"
	if launcher := s.config.spec.LauncherPath(tree.Style{}); !strings.ContainsAny(launcher, "$`") {
		command += "; printf 'hash='; " + quote.Shell("sha256sum", launcher) + " 2>/dev/null"
	}
	out, err := s.run(ctx, "echo ''; "+command, "")
	system, _ := fact(out.stdout, "system")
	name, machine, ok := strings.Cut(system, " ")
	// MSYS and Cygwin are Windows.
	if err != nil || !ok || strings.Contains(name, "_NT") {
		return nil, err
	}
	uid, _ := fact(out.stdout, "uid")
	hash, _ := fact(out.stdout, "hash")
	hash, _, _ = strings.Cut(hash, " ")
	arch := cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine], machine)
	return &posixGuest{session: s, os: strings.ToLower(name), arch: arch, isRoot: uid == "0", installedHash: hash}, nil
}

func (g *posixGuest) platform() string { return g.os + "/" + g.arch }

// stage tries folders in turn, because /tmp may be noexec or full.
func (g *posixGuest) stage(ctx context.Context, program payload.Program, options []byte) error {
	parents := []string{"/tmp", "/var/tmp", "."}
	if g.config.stagingDirectory != "" {
		parents = []string{g.config.stagingDirectory}
	}
	var problems []error
	for _, parent := range parents {
		err := g.stageIn(ctx, parent, program, options)
		if err == nil || ctx.Err() != nil {
			return err
		}
		problems = append(problems, err, g.cleanUp(ctx))
	}
	return fmt.Errorf("could not get the guest program running; if the guest's folders are noexec or full, set staging_directory:\n%w", errors.Join(problems...))
}

func (g *posixGuest) stageIn(ctx context.Context, parent string, program payload.Program, options []byte) error {
	g.dir = strings.TrimSuffix(parent, "/") + "/" + stagingName()
	if err := g.must(ctx, "making "+g.dir, quote.Shell("mkdir", "-m", "700", g.dir)); err != nil {
		return err
	}
	if err := g.stageProgram(ctx, program); err != nil {
		return err
	}
	return g.upload(ctx, g.dir+"/options.json", options)
}

func (g *posixGuest) stageProgram(ctx context.Context, program payload.Program) error {
	if g.installedHash == program.SHA256() {
		g.ui.Say("The guest has this build already, so it is not uploaded")
		g.program = g.config.spec.LauncherPath(tree.Style{})
		return nil
	}
	g.program = g.dir + "/kubeletsvc"
	if err := g.upload(ctx, g.program, program.Plain); err != nil {
		return err
	}
	// The count catches an upload that was cut short without an error.
	return g.must(ctx, "running the guest program in "+path.Dir(g.dir), fmt.Sprintf("wc -c < %[1]s | grep -qw %[2]d && chmod 700 %[1]s && %[1]s version",
		quote.Shell(g.program), len(program.Plain)))
}

func (g *posixGuest) execute(ctx context.Context, operation spec.Operation) (output, error) {
	command := quote.Shell(g.program, string(operation), "--format=json", "--options="+g.dir+"/options.json")
	// Packer may drop the connection as soon as a build is cancelled, so the guest tidies up too.
	tidily := quote.Shell("trap", quote.Shell("rm", "-rf", g.dir), "EXIT") + "; "
	if needed, err := g.needsSudo(ctx); err != nil {
		return output{}, err
	} else if !needed {
		return g.run(ctx, tidily+command, "")
	}
	sudo, password := "sudo -n ", ""
	// Many builders log in with the password that sudo wants.
	if given, _ := g.data["Password"].(string); cmp.Or(g.config.sudoPassword, given) != "" {
		sudo, password = "sudo -S -p '' ", cmp.Or(g.config.sudoPassword, given)+"\n"
	}
	if out, err := g.run(ctx, sudo+"true", password); err != nil {
		return out, err
	} else if out.status != 0 {
		return out, fmt.Errorf("this needs root privileges, and sudo refused (%w); set sudo_password, allow sudo for this user, or log in as root", out.failure())
	}
	return g.run(ctx, tidily+sudo+command, password)
}

func (g *posixGuest) needsSudo(ctx context.Context) (bool, error) {
	root := g.config.spec.Root
	switch {
	case g.config.useSudo != nil:
		return *g.config.useSudo, nil
	case g.isRoot || root == "":
		return !g.isRoot, nil
	}
	out, err := g.run(ctx, quote.Shell("test", "-w", root, "-o", "!", "-e", root), "")
	return out.status != 0, err
}

func (g *posixGuest) cleanUp(ctx context.Context) error {
	if g.dir == "" {
		return nil
	}
	return g.must(ctx, "removing "+g.dir, quote.Shell("rm", "-rf", g.dir))
}
