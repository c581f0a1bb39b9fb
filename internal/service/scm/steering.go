package scm

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// kubelet runs as SYSTEM, so whoever can change what steers it controls the machine.
// This file lists those paths once, for the install to restrict and for verify to check.

const (
	kubeletRoot   = "/var/lib/kubelet"
	certDir       = kubeletRoot + "/pki"
	kubernetesDir = "/etc/kubernetes"
)

// These flags name a file or folder that kubelet obeys, or runs programs from.
var (
	steeringFileFlags = []string{
		"config", "kubeconfig", "bootstrap-kubeconfig", "client-ca-file", "image-credential-provider-config",
	}
	steeringFolderFlags = []string{
		"config-dir", "cert-dir", "pod-manifest-path", "image-credential-provider-bin-dir",
	}
)

// steeringPath is a file or folder that only administrators may change, within a scope.
type steeringPath struct {
	path  string
	scope winsys.Scope
}

type steeringPaths struct {
	t    *target.Target
	list []steeringPath
}

// findSteeringPaths lists what steers a kubelet that has these arguments and is
// started by these files, and where it logs. A path comes once, and may not exist yet.
func findSteeringPaths(t *target.Target, s spec.Spec, args, files, logFolders []string) []steeringPath {
	found := &steeringPaths{t: t}
	// Folders come widest first, because the first scope given for a path is the one that counts.
	found.addFolder(kubernetesDir, nil)
	found.addFolder(certDir, nil)
	settings := flags.Meaning(args)
	for _, flag := range steeringFolderFlags {
		found.addFolder(settings.Value(flag), nil)
	}
	found.addFolder(kubeletRoot, nil)
	found.addFolder(s.InstallPath, isProgram)
	found.add(t.Files.Dir(s.FlagsFile), winsys.Files)

	// A link that somebody puts in a log's place turns SYSTEM's writes and renames against any file.
	for _, folder := range logFolders {
		found.add(folder, winsys.Files)
		if t.Files.IsWithin(folder, t.Files.Path("/var/log")) {
			found.add("/var/log", winsys.Place)
		}
	}

	found.add(s.FlagsFile, winsys.Itself)
	for _, flag := range steeringFileFlags {
		found.add(settings.Value(flag), winsys.Itself)
	}
	for _, file := range files {
		found.add(file, winsys.Itself)
	}
	// Whoever can rename one of these can put a folder of their own in kubelet's way.
	for _, parent := range []string{"/etc", "/var", "/var/lib"} {
		found.add(parent, winsys.Place)
	}
	return found.list
}

func (p *steeringPaths) add(name string, scope winsys.Scope) {
	listed := slices.ContainsFunc(p.list, func(other steeringPath) bool { return p.t.Files.Equal(other.path, name) })
	if p.t.Files.IsAbs(name) && !listed {
		p.list = append(p.list, steeringPath{p.t.Files.Path(name), scope})
	}
}

// addFolder adds a folder and what it holds now, because a change to a folder's rights does not
// reach its present children. With a filter, it adds only the files directly in it that pass.
func (p *steeringPaths) addFolder(folder string, filter func(name string) bool) {
	if !p.t.Files.IsAbs(folder) {
		return
	}
	// Pod volumes are in subfolders of kubelet's root, and keep what they inherit.
	scope := winsys.Tree
	if p.t.Files.IsWithin(p.t.Files.Path(kubeletRoot), folder) {
		scope = winsys.Files
	}
	p.add(folder, scope)
	entries, _ := p.t.Files.ReadDir(folder)
	for _, entry := range entries {
		child := p.t.Files.Path(folder, entry.Name)
		switch {
		case entry.Type.IsRegular() && (filter == nil || filter(entry.Name)):
			p.add(child, winsys.Itself)
		case entry.Type.IsDir() && filter == nil && scope == winsys.Tree:
			p.addFolder(child, nil)
		}
	}
}

func isProgram(name string) bool {
	return slices.Contains([]string{".exe", ".dll", ".ps1", ".cmd", ".bat"}, strings.ToLower(path.Ext(name)))
}

// checkRights warns of steering paths that others can write. programs are the service's own, such as nssm.
func checkRights(t *target.Target, s spec.Spec, d *trace.Definition, programs []string) {
	files := slices.Concat(programs, []string{d.Program}, d.Kubelets, d.Inputs)
	var logFolders, reported []string
	for _, log := range d.Logs {
		logFolders = append(logFolders, t.Files.Dir(t.Files.Path(log)))
	}
	for _, steering := range findSteeringPaths(t, s, flags.Texts(d.Args), files, logFolders) {
		writers := strings.Join(steering.writers(t), ", ")
		if writers == "" {
			continue
		}
		code := finding.PathWritable
		if t.Files.Equal(steering.path, s.FlagsFile) || t.Files.Equal(steering.path, t.Files.Dir(s.FlagsFile)) {
			code = finding.FlagsFileWritable
		} else if slices.ContainsFunc(reported, func(dir string) bool { return t.Files.IsWithin(steering.path, dir) }) {
			continue // One finding for a folder stands for all that is in it.
		}
		reported = append(reported, steering.path)
		d.Note(code.
			At(pos.Origin{File: steering.path}, "%s can write here, now or once it is created, "+
				"without being an administrator, and so can steer a SYSTEM process.", writers).
			Fixf("Take that right away with icacls, or %s.", trace.Reinstall))
	}
}

// writers judges a folder that is yet to be made by its nearest parent, from which it will inherit.
// A file that is yet to be made is left to its folder.
func (p steeringPath) writers(t *target.Target) []string {
	acl, err := t.Windows.ACL(p.path)
	if err != nil && !tree.IsAbsent(err) {
		return nil
	}
	// A path that exists only in an overlay has no entries.
	if len(acl.Entries) > 0 && t.Files.Exists(p.path) {
		return acl.Writers(p.scope)
	}
	parent := t.Files.Dir(p.path)
	if p.scope == winsys.Itself || p.scope == winsys.Place || parent == p.path {
		return nil
	}
	return steeringPath{parent, winsys.Tree}.writers(t)
}
