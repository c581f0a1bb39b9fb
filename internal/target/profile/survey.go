package profile

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// A place is a folder that a template may refer to, and how many levels of it are listed.
type place struct {
	folder string
	levels int
}

// kubernetesPlaces are the same on Linux and Windows.
var kubernetesPlaces = []place{
	{"/", 1}, {"/etc", 6}, {"/opt", 4}, {"/var", 1}, {"/var/lib", 1},
	{"/var/lib/kubelet", 1}, {"/var/lib/kubelet/pki", 1}, {"/var/lib/etcd", 1},
}

var linuxPlaces = []place{
	{"/usr", 1}, {"/usr/lib", 1}, {"/usr/libexec", 1}, {"/usr/share", 1}, {"/usr/local", 3},
	{"/home", 1}, {"/mnt", 1}, {"/srv", 1}, {"/var/lib/cloud", 1},
	{"/usr/lib/systemd", 1}, {"/usr/lib/systemd/system", 2}, {"/lib/systemd/system", 2},
	{"/usr/libexec/kubernetes", 5}, {"/usr/lib/dracut/modules.d", 1},
}

var windowsPlaces = []place{
	{"/k", 4}, {"/Program Files", 2}, {"/ProgramData", 1}, {"/Windows", 1}, {"/var/log", 1},
	{"/var/lib/kubelet/etc", 3}, {"/Windows/System32", 1},
}

// unbootedPlaces are nearly empty in an image, and full of passing things where this program runs.
var unbootedPlaces = []place{{"/run", 2}, {"/tmp", 1}}

// systemSettings are files that matter only to some templates, and that hold no secret once they are masked.
var systemSettings = []string{
	"/etc/fstab", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf", "/etc/os-release", "/etc/passwd",
	"/etc/sysctl.conf", "/etc/sysctl.d/*", "/usr/lib/sysctl.d/*", "/usr/local/lib/sysctl.d/*", "/lib/sysctl.d/*",
	"/etc/default/kubelet", "/etc/sysconfig/kubelet",
	"/etc/containerd/*.toml", "/etc/containerd/conf.d/*.toml", "/etc/crio/crio.conf", "/etc/crio/crio.conf.d/*",
	"/boot/loader/entries/*.conf", "/boot/cmdline.txt", "/boot/firmware/cmdline.txt", "/etc/kernel/cmdline",
	"/etc/default/grub", "/etc/default/grub.d/*.cfg",
	"/etc/systemd/system/*.socket", "/usr/lib/systemd/system/*.socket", "/lib/systemd/system/*.socket",
}

const (
	// maxNamesInPlace ends the descent into a folder that holds a whole application.
	maxNamesInPlace = 4000
	// maxSurveyedSize is far above that of a configuration or a key.
	maxSurveyedSize = 512 << 10
)

// survey walks the recorded files, so that whatever it looks at is in the profile.
type survey struct {
	files    *tree.Tree
	recorder *recorder
	programs []string
}

// surveyImage records the places that a template may refer to, and returns the programs in them.
func surveyImage(t *target.Target, recorded *recorder) []string {
	s := &survey{files: t.Files, recorder: recorded}
	places := slices.Concat(kubernetesPlaces, windowsPlaces)
	if t.OS == target.Linux {
		places = slices.Concat(kubernetesPlaces, linuxPlaces)
		if t.Root != "" {
			places = append(places, unbootedPlaces...)
		}
		for _, name := range emptiedAtBoot {
			t.Files.Exists(name)
		}
		// kubeadm points kubelet at this file if systemd-resolved is running.
		t.Files.Exists("/run/systemd/resolve/resolv.conf")
		for _, name := range t.Glob(systemSettings...) {
			_, _ = t.Files.ReadFile(name)
		}
	}
	for _, folder := range t.SearchPath {
		places = append(places, place{folder, 1})
	}
	for _, place := range places {
		s.walk(place)
	}
	if t.Windows != nil {
		s.surveyWindows(t)
	}
	slices.Sort(s.programs)
	return slices.Compact(s.programs)
}

// windowsKeys are read once a template has the service run nssm or a script.
var windowsKeys = []string{
	winsys.ServicesKey + `\kubelet\Parameters`, winsys.ServicesKey + `\kubelet\Parameters\AppExit`,
	`SOFTWARE\Policies\Microsoft\Windows\PowerShell`, `SOFTWARE\Microsoft\PowerShell\1\ShellIds\Microsoft.PowerShell`,
}

// surveyWindows records the settings that a template can make a check ask for.
func (s *survey) surveyWindows(t *target.Target) {
	t.ExpandVariables("%Path% %SystemRoot% %ProgramFiles% %ProgramData%", nil)
	for _, key := range windowsKeys {
		_, _ = t.Windows.Values(key)
	}
	for _, service := range []string{"containerd", "docker", "hns", "vmcompute"} {
		_, _ = t.Windows.Service(service)
	}
	// A folder that is yet to be made inherits its rights. Those of a disk image are never read.
	if _, err := t.Windows.ACL(s.files.Path("/")); errors.Is(err, errors.ErrUnsupported) {
		return
	}
	for key, file := range s.recorder.byKey {
		holdsIt := func(folder string) bool { return s.files.IsWithin(key, folder) }
		if file.Kind != Absent && slices.ContainsFunc([]string{"/etc", "/k", "/opt", "/var"}, holdsIt) {
			_, _ = t.Windows.ACL(key)
		}
	}
}

// walk goes level by level, so that the limit cuts off the deepest names. What it cannot read stays uncollected.
func (s *survey) walk(place place) {
	if !s.files.IsAbs(place.folder) {
		return
	}
	folders := []string{s.files.Path(place.folder)}
	count := 0
	for range place.levels {
		var below []string
		for _, folder := range folders {
			if count > maxNamesInPlace {
				return
			}
			entries, _ := s.files.ReadDir(folder)
			count += len(entries)
			for _, entry := range entries[:min(len(entries), maxListing)] {
				name := s.files.Path(folder, entry.Name)
				if entry.Type.IsDir() {
					below = append(below, name)
				} else {
					s.visit(name)
				}
			}
		}
		folders = below
	}
}

var surveyedSuffixes = []string{".yaml", ".yml", ".json", ".conf", ".config", ".crt", ".pem", ".key"}

// visit follows a link, and keeps what a template may need to know of a file.
func (s *survey) visit(name string) {
	resolved, err := s.files.Resolve(name)
	if err != nil {
		return
	}
	info, err := s.files.Lstat(resolved)
	suffix := strings.ToLower(path.Ext(s.files.Base(name)))
	switch {
	case err != nil || !info.Mode.IsRegular():
		return
	case s.recorder.isProgram(resolved, info):
		s.programs = append(s.programs, name)
	}
	var beginning string
	if info.Mode&0o111 != 0 && !s.files.IsWindows() {
		beginning, _ = s.files.Examine(resolved, tree.Beginning)
	}
	isScript := isScript(name, beginning)
	// The distribution's own scripts and authorities are hundreds of files, and none is made for a template.
	isDistributions := s.files.IsWithin(resolved, "/usr") && !s.files.IsWithin(resolved, "/usr/local") ||
		s.files.IsWithin(resolved, "/Windows")
	if isDistributions || info.Size > maxSurveyedSize || !isScript && !slices.Contains(surveyedSuffixes, suffix) {
		return
	}
	// This read is not recorded, because most such files are none of our business.
	raw, _ := s.recorder.image.ReadFile(resolved)
	content, _ := text.Decode(raw)
	if isPEM(content) || isKubelets(name, content) || isScript && preparesNode().MatchString(content) {
		s.recorder.opened[s.recorder.Key(resolved)] = true
	}
}

func isScript(name, beginning string) bool {
	return strings.HasPrefix(beginning, "#!") || slices.Contains([]string{".sh", ".ps1"}, strings.ToLower(path.Ext(name)))
}

// preparesNode matches the scripts that a template is likely to run, and that may change how kubelet starts.
var preparesNode = lazy.Regexp(`kubelet|kubeadm|containerd|\bswapo(?:n|ff)\b`)

var (
	kindField     = lazy.Regexp(`(?m)(?:^kind|"kind")\s*:\s*["']?(\w+)`)
	kubeadmPatch  = lazy.Regexp(`[/\\](?:kubeletconfiguration|patches[/\\](?:etcd|kube-|coredns))[^/\\]*$`)
	kubeletsKinds = []string{"KubeletConfiguration", "CredentialProviderConfig"}
)

// isKubelets reports whether a file is one of kubeadm's patches, or holds only objects that kubelet reads.
func isKubelets(name, content string) bool {
	if kubeadmPatch().MatchString(name) {
		return true
	}
	if !strings.Contains(content, "kubelet.config.k8s.io/") {
		return false
	}
	kinds := kindField().FindAllStringSubmatch(content, -1)
	isOther := func(match []string) bool { return !slices.Contains(kubeletsKinds, match[1]) }
	return len(kinds) > 0 && !slices.ContainsFunc(kinds, isOther)
}
