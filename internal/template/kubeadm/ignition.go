package kubeadm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

var (
	// kubeletAtBoot matches the path of kubelet itself, or of a system extension that holds it.
	kubeletAtBoot = lazy.Regexp(`(?:extensions|sysext)\S*/(?:kubernetes|kubelet)[^/\s]*\.raw$|bin/kubelet$`)
	searchPath    = lazy.Regexp(`(?m)^\s*Environment=.*\bPATH=([^\s"']+)`)
)

// Format returns the format of the user data, and where it is set. It is "" for kubeadm's own configuration.
func (o *Object) Format() (string, Origin) {
	if !o.isClusterAPI() {
		return "", o.Origin
	}
	return cmp.Or(o.spec.Str("format"), "cloud-config"), cmp.Or(o.spec.At("format"), o.Origin)
}

// IsIgnition reports whether Ignition, and not cloud-init, reads the user data.
func (o *Object) IsIgnition() bool { return o.spec.Str("format") == "ignition" }

// applyIgnition writes the files, links and units of the template's own Container Linux Config.
func (p *predictor) applyIgnition() {
	written := p.object.spec.Get("ignition", "containerLinuxConfig", "additionalConfig")
	if written.Str() == "" {
		return
	}
	documents, err := new(manifest.Parser).Parse(written.Text, written.LineOfText)
	if err != nil || len(documents) != 1 || !documents[0].Is(yamltree.Mapping) {
		p.findings.add(incomplete(written.Origin, "additionalConfig cannot be read, so the prediction leaves it out."))
		return
	}
	config := documents[0].Node
	m := p.Boot
	m.Where, m.Program = "additionalConfig", "a link"
	for _, file := range config.List("storage", "files") {
		entry := ignitionFile(file.Str("path"), file, file.Get("contents", "inline"))
		entry.unknown = file.Get("contents", "remote") != nil || file.IsTrue("append")
		p.writeFile(entry)
	}
	for _, link := range config.List("storage", "links") {
		m.At = link.At("path")
		name := p.Hide(link.Str("path"))
		m.Mkdir(path.Dir(name))
		m.Link(p.Hide(link.Str("target")), name)
		if kubeletAtBoot().MatchString(link.Str("path")) {
			p.BringsKubelet = cmp.Or(p.BringsKubelet, new(m.At))
		}
	}
	var commands []script.Command
	for _, unit := range config.List("systemd", "units") {
		commands = append(commands, p.writeUnit(unit)...)
	}
	RunCommands(m, "additionalConfig", commands)
}

// writeUnit returns the commands that have the effect of the unit's other fields.
func (p *predictor) writeUnit(unit *yamltree.Node) []script.Command {
	name := p.Hide(unit.Str("name"))
	file := path.Join("/etc/systemd/system", name)
	if unit.Str("contents") != "" {
		p.writeFile(ignitionFile(file, unit, unit.Get("contents")))
	}
	for _, dropIn := range unit.List("dropins") {
		p.writeFile(ignitionFile(file+".d/"+dropIn.Str("name"), dropIn, dropIn.Get("contents")))
		if match := searchPath().FindStringSubmatch(dropIn.Str("contents")); match != nil && name == "kubeadm.service" {
			p.Boot.SearchPath = slices.Concat(strings.Split(match[1], ":"), p.Boot.SearchPath)
		}
	}
	verb := ""
	switch {
	case unit.IsTrue("mask"):
		verb = "mask"
	case unit.IsTrue("enabled") || unit.IsTrue("enable"):
		verb = "enable --now"
	default:
		return nil
	}
	return []script.Command{{At: unit.At("name"), Text: "systemctl " + verb + " " + quote.Shell(name)}}
}

func ignitionFile(path string, item, content *yamltree.Node) fileEntry {
	locate := cmp.Or(content, item).LineOfText
	mode := modeOf(item.Get("mode"), 0)
	return fileEntry{path: path, mode: mode, origin: item.Origin, content: content.Str(), locate: locate}
}
