package start

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// Join is what a template adds to an image, for one machine.
type Join struct {
	Object *kubeadm.Object
	Role   kubeadm.Role
	*kubeadm.Prediction
	// Image describes the image by itself.
	Image *Snapshot
	// Sources names the files of kubeadm_config.
	Sources map[string]bool
	// LacksNSSM lists the commands that call an nssm which the machine does not have.
	LacksNSSM []kubeadm.Command
	// Unwritable lists the template's files that cannot be written, as when a folder has the name.
	Unwritable []kubeadm.File

	// resolved has the path of each of Files with its links followed.
	resolved []string
}

// Image is a target that has been inspected, and from which machines will boot.
type Image struct {
	Target   *target.Target
	Manager  manager.Manager
	Snapshot *Snapshot
	// Sources names the files of kubeadm_config.
	Sources map[string]bool
}

// FirstStart describes kubelet's first start on a machine that boots from the image with a template.
// Nothing is run, and the image's programs are not read again.
func (i Image) FirstStart(ctx context.Context, object *kubeadm.Object, role kubeadm.Role) (*Snapshot, error) {
	t := i.Target
	image := i.Snapshot
	join := &Join{Object: object, Role: role, Image: image, Sources: i.Sources}
	join.Prediction = object.Predict(kubeadm.Machine{
		Role:            role,
		Minor:           cmp.Or(image.Machine.Kubeadm.Version, image.Kubelet.Version, join.Version()).Minor(),
		OS:              kubeadm.OS(t.OS.Name),
		Image:           t.Files,
		Drive:           t.Files.Drive,
		CRISocket:       detectedSocket(image),
		SystemdResolved: t.Files.Exists("/run/systemd/resolve/resolv.conf"),
	})
	machine := t.Overlay()
	if err := join.writeTo(machine); err != nil {
		return nil, err
	}
	options := image.Options
	// That option describes the image or a node as it is now.
	options.ExpectedConfig.Fields = nil
	s, err := Definition(machine.Target, i.Manager, options)
	if err != nil {
		return nil, err
	}
	s.Join = join
	s.Final = true
	s.Complete(ctx, machine.Target, Evidence{Live: s.reuseProbe()})
	join.LacksNSSM = s.commandsWithoutNSSM(machine.Target)
	return s, nil
}

// detectedSocket returns the socket that kubeadm would find by itself, or "" for its default.
func detectedSocket(image *Snapshot) string {
	for _, known := range knownRuntimes {
		switch {
		case !slices.Equal(image.Machine.Runtime.Installed, []string{known.program}):
		case image.OS == target.Linux:
			return "/var" + known.socket
		case known.pipe != "":
			return "//./pipe/" + known.pipe
		}
	}
	return ""
}

// Version returns the release that the template asks for, or "" if that is not known.
func (j *Join) Version() kubelet.Version { return KnownVersion(j.Object.Version) }

// KnownVersion returns "" for a version that is missing or is filled in later.
func KnownVersion(written kubeadm.Version) kubelet.Version {
	version := kubelet.Version("v" + strings.TrimPrefix(written.Text, "v"))
	if kubeadm.HasUnknown(written.Text) || version.Minor() == 0 {
		return ""
	}
	return version
}

// writeTo writes the template's files and then kubeadm's.
func (j *Join) writeTo(machine *target.Writable) error {
	// The credentials come from the cluster. All that matters here is that they exist.
	credentials := []string{target.CACertificate, target.BootstrapKubeconfig}
	if j.Role == kubeadm.FirstControlPlane {
		credentials = []string{target.CACertificate, target.Kubeconfig}
	}
	var own []kubeadm.File
	for _, name := range credentials {
		own = append(own, kubeadm.File{Path: name, Content: []byte("-----BEGIN CERTIFICATE-----\n"), Mode: 0o600})
	}
	for _, file := range j.Files {
		resolved, err := put(machine, file)
		j.resolved = append(j.resolved, resolved)
		// A ClusterClass may write to /dev/null, only to have a list of files that its patches can add to.
		if err != nil && file.Path != "/dev/null" {
			j.Unwritable = append(j.Unwritable, file)
		}
	}
	for _, file := range slices.Concat(own, j.KubeadmFiles) {
		if machine.Files.Equal(file.Path, target.FlagsFile) {
			file.Path = j.Image.Options.FlagsFile
		}
		if _, err := put(machine, file); err != nil {
			return fmt.Errorf("kubeadm could not write %s on this image: %w", file.Path, err)
		}
	}
	return nil
}

// put writes through links, as cloud-init and kubeadm do.
func put(machine *target.Writable, file kubeadm.File) (resolved string, err error) {
	resolved, err = machine.Files.Resolve(file.Path)
	if err != nil {
		return "", err
	}
	if info, _ := machine.Files.Stat(resolved); info.Mode.IsDir() {
		return "", fmt.Errorf("%s is a folder", resolved)
	}
	if err := machine.Write.MkdirAll(machine.Files.Dir(resolved)); err != nil {
		return "", err
	}
	return resolved, machine.Write.WriteFile(resolved, file.Content, file.Mode)
}

// TemplateFile returns the file of the template that is at a path.
func (j *Join) TemplateFile(path string) (kubeadm.File, bool) {
	same := j.Image.Paths.Equal
	for i, file := range j.Files {
		if path != "" && (same(file.Path, path) || i < len(j.resolved) && same(j.resolved[i], path)) {
			return file, true
		}
	}
	return kubeadm.File{}, false
}

// firstArgumentLine is the line that the first argument of the flags file is said to be on. kubeadm writes them all on
// line 1. Giving each a line of its own lets a finding about one be traced to the template.
const firstArgumentLine = 2

// ArgumentAt returns the argument that a line of the flags file stands for.
func (j *Join) ArgumentAt(line int) (kubeadm.Argument, bool) {
	index := line - firstArgumentLine
	if index < 0 || index >= len(j.Arguments) {
		return kubeadm.Argument{}, false
	}
	return j.Arguments[index], true
}

// numberArguments gives kubeadm's arguments their lines, and marks the values that are filled in later.
func (j *Join) numberArguments(args []flags.Word, file FlagsFile) []flags.Word {
	// A space splits an argument, and the later pieces belong to the same one as the first.
	lineOf := map[string]int{}
	for i, argument := range j.Arguments {
		firstPiece, _, _ := strings.Cut(argument.String(), " ")
		lineOf[firstPiece] = firstArgumentLine + i
		lineOf[argument.String()] = firstArgumentLine + i
	}
	numbered := slices.Clone(args)
	line := 1
	for i, word := range args {
		numbered[i].Computed = word.Computed || kubeadm.HasUnknown(word.Text)
		if file.Holds(word) {
			line = cmp.Or(lineOf[word.Text], line)
			numbered[i].Line = line
		}
	}
	return numbered
}

// reuseProbe carries over what the live probe saw of a wrapper that cannot be read, unless the template changes it.
func (s *Snapshot) reuseProbe() *canary.Trials {
	image := s.Join.Image
	service := s.Service.Today
	isChanged := slices.ContainsFunc(slices.Concat(service.Inputs, service.Examined), func(input string) bool {
		_, isWritten := s.Join.TemplateFile(input)
		return isWritten
	})
	if image.Live == nil || !image.Live.OfWrapper || service.Reach != trace.Wrapper || isChanged {
		return nil
	}
	s.Service.Canary = image.Service.Canary
	trials := *image.Live
	before, after := s.Service.Canary.Around(trials.First.Argv)
	trials.Own = &canary.Start{Argv: slices.Concat(before, s.FlagsFile.Meant, after)}
	return &trials
}

// stampedVersion searches a program only once for all joins, because it is about 100 MB long.
func (s *Snapshot) stampedVersion(t *target.Target, program string) kubelet.Version {
	if s.Join == nil {
		return kubelet.StampedVersion(t, program)
	}
	image := s.Join.Image
	_, isReplaced := s.Join.TemplateFile(program)
	switch {
	case isReplaced:
		return ""
	case program == image.Kubelet.Asked:
		return image.Kubelet.Version
	case program == image.Machine.Kubeadm.Path:
		return image.Machine.Kubeadm.Version
	}
	return kubelet.StampedVersion(t, program)
}

func (s *Snapshot) commandsWithoutNSSM(t *target.Target) []kubeadm.Command {
	return slices.DeleteFunc(slices.Clone(s.Join.Commands), func(command kubeadm.Command) bool {
		switch {
		case command.NSSM == "" || strings.ContainsAny(command.NSSM, "$%") || kubeadm.HasUnknown(command.NSSM):
			return true
		case t.Files.IsAbs(command.NSSM):
			return t.Files.Exists(command.NSSM) || t.Files.Exists(command.NSSM+".exe")
		}
		found := t.FindProgram("nssm", s.Options.InstallPath, t.Files.Dir(s.Kubelet.Path))
		return found != "" || s.Options.NSSMPath != ""
	})
}
