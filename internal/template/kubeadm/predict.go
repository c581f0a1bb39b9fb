package kubeadm

import (
	"cmp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadmconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// Machine is what boots from an Object.
type Machine struct {
	// Role is one of the object's Roles.
	Role Role
	// Minor is the 34 of kubeadm 1.34. If it is 0, the newest rules apply.
	Minor int
	// Patch is the 3 of kubeadm 1.34.3.
	Patch int
	// Overlay is laid over the image. The prediction leaves in it what the machine has when kubeadm starts.
	Overlay *target.Writable
	// Hostname is empty if it is not known.
	Hostname string
	// CRISocket is the runtime that kubeadm would detect if the object names none. The default is containerd's.
	CRISocket string
	// SystemdResolved says that systemd-resolved runs, which makes kubeadm set resolvConf.
	SystemdResolved bool
}

// Prediction is what a machine has at kubelet's first start.
type Prediction struct {
	// Files are those that the template and its commands write. KubeadmFiles are written after them: the flags file,
	// config.yaml, and in some versions instance-config.yaml.
	Files, KubeadmFiles []File
	// Arguments are those of the flags file, in its order.
	Arguments []Argument
	// Fields are the fields of config.yaml that come from the input or a patch, and not from kubeadm.
	Fields []Field
	// APITaints and APILabels are what kubeadm or Cluster API gives the Node after it has registered.
	APITaints []string
	APILabels map[string]string
	// Kubeadm is the configuration that kubeadm reads.
	Kubeadm kubeadmconfig.Config
	// Boot records what the commands before kubeadm do.
	Boot *script.Machine
	// Later lists the commands after kubeadm.
	Later []script.Command
	// ConfigFile is where the machine has kubeadm's own configuration.
	ConfigFile string
	// PatchFolder is the folder of kubeadm's patches, or "".
	PatchFolder string
	// BringsKubelet is where the template installs kubelet at boot through Ignition or a system extension, or nil.
	BringsKubelet *Origin
	// Findings are what shows before kubelet is started. One that StopsKubelet keeps the machine from getting that far.
	Findings []finding.Finding
	// StandIns has the plain words that take the place of placeholders in the files, arguments and paths.
	placeholder.StandIns
}

type predictor struct {
	Prediction
	object  *Object
	machine Machine
	// files are those of the machine's overlay.
	files    *tree.Tree
	findings findings
	// section is the Init or JoinConfiguration, and registration its nodeRegistration.
	section, registration *yamltree.Node
	// imageEntries counts what the image has in the folder of patches, and below it.
	imageEntries int
	// patches are the files in that folder.
	patches []File
}

// The releases of kubeadm that changed what it reads or writes.
const (
	firstWithInstanceGate    = 32
	firstWithInstanceConfig  = 34
	firstWithoutPauseFlag    = 35
	firstWithoutInstanceGate = 36
	firstKeepingOrder        = 36
)

// Predict works out what the machine would have at kubelet's first start. If a finding stops the join, the rest of the
// prediction is what the machine would have without that fault.
func (o *Object) Predict(machine Machine) *Prediction {
	o = o.forRelease(machine.Minor)
	known := machine.Minor
	machine.Minor = cmp.Or(machine.Minor, firstKeepingOrder)
	machine.Role = cmp.Or(machine.Role, o.Roles[0])
	p := predictor{object: o, machine: machine, files: machine.Overlay.Files, findings: slices.Clone(o.findings)}
	p.section = p.findings.field(o.spec, sectionFor(machine.Role), yamltree.Mapping)
	p.registration = p.findings.field(p.section, "nodeRegistration", yamltree.Mapping)
	if joinsControlPlane := p.section.Get("controlPlane"); machine.Role == Worker && !joinsControlPlane.Is(yamltree.Null) {
		p.findings.add(schema.Refusal(joinsControlPlane.Origin, "a worker may not have joinConfiguration.controlPlane.").
			Fixf("Remove it."))
	}
	p.findings.add(schema.CheckNetwork(o.network)...)
	p.checkUserData()
	// What a profile does not describe may be written all the same. That matters only if a check reads it.
	machine.Overlay.NotCollected.Overlook(p.boot)
	for _, name := range p.Boot.NotInProfile {
		machine.Overlay.NotCollected.Add(name)
	}
	p.Kubeadm = p.kubeadmConfig(known)
	p.writeFlags()
	p.writeConfig()
	p.validate()
	p.noteKubeProxyFiles()
	p.checkCloudbaseVariables()
	for _, taint := range o.nodeTaints {
		p.APITaints = append(p.APITaints, taintText(taint))
	}
	p.Findings = p.findings
	return &p.Prediction
}

func (p *predictor) kubeadmFile(name string) File {
	return File{Path: p.files.Path("/var/lib/kubelet", name), Mode: 0o644, Origin: p.object.Origin}
}

func (p *predictor) addKubeadmFile(name, content string) {
	file := p.kubeadmFile(name)
	file.Content = []byte(content)
	p.KubeadmFiles = append(p.KubeadmFiles, file)
}
