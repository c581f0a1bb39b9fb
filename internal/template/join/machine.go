package join

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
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
	// commands lists what those before kubeadm address, and later records what those after it do.
	commands []finding.Unknown
	later    *script.Machine
}

// boot writes what the template and kubeadm would to an overlay of the image, and describes kubelet's first start.
func (m *machine) boot(ctx context.Context) (err error) {
	_, kubeadmVersion := check.Kubeadm(m.image)
	m.predict(cmp.Or(kubeadmVersion, m.image.Kubelet.Version, m.version()))
	if command := m.installsKubelet(); command != nil {
		// The kubeadm that comes with it writes the flags of its own release.
		m.predict(m.version())
		m.BringsKubelet = &command.At
	}
	unknowns := slices.Concat(m.unknownValues(), m.commands)

	joined := m.Boot.Overlay()
	if err := m.writeKubeadmFiles(joined); err != nil {
		return err
	}
	m.later = script.NewMachine(joined.Overlay())
	joined.NotCollected.Overlook(func() { kubeadm.RunCommands(m.later, "postKubeadmCommands", m.Later) })
	options := m.image.Options
	// That option describes the image or a node as it is now.
	options.ExpectedConfig.Fields = nil
	m.start, err = start.Build(ctx, start.Input{
		Target: joined.Target, Manager: m.image.Manager, Options: options, Observe: m.reuseProbe,
		Prediction: &start.Prediction{
			Image: m.image, Unknowns: unknowns, Kernel: m.Boot.Kernel(), Trace: m.traceArguments,
			SwapFrom: m.appliedAtBoot("swapoff"), SysctlsFrom: m.appliedAtBoot("sysctl"),
		},
	})
	if err == nil {
		m.noteMissedSources()
	}
	return err
}

// appliedAtBoot returns the files from which the boot has taken a kind of setting. cloud-init's files and commands come
// after the image's settings have been applied, so they count only if a command runs the tool that applies them.
func (m *machine) appliedAtBoot(tool string) *target.Target {
	if m.object.IsIgnition() || m.object.CommandsMention(tool) {
		return m.Boot.Target
	}
	return m.image.Target
}

func (m *machine) predict(kubeadmVersion kubelet.Version) {
	m.Prediction = m.object.Predict(kubeadm.Machine{
		Role:            m.role,
		Minor:           kubeadmVersion.Minor(),
		Patch:           kubeadmVersion.Patch(),
		Overlay:         m.image.Target.Overlay(),
		CRISocket:       check.DetectedSocket(m.image),
		SystemdResolved: m.image.Target.Files.Exists("/run/systemd/resolve/resolv.conf"),
	})
	m.commands = m.commandUnknowns()
}

// version returns the release that the template asks for, or "" if that is not known.
func (m *machine) version() kubelet.Version { return kubeadm.Release(m.object.Version()) }

func (m *machine) writeKubeadmFiles(w *target.Writable) error {
	// The credentials come from the cluster. All that matters here is that they exist.
	kubeconfig := target.BootstrapKubeconfig
	if m.role == kubeadm.FirstControlPlane {
		kubeconfig = target.Kubeconfig
	}
	var files []kubeadm.File
	for _, name := range []string{target.CACertificate, kubeconfig} {
		files = append(files, kubeadm.File{Path: name, Content: []byte("-----BEGIN CERTIFICATE-----\n"), Mode: 0o600})
	}
	for _, file := range append(files, m.KubeadmFiles...) {
		if w.Files.Equal(file.Path, target.FlagsFile) {
			file.Path = m.image.Options.FlagsFile
		}
		if _, err := kubeadm.Put(w, file); err != nil {
			return fmt.Errorf("kubeadm could not write %s on this image: %w", file.Path, err)
		}
	}
	return nil
}

// reuseProbe carries over what the live probe saw of a wrapper that cannot be read, unless the template changes it.
func (m *machine) reuseProbe(s *start.Start) (start.Evidence, error) {
	service := s.Service.Today
	isChanged := slices.ContainsFunc(slices.Concat(service.Inputs, service.Examined), func(input string) bool {
		_, isWritten := m.FileAt(input)
		return isWritten || slices.ContainsFunc(m.Boot.Edits, func(edit script.Edit) bool { return edit.Path == input })
	})
	if m.image.Live == nil || !m.image.Live.OfWrapper || service.Reach != trace.Wrapper || isChanged {
		return start.Evidence{}, nil
	}
	trials := *m.image.Live
	before, after := s.Service.Canary.Around(trials.First.Argv)
	trials.Own = &canary.Start{Argv: slices.Concat(before, s.FlagsFile.Meant, after)}
	return start.Evidence{Live: &trials}, nil
}
