package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadmconfig"
)

// Commands often edit kubeadm's own configuration before kubeadm reads it. This file writes the part that matters to
// kubelet, in the layout that Cluster API gives it, and reads back what the commands make of it.

// ownConfig is that part of the configuration.
type ownConfig struct {
	File
	// flagLines has the text that stands for each of kubelet's flags.
	flagLines map[string]string
}

func (c *ownConfig) addFlag(flag string, at Origin, text string) {
	c.add(text, allAt(at))
	c.flagLines[flag] += text
}

// yamlScalar writes a value as Cluster API does, with a line break after it.
var yamlScalar = lazy.Memo(func(text string) string {
	written, _ := yaml.Marshal(text) // Any string can be written.
	return strings.ReplaceAll(strings.TrimSuffix(string(written), "\n"), "\n", "\n    ") + "\n"
})

func (p *predictor) writeOwnConfig(commands []script.Command) ownConfig {
	name, kind := "/run/kubeadm/kubeadm-join-config.yaml", "JoinConfiguration"
	if p.machine.Role == FirstControlPlane {
		name, kind = "/run/kubeadm/kubeadm.yaml", "InitConfiguration"
	}
	if p.object.IsIgnition() {
		name = "/etc/kubeadm.yml"
	}
	p.ConfigFile, _ = p.files.Resolve(name)
	config := ownConfig{File{Path: name, Origin: p.object.Origin, Mode: 0o640}, map[string]string{}}
	if len(commands) == 0 {
		return config
	}
	scalar := func(text string) string { return yamlScalar(p.Hide(text)) }
	field := func(name, flag string) {
		if value := p.registration.Str(name); value != "" {
			config.addFlag(flag, p.registration.At(name), "  "+name+": "+scalar(value))
		}
	}
	config.add("---\n"+script.Excerpt+"kind: "+kind+"\nnodeRegistration:\n", allAt(p.object.Origin))
	field("criSocket", "container-runtime-endpoint")
	for i, argument := range p.givenArguments() {
		if i == 0 {
			config.add("  kubeletExtraArgs:\n", allAt(p.registration.At("kubeletExtraArgs")))
		}
		name := strings.TrimSpace(scalar(argument.Str("name")))
		text := "  - name: " + name + "\n    value: " + scalar(argument.Str("value"))
		if p.machine.Minor < kubeadmconfig.FirstWithV1beta4 {
			text = "    " + name + ": " + scalar(argument.Str("value"))
		}
		config.addFlag(argument.Str("name"), argument.At("name"), text)
	}
	field("name", "hostname-override")
	for i, taint := range p.registration.List("taints") {
		text := "  - effect: " + scalar(taint.Str("effect")) + "    key: " + scalar(taint.Str("key"))
		if value := taint.Str("value"); value != "" {
			text += "    value: " + scalar(value)
		}
		if i == 0 {
			text = "  taints:\n" + text
		}
		config.addFlag("register-with-taints", taint.Origin, text)
	}
	if _, err := Put(p.machine.Overlay, config.File); err != nil {
		p.Boot.Unsettle(name)
	}
	return config
}

// readOwnConfig takes over the edits that were applied, and narrows each other one down to the flags that it addresses.
func (p *predictor) readOwnConfig(config ownConfig) {
	file := config.File
	var last script.Edit
	whole := finding.File(p.ConfigFile)
	for i := range p.Boot.Unknowns {
		unknown := &p.Boot.Unknowns[i]
		unknown.Changes = slices.DeleteFunc(unknown.Changes, func(subject finding.Subject) bool { return subject == whole })
	}
	for _, edit := range p.Boot.Edits {
		switch {
		case edit.Path != p.ConfigFile:
			// The command may be meant for a release of Cluster API that has another name for the file.
			if !edit.Applied && strings.Contains(edit.Path, "/run/kubeadm/kubeadm") {
				p.reportFlags(config, edit)
			}
		case edit.Applied:
			file, last = file.edited(edit), edit
			if strings.Count(edit.After, "KubeletConfiguration") > strings.Count(edit.Before, "KubeletConfiguration") {
				p.addUnknownEdit(edit, whole, finding.Field(""))
			}
		case edit.Before != "" && strings.HasPrefix(edit.After, edit.Before) &&
			!strings.Contains(edit.After, "KubeletConfiguration"):
			// It only adds another document, such as kube-proxy's.
		default:
			p.addUnknownEdit(edit, whole)
			p.reportFlags(config, edit)
		}
	}
	if !last.Applied {
		return
	}
	parser := yamltree.Parser{Restore: p.Restore}
	documents, err := parser.Parse(string(file.Content), file.OriginOf)
	at := slices.IndexFunc(documents, func(document *yamltree.Node) bool {
		return document.Get("nodeRegistration") != nil
	})
	if err != nil || at < 0 {
		// We have only a part of the file, so the real one may well be sound.
		p.reportFlags(config, last)
		p.addUnknownEdit(last, whole)
		return
	}
	for _, name := range []string{"criSocket", "kubeletExtraArgs", "name", "taints"} {
		edited := documents[at].Get("nodeRegistration", name)
		if edited != nil || p.registration.Str(name) != "" || name == "kubeletExtraArgs" && len(p.givenArguments()) > 0 {
			p.registration = p.registration.With(cmp.Or(edited, &yamltree.Node{}), name)
		}
	}
}

// reportFlags finds the flags whose lines an edit may change. If its result is not known, those are the flags whose
// names or values a command or a script mentions.
func (p *predictor) reportFlags(config ownConfig, edit script.Edit) {
	isKnown := strings.Contains(edit.After, "nodeRegistration")
	for flag, lines := range config.flagLines {
		value := strings.Trim(lines[strings.LastIndex(lines, ": ")+len(": "):], "\"'\n")
		isMentioned := p.object.CommandsMention(flag) || len(value) > len("false") && p.object.CommandsMention(value)
		if isKnown && !strings.Contains(edit.After, lines) || !isKnown && isMentioned {
			p.addUnknownEdit(edit, finding.Flag(flag))
		}
	}
}

func (p *predictor) addUnknownEdit(edit script.Edit, changes ...finding.Subject) {
	p.Boot.Unknowns = append(p.Boot.Unknowns, finding.Unknown{At: edit.At, What: edit.What, Changes: changes})
}

// CommandsMention reports whether a word stands in a command before kubeadm, or in a script among the files.
func (o *Object) CommandsMention(word string) bool {
	_, isFound := o.findCommand(func(command string) bool { return strings.Contains(command, word) })
	return isFound
}

func (o *Object) findCommand(matches func(command string) bool) (at Origin, isFound bool) {
	for _, command := range o.spec.List("preKubeadmCommands") {
		if matches(command.Text) {
			return command.Origin, true
		}
	}
	for _, file := range o.files {
		if strings.HasPrefix(file.content, "#!") && matches(file.content) {
			return file.origin, true
		}
	}
	return at, false
}
