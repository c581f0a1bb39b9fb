package lab

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

// Windows is a Wine prefix with a stand-in kubelet and the real nssm in C:\k.
type Windows struct {
	// Port has WinRM, and the next one SSH.
	Port   int
	prefix string
	server *exec.Cmd
}

// The WinRM and SSH servers accept these.
const WindowsUser, WindowsPassword = "Administrator", "lab-password"

var (
	wineSetUp sync.Once
	lastPort  atomic.Int32
)

func wineRoot() string { return filepath.Join(Dir, "rootfs/wine") }

const mountWineRoot = `
mount --bind /proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t tmpfs tmpfs "$root/run"
mount -t tmpfs tmpfs "$root/tmp"
mkdir -p "$root$lab"
mount --bind "$lab" "$root$lab"`

// mountPrefix gives a guest its own writable view of the template, at the same path inside and outside Wine's root.
const mountPrefix = `
mkdir -p "$prefix"{,.upper,.work}
mount -t overlay overlay -o "lowerdir=$template,upperdir=$prefix.upper,workdir=$prefix.work" "$root$prefix"
mount --bind "$root$prefix" "$prefix"`

func runWithVariables(t testing.TB, script string, variables ...string) {
	t.Helper()
	Command{Args: []string{"bash", "-ec", script}, Env: variables}.Run(t).OK(t)
}

// initialise makes the template prefix, unless an earlier run has.
func (g *Windows) initialise(t testing.TB) {
	t.Helper()
	ready := filepath.Join(Dir, "ready/prefix")
	if _, err := os.Stat(ready); err == nil {
		return
	}
	// Without mscoree, wineboot looks for no download. Services start only after a first restart.
	g.daemon(t, "WINEDLLOVERRIDES=mscoree,mshtml=", "/usr/lib/wine/wine64", "wineboot", "-i")
	// Wine gives a service 10 s to connect, and Windows 30 s.
	g.daemon(t, "/usr/lib/wine/wine64", "reg", "add", `HKLM\SYSTEM\CurrentControlSet\Control`,
		"/v", "ServicesPipeTimeout", "/d", "30000", "/f")
	g.daemon(t, "/usr/lib/wine/wineserver", "-w")
	Put(t, ready, "")
}

// NewWindows boots a guest, with a containerd service that never runs.
func NewWindows(t testing.TB) *Windows {
	t.Helper()
	Require(t)
	template := &Windows{prefix: filepath.Join(Dir, "prefix")}
	wineSetUp.Do(func() {
		runWithVariables(t, mountWineRoot, "root="+wineRoot(), "lab="+Dir)
		template.initialise(t)
	})
	g := &Windows{Port: 5984 + 2*int(lastPort.Add(1))}
	g.prefix = filepath.Join(Scratch, fmt.Sprint("wine", g.Port))
	runWithVariables(t, mountPrefix, "prefix="+g.prefix, "template="+template.prefix, "root="+wineRoot())
	t.Cleanup(func() { g.powerOff(t) })
	for name, source := range map[string]string{
		Program + ".exe":  Repo("bin/kubeletsvc.exe"),
		"/lab/winctl.exe": Build(t, "windows", "builder-tests/programs/winctl"),
		"/k/kubelet.exe":  Build(t, "windows", "builder-tests/programs/standin"),
		"/k/nssm.exe":     filepath.Join(Dir, "nssm/nssm.exe"),
	} {
		Put(t, g.Path(name), Get(t, source))
	}
	Put(t, g.Path("/lab/containerd.exe"), testkit.WindowsProgram)
	g.boot(t)
	g.Ctl(t, "create", "containerd", `C:\lab\containerd.exe`).OK(t)
	return g
}

// PowerShell is the real PowerShell 7, as the guest sees it.
func PowerShell() string {
	return "Z:" + strings.ReplaceAll(filepath.Join(Dir, "pwsh/powershell/pwsh.exe"), "/", `\`)
}

// WindowsPowerShell is where Windows keeps PowerShell 5.1.
const WindowsPowerShell = `C:\windows\system32\WindowsPowerShell\v1.0\powershell.exe`

// AddWindowsPowerShell replaces Wine's powershell.exe, which does nothing, by PowerShell 7 in its legacy mode.
func (g *Windows) AddWindowsPowerShell(t testing.TB) {
	t.Helper()
	program := g.Path(strings.ReplaceAll(WindowsPowerShell[len("C:"):], `\`, "/"))
	Put(t, program, Get(t, Build(t, "windows", "builder-tests/programs/legacyshell")))
	Put(t, g.Path("/lab/pwsh.txt"), PowerShell())
}

// RunPowerShell runs a command of Windows PowerShell.
func (g *Windows) RunPowerShell(t testing.TB, limit time.Duration, command ...string) string {
	t.Helper()
	g.AddWindowsPowerShell(t)
	args := g.inside(append([]string{"/usr/lib/wine/wine64", WindowsPowerShell}, command...)...)
	return Command{Args: args, Timeout: limit}.Run(t).OK(t)
}

func (g *Windows) inside(args ...string) []string {
	return append([]string{
		"chroot", wineRoot(), "env", "-u", "TMPDIR", "-C", Dir,
		"WINEPREFIX=" + g.prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mshtml=",
		"LC_ALL=C.UTF-8", "XDG_RUNTIME_DIR=/run", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
	}, args...)
}

// daemon runs a command whose children outlive it, and so must not be given pipes.
func (g *Windows) daemon(t testing.TB, args ...string) {
	t.Helper()
	args = g.inside(args...)
	_ = exec.Command(args[0], args[1:]...).Run()
}

func (g *Windows) boot(t testing.TB) {
	t.Helper()
	g.daemon(t, "/usr/lib/wine/wineserver", "-p")
	g.daemon(t, "/usr/lib/wine/wine64", "wineboot")
}

// Serve starts the WinRM and SSH servers, which last until the guest goes down.
func (g *Windows) Serve(t testing.TB) *Windows {
	t.Helper()
	for _, name := range []string{"/lab/winrmd.exe", "/lab/powershell.exe"} {
		Put(t, g.Path(name), Get(t, Build(t, "windows", "builder-tests/programs/winrmd")))
	}
	args := g.inside("/usr/lib/wine/wine64", `C:\lab\winrmd.exe`,
		strconv.Itoa(g.Port), WindowsUser, WindowsPassword, PowerShell())
	g.server = exec.Command(args[0], args[1:]...)
	require.NoError(t, g.server.Start())
	Await(t, time.Minute, "the WinRM server", func() bool {
		connection, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", g.Port))
		return err == nil && connection.Close() == nil
	})
	return g
}

// Requests counts the WinRM requests so far.
func (g *Windows) Requests(t testing.TB) int {
	t.Helper()
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/requests", g.Port))
	require.NoError(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	count, err := strconv.Atoi(string(body))
	require.NoError(t, err)
	return count
}

func (g *Windows) powerOff(t testing.TB) {
	t.Helper()
	g.daemon(t, "/usr/lib/wine/wineserver", "-k")
	g.daemon(t, "/usr/lib/wine/wineserver", "-w")
	if g.server != nil {
		_ = g.server.Process.Kill()
		_ = g.server.Wait()
		g.server = nil
	}
}

func (g *Windows) Reboot(t testing.TB) {
	t.Helper()
	g.powerOff(t)
	g.boot(t)
}

func (g *Windows) Path(name string) string { return filepath.Join(g.prefix, "drive_c", name) }

// Run runs a Windows program.
func (g *Windows) Run(t testing.TB, env []string, args ...string) Output {
	t.Helper()
	return Run(t, g.inside(slices.Concat(env, []string{"/usr/lib/wine/wine64"}, args)...)...)
}

// Ctl runs programs/winctl.
func (g *Windows) Ctl(t testing.TB, args ...string) Output {
	t.Helper()
	return g.Run(t, nil, append([]string{`C:\lab\winctl.exe`}, args...)...)
}

func (g *Windows) Kubeletsvc(t testing.TB, program string, env []string, args ...string) Output {
	t.Helper()
	return g.Run(t, env, append([]string{"C:" + strings.ReplaceAll(program, "/", `\`) + ".exe"}, args...)...)
}

func (g *Windows) Service(t testing.TB, action string) {
	t.Helper()
	g.Ctl(t, action).OK(t)
}

func (g *Windows) Listing(t testing.TB) []string {
	t.Helper()
	files := ListFiles(t, g.Path(""), []string{"/k", "/var", "/etc", "/Program Files/kubeletsvc"})
	// The mode is only Wine's rough picture of an ACL.
	for i, line := range files {
		files[i] = regexp.MustCompile(` -[rwx-]{9} `).ReplaceAllString(line, " ")
	}
	return append(files, strings.Split(g.Ctl(t, "describe").OK(t), "\n")...)
}

func (g *Windows) PackerSource() string {
	return fmt.Sprintf(`communicator = "winrm"
		winrm_host = "127.0.0.1"
		winrm_port = %d
		winrm_username = %q
		winrm_password = %q`, g.Port, WindowsUser, WindowsPassword)
}

// PackerSourceOverSSH is PackerSource for the guest's SSH server.
func (g *Windows) PackerSourceOverSSH() string {
	return fmt.Sprintf(`ssh_host = "127.0.0.1"
		ssh_port = %d
		ssh_username = %q
		ssh_password = %q
		ssh_file_transfer_method = "sftp"`, g.Port+1, WindowsUser, WindowsPassword)
}

func (g *Windows) AnsibleVars() map[string]any {
	return map[string]any{
		"ansible_connection":      "winrm",
		"ansible_host":            "127.0.0.1",
		"ansible_port":            g.Port,
		"ansible_winrm_scheme":    "http",
		"ansible_winrm_transport": "plaintext",
		"ansible_user":            WindowsUser,
		"ansible_password":        WindowsPassword,
	}
}
