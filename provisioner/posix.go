package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
)

// posixGuest is reached over SSH or through a chroot. A chroot builder's own
// shell expands $ and backticks first, so no command here has any.
type posixGuest struct {
	*session
	isRoot bool
	// program is the path of the installed launcher, or of the upload.
	program string
}

// detectPOSIX returns nil if the guest has no POSIX shell.
func detectPOSIX(ctx context.Context, s *session) (transport, error) {
	command := "printf 'system='; uname -sm; printf 'uid='; id -u"
	launcher := s.config.request.Spec.LauncherPath(tree.Style{})
	if !strings.ContainsAny(launcher, "$`") {
		command += "; printf 'hash='; " + quote.Shell("sha256sum", launcher) + " 2>/dev/null"
	}
	out, err := s.run(ctx, "echo ''; "+command, "")
	system, _ := fact(out.stdout, "system")
	name, machine, ok := strings.Cut(system, " ")
	// MSYS and Cygwin have "_NT" in their names, and are Windows.
	if err != nil || !ok || strings.Contains(name, "_NT") {
		return nil, err
	}
	uid, _ := fact(out.stdout, "uid")
	hash, _ := fact(out.stdout, "hash")
	s.installedHash, _, _ = strings.Cut(hash, " ")
	arch := cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine], machine)
	s.platform = strings.ToLower(name) + "/" + arch
	return &posixGuest{session: s, isRoot: uid == "0", program: launcher}, nil
}

// stage tries folders in turn, because /tmp may be noexec or full.
func (g *posixGuest) stage(ctx context.Context, program *payload.Program, options []byte) error {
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
		problems = append(problems, err, g.cleanUp(ctx, g))
	}
	return fmt.Errorf("could not get the guest program running; "+
		"if the guest's folders are noexec or full, set staging_directory:\n%w", errors.Join(problems...))
}

func (g *posixGuest) stageIn(ctx context.Context, parent string, program *payload.Program, options []byte) error {
	g.dir = strings.TrimSuffix(parent, "/") + "/" + stagingName()
	// Packer closes the connection as soon as a build is cancelled, often before our own clean-up can run.
	g.startWatcher(ctx, "trap '' HUP; read line; "+g.removeIfUnclaimed())
	if err := g.must(ctx, "making "+g.dir, quote.Shell("mkdir", "-m", "700", g.dir)); err != nil {
		return err
	}
	if err := g.stageProgram(ctx, program); err != nil {
		return err
	}
	return g.upload(ctx, g.dir+"/"+optionsName, options)
}

func (g *posixGuest) stageProgram(ctx context.Context, program *payload.Program) error {
	if program == nil {
		return nil
	}
	g.program = g.dir + "/kubeletsvc"
	if err := g.upload(ctx, g.program, program.Plain); err != nil {
		return err
	}
	// The count catches an upload that was cut short without an error.
	check := fmt.Sprintf("wc -c < %[1]s | grep -qw %[2]d && chmod 700 %[1]s && %[1]s version",
		quote.Shell(g.program), len(program.Plain))
	return g.must(ctx, "running the guest program in "+path.Dir(g.dir), check)
}

func (g *posixGuest) claim() string { return quote.Shell("mkdir", g.dir+"/"+claimName) }

func (g *posixGuest) remove() string { return quote.Shell("rm", "-rf", g.dir) }

// removeIfUnclaimed also removes a folder on a full disk, where nobody can make the claim.
func (g *posixGuest) removeIfUnclaimed() string {
	isUnclaimed := quote.Shell("test", "!", "-e", g.dir+"/"+claimName)
	return fmt.Sprintf("if %s 2>/dev/null || %s; then %s; fi", g.claim(), isUnclaimed, g.remove())
}

func (g *posixGuest) command(ctx context.Context, operation string) (command, stdin string, err error) {
	sudo, password, err := g.sudo(ctx)
	return strings.Join([]string{
		g.claim() + " || exit",
		quote.Shell("trap", g.remove(), "EXIT"),
		// With a trap for a signal, the shell waits for the program to put things back before it exits.
		"trap : HUP INT TERM",
		sudo + quote.Shell(g.program, operation, "--format=json", "--options="+g.dir+"/"+optionsName),
	}, "; "), password, err
}

// sudo returns the prefix that runs a command as root, and its standard input. Both are "" if none is needed.
func (g *posixGuest) sudo(ctx context.Context) (prefix, stdin string, err error) {
	needed, err := g.needsSudo(ctx)
	if err != nil || !needed {
		return "", "", err
	}
	prefix = "sudo -n "
	// Many builders log in with the password that sudo wants.
	loginPassword, _ := g.data["Password"].(string)
	if password := cmp.Or(g.config.sudoPassword, loginPassword); password != "" {
		prefix = "sudo -S -p '' "
		stdin = password + "\n"
	}
	out, err := g.run(ctx, prefix+"true", stdin)
	if err == nil && out.status != 0 {
		err = fmt.Errorf("this needs root privileges, and sudo refused (%w); "+
			"set sudo_password, allow sudo for this user, or log in as root", out.failure())
	}
	return prefix, stdin, err
}

func (g *posixGuest) needsSudo(ctx context.Context) (bool, error) {
	root := g.config.request.Spec.Root
	switch {
	case g.config.useSudo != nil:
		return *g.config.useSudo, nil
	case g.isRoot || root == "":
		return !g.isRoot, nil
	}
	out, err := g.run(ctx, quote.Shell("test", "-w", root, "-o", "!", "-e", root), "")
	return out.status != 0, err
}
