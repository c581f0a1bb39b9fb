package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// machine is one machine that boots from an image with an object of a template.
type machine struct {
	object *kubeadm.Object
	role   kubeadm.Role
	// image is the start of the image by itself, and start is this machine's first.
	image, start *start.Start
	// sources names the files of kubeadm_config.
	sources map[string]bool

	*kubeadm.Prediction
	// resolved has the path of each of Files with its links followed.
	resolved []string
	// unwritable lists the template's files that cannot be written, as when a folder has the name.
	unwritable []kubeadm.File
	// beforeKubeadm is the machine as kubeadm finds it.
	beforeKubeadm *target.Target
}

// boot writes what the template and kubeadm would to an overlay of the image, and describes kubelet's first start.
func (m *machine) boot(ctx context.Context, image *target.Target) (err error) {
	_, kubeadmVersion := check.Kubeadm(m.image)
	m.Prediction = m.object.Predict(kubeadm.Machine{
		Role:            m.role,
		Minor:           cmp.Or(kubeadmVersion, m.image.Kubelet.Version, m.version()).Minor(),
		OS:              kubeadm.OS(image.OS.Name),
		Image:           image.Files,
		Drive:           image.Files.Drive,
		CRISocket:       check.DetectedSocket(m.image),
		SystemdResolved: image.Files.Exists("/run/systemd/resolve/resolv.conf"),
	})
	booted := image.Overlay()
	m.writeTemplateFiles(booted)
	m.beforeKubeadm = booted.Target
	unknowns := slices.Concat(m.unknownValues(), m.commandUnknowns())

	joined := booted.Overlay()
	if err := m.writeKubeadmFiles(joined); err != nil {
		return err
	}
	options := m.image.Options
	// That option describes the image or a node as it is now.
	options.ExpectedConfig.Fields = nil
	m.start, err = start.Build(ctx, start.Input{
		Target: joined.Target, Manager: m.image.Manager, Options: options, Observe: m.reuseProbe,
		Prediction: &start.Prediction{Image: m.image, Unknowns: unknowns, Trace: m.traceArguments},
	})
	return err
}

// version returns the release that the template asks for, or "" if that is not known.
func (m *machine) version() kubelet.Version { return knownVersion(m.object.Version) }

func (m *machine) writeTemplateFiles(w *target.Writable) {
	for _, file := range m.Files {
		// A file in a folder that a profile does not describe is left out. That matters only if a check reads it.
		var resolved string
		var err error
		w.NotCollected.Overlook(func() { resolved, err = put(w, file) })
		m.resolved = append(m.resolved, resolved)
		// A ClusterClass may write to /dev/null, only to have a list of files that its patches can add to.
		if err != nil && file.Path != "/dev/null" && !errors.Is(err, tree.ErrNotCollected) {
			m.unwritable = append(m.unwritable, file)
		}
	}
}

func (m *machine) writeKubeadmFiles(w *target.Writable) error {
	// The credentials come from the cluster. All that matters here is that they exist.
	credentials := []string{target.CACertificate, target.BootstrapKubeconfig}
	if m.role == kubeadm.FirstControlPlane {
		credentials = []string{target.CACertificate, target.Kubeconfig}
	}
	var files []kubeadm.File
	for _, name := range credentials {
		files = append(files, kubeadm.File{Path: name, Content: []byte("-----BEGIN CERTIFICATE-----\n"), Mode: 0o600})
	}
	for _, file := range append(files, m.KubeadmFiles...) {
		if w.Files.Equal(file.Path, target.FlagsFile) {
			file.Path = m.image.Options.FlagsFile
		}
		if _, err := put(w, file); err != nil {
			return fmt.Errorf("kubeadm could not write %s on this image: %w", file.Path, err)
		}
	}
	return nil
}

// put writes through links, as cloud-init and kubeadm do.
func put(w *target.Writable, file kubeadm.File) (resolved string, err error) {
	resolved, err = w.Files.Resolve(file.Path)
	if err != nil {
		return "", err
	}
	if info, _ := w.Files.Stat(resolved); info.Mode.IsDir() {
		return "", fmt.Errorf("%s is a folder", resolved)
	}
	if err := w.Write.MkdirAll(w.Files.Dir(resolved)); err != nil {
		return "", err
	}
	return resolved, w.Write.WriteFile(resolved, file.Content, file.Mode)
}

// templateFile returns the file of the template that is at a path.
func (m *machine) templateFile(path string) (kubeadm.File, bool) {
	same := m.image.Paths.Equal
	for i, file := range m.Files {
		if path != "" && (same(file.Path, path) || same(m.resolved[i], path)) {
			return file, true
		}
	}
	return kubeadm.File{}, false
}

// reuseProbe carries over what the live probe saw of a wrapper that cannot be read, unless the template changes it.
func (m *machine) reuseProbe(s *start.Start) (start.Evidence, error) {
	service := s.Service.Today
	isChanged := slices.ContainsFunc(slices.Concat(service.Inputs, service.Examined), func(input string) bool {
		_, isWritten := m.templateFile(input)
		return isWritten
	})
	if m.image.Live == nil || !m.image.Live.OfWrapper || service.Reach != trace.Wrapper || isChanged {
		return start.Evidence{}, nil
	}
	trials := *m.image.Live
	before, after := s.Service.Canary.Around(trials.First.Argv)
	trials.Own = &canary.Start{Argv: slices.Concat(before, s.FlagsFile.Meant, after)}
	return start.Evidence{Live: &trials}, nil
}
