package join

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// commandUnknowns says what the commands before kubeadm address, in the terms of the findings.
func (m *machine) commandUnknowns() []finding.Unknown {
	unknowns := slices.Clone(m.Boot.Unknowns)
	for i, command := range unknowns {
		var changes []finding.Subject
		for _, subject := range command.Changes {
			changes = append(changes, m.lasting(subject)...)
		}
		unknown := &unknowns[i]
		unknown.Changes = changes
		unknown.Supplies = slices.Clone(command.Supplies)
		for _, subject := range changes {
			if subject.Kind != finding.FileKind {
				continue
			}
			if m.definesService(m.image, subject.Name) {
				unknown.Changes = append(unknown.Changes, finding.KubeletService)
				unknown.Supplies = append(unknown.Supplies, finding.AnyFlag)
			}
			if m.isKubeletConfig(subject.Name) {
				unknown.Supplies = append(unknown.Supplies, anyField)
			}
			if program := m.programAt(subject.Name); program != "" {
				unknown.Changes = append(unknown.Changes, finding.Program(program))
			}
		}
	}
	return unknowns
}

// programAt names the program that a file would be, or returns "" if programs are not kept in such a place.
func (m *machine) programAt(file string) string {
	paths := m.image.Paths
	if paths.IsWindows() || strings.HasSuffix(paths.Dir(file), "bin") {
		return paths.Program(file)
	}
	return ""
}

// lasting leaves out of a subject the files that kubeadm writes after the commands.
func (m *machine) lasting(subject finding.Subject) []finding.Subject {
	files := m.Boot.Files
	isOverwritten := func(file kubeadm.File) bool { return files.IsWithin(file.Path, subject.Name) }
	if subject.Kind != finding.FileKind || !slices.ContainsFunc(m.KubeadmFiles, isOverwritten) {
		return []finding.Subject{subject}
	}
	var rest []finding.Subject
	entries, _ := files.ReadDir(subject.Name) // What we cannot list has no findings either.
	for _, entry := range entries {
		rest = append(rest, m.lasting(finding.File(files.Path(subject.Name, entry.Name)))...)
	}
	return rest
}

func (m *machine) isKubeletConfig(path string) bool {
	isDropIn := strings.Contains(path, "kubelet") && strings.Contains(path, "conf.d")
	return isDropIn || m.image.Paths.IsWithin(path, m.PatchFolder)
}

// installsKubelet returns the command that brings a kubelet which the image says nothing about, or nil.
func (m *machine) installsKubelet() *finding.Unknown {
	has, wants := m.image.Kubelet.Version.Minor(), m.version().Minor()
	at := slices.IndexFunc(m.commands, func(command finding.Unknown) bool {
		return slices.Contains(command.Changes, finding.Program("kubelet"))
	})
	if at < 0 || has != 0 && (has == wants || wants == 0) {
		return nil
	}
	return &m.commands[at]
}

// unjudgedCommands names the first few commands that may make the prediction wrong.
func unjudgedCommands(m *machine) []finding.Finding {
	const most = 3
	var findings []finding.Finding
	add := func(command finding.Unknown, effect string) {
		isNamed := slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.At == command.At })
		if effect != "" && !isNamed && len(findings) < most {
			findings = append(findings, finding.CommandUnjudged.
				At(command.At, "The prediction leaves out %s, which %s.", command.What, effect).
				Fixf("To have a change checked, make it with files, kubeletExtraArgs or a patch, or in the image."))
		}
	}
	for _, command := range m.commands {
		// A package of kubelet is of the pool's release, which is what we judge by. Its service is the usual one.
		isPackage := slices.Contains(command.Changes, finding.Program("kubeadm"))
		if isPackage && (m.version() != "" || m.BringsKubelet != nil) {
			continue
		}
		for _, subject := range command.Changes {
			if part := m.partOfKubelet(subject); part != "" {
				add(command, "may change "+part)
			}
		}
	}
	for _, word := range m.start.Command.Args {
		if word.Text == script.Computed {
			add(finding.Unknown{At: m.blame(word.Origin), What: "a computed value"}, "may be any of kubelet's flags")
		}
	}
	for _, edit := range m.later.Edits {
		isSetting := m.configures(edit.Path) || m.definesService(m.start, edit.Path)
		if isSetting && !strings.Contains(edit.Path, ".wants/") {
			add(finding.Unknown{At: edit.At, What: edit.What}, "changes kubelet's settings for its next start")
		}
	}
	for _, command := range m.commands {
		if command.Unreadable {
			add(command, "cannot be read")
		}
	}
	return findings
}

// partOfKubelet names the part of kubelet's start that a subject is, or returns "".
func (m *machine) partOfKubelet(subject finding.Subject) string {
	switch {
	case subject == finding.KubeletService || subject == finding.Service(""):
		return "kubelet's service or flags"
	case subject == finding.KubeletDisabled:
		return "whether kubelet may start"
	case subject == finding.Program("kubelet"):
		return "kubelet itself"
	case subject == finding.File(m.ConfigFile):
		return "kubeadm's configuration"
	case subject.Kind == finding.FileKind && (m.configures(subject.Name) || m.isKubeletConfig(subject.Name)):
		return "kubelet's configuration"
	}
	return ""
}

// missingPrograms is never an error, because the commands after one that fails still run.
func missingPrograms(m *machine) []finding.Finding {
	var findings []finding.Finding
	for _, call := range slices.Concat(m.Boot.Missing, m.later.Missing) {
		switch {
		case m.start.Paths.Program(call.Path) != "nssm":
			findings = append(findings, finding.ScriptMissing.At(call.At,
				"This command runs %s, which is missing or is not executable, so it does nothing.", call.Path).
				Lacking(finding.File(call.Path)).Fixf("Add it to files with permissions \"0755\", or remove the command."))
		case !m.hasNSSM(m.start.Target):
			findings = append(findings, finding.NSSMMissing.At(call.At,
				"This command calls nssm, which the image does not have, so it fails.").Lacking(finding.Program("nssm")).
				Fixf("Use sc.exe, as in sc.exe config kubelet start= auto, or put nssm in the image."))
		}
	}
	return findings
}

func (m *machine) hasNSSM(t *target.Target) bool {
	options := m.start.Options
	return options.NSSMPath != "" || t.FindProgram("nssm", options.InstallPath, t.Files.Dir(m.start.Kubelet.Path)) != ""
}

// templateSwap finds swap that the template's own commands or mounts leave on.
func templateSwap(m *machine) []finding.Finding {
	var turnedOn *script.Edit
	for _, edit := range m.Boot.Edits {
		switch {
		case edit.Path != script.SwapsFile:
		case edit.After != "" && (turnedOn == nil || !turnedOn.Applied):
			turnedOn = &edit
		case edit.After == "" && edit.Applied:
			turnedOn = nil
		}
	}
	isAllowed := m.start.Config.Unreadable != nil || m.start.Config.Effective.Meaning("failSwapOn") == "false"
	if turnedOn == nil || isAllowed {
		return nil
	}
	isAllowedLater := m.hasStandIn(m.start.Command.Value("fail-swap-on"))
	return one(finding.SwapOn.At(turnedOn.At, "This turns swap on, and kubelet refuses to start with swap.").
		About(finding.Swap).Lacking(finding.Field("failSwapOn")).
		CertainIf(turnedOn.Applied && !isAllowedLater).Stopping().
		Fixf("Remove it. To keep swap, set failSwapOn to false with a patch."))
}
