package kubeadm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script/powershell"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

var commandLists = []string{"bootCommands", "preKubeadmCommands", "postKubeadmCommands"}

// boot does to the overlay what the machine does before it runs kubeadm, in cloud-init's order.
func (p *predictor) boot() {
	p.Boot = script.NewMachine(p.machine.Overlay)
	RunCommands(p.Boot, "bootCommands", p.commands("bootCommands"))
	p.adoptEdits(p.Boot.Edits)
	earlier := len(p.Boot.Edits)

	p.checkOwners()
	for _, entry := range p.object.files {
		p.writeFile(entry)
	}
	p.applyIgnition()
	p.mount()
	commands := p.commands("preKubeadmCommands")
	config := p.writeOwnConfig(commands)
	if p.object.IsIgnition() && len(commands) > 0 {
		// Cluster API's script for Ignition begins with this line.
		commands = slices.Insert(commands, 0, script.Command{At: commands[0].At, Text: "set -e"})
	}
	RunCommands(p.Boot, "preKubeadmCommands", commands)
	if len(commands) > 0 {
		p.noteExits()
	}
	p.readOwnConfig(config)
	p.adoptEdits(p.Boot.Edits[earlier:])
	p.Later = p.commands("postKubeadmCommands")
}

// noteExits finds the commands that keep kubeadm from running.
func (p *predictor) noteExits() {
	fix := "Put it in a script of its own, or in parentheses. Under set -e, add || true."
	if p.files.IsWindows() {
		fix = "Put call before a batch file, and an exit in a script of its own."
	}
	if exit := p.Boot.Exit; exit != nil {
		p.findings.add(invalid(*exit,
			"This command ends the one shell that goes on to run kubeadm, so kubeadm never runs.").Fixf("%s", fix))
	}
	for _, guard := range p.Boot.Guards {
		if guard.Path == "" {
			p.findings.add(invalid(guard.At, "Unless its condition fails, this command exits before kubeadm runs.").
				Possible().Fixf("%s", fix))
			continue
		}
		p.findings.add(invalid(guard.At,
			"The image lacks %s. Unless the boot creates it, this command exits before kubeadm runs.", guard.Path).
			Lacking(finding.File(guard.Path)).Possible().Fixf("Put it in the image, or in files."))
	}
}

// RunCommands follows one of a template's lists of commands.
func RunCommands(m *script.Machine, list string, commands []script.Command) {
	m.Where = list
	switch {
	case len(commands) == 0:
	case m.Files.IsWindows():
		powershell.Run(m, commands...)
	default:
		m.RunShell(commands...)
	}
}

// commands returns the commands of a list. On Linux each is a line, so that a finding can name it.
func (p *predictor) commands(list string) []script.Command {
	node := p.object.spec.Get(list)
	items := node.List()
	if placeholder.Is(node) {
		items = []*yamltree.Node{node}
	}
	var commands []script.Command
	for _, item := range items {
		text := p.hideInScript(item.Str(), p.object.unrendered)
		if p.files.IsWindows() || !item.Literal {
			commands = append(commands, script.Command{At: item.Origin, Text: text})
			continue
		}
		for i, line := range strings.Split(text, "\n") {
			commands = append(commands, script.Command{At: item.LineOfText(i + 1), Text: line})
		}
	}
	return commands
}

func (p *predictor) writeFile(entry fileEntry) {
	file := File{Path: p.files.Path(p.Hide(entry.path))}
	// Cluster API's Ignition output has no append.
	if entry.appends && !p.object.IsIgnition() {
		file = p.fileAsItIs(file.Path)
	}
	file.add(p.contentOf(entry), entry.locate)
	file.Mode = entry.mode
	file.Origin = entry.origin
	file.Unknown = file.Unknown || entry.unknown

	if !file.Unknown {
		p.Boot.Write.MakeRoom(file.Path)
	}
	var err error
	file.Resolved, err = Put(p.Boot.Writable, file)
	// A ClusterClass may write to /dev/null, only to have a list of files that its patches can add to.
	if err != nil && file.Path != tree.Null && !errors.Is(err, tree.ErrNotCollected) {
		p.findings.add(finding.JoinIncomplete.At(file.Origin,
			"%s cannot be written, because the image has a folder, a device or a loop of links there.", file.Path).
			Fixf("Correct the path."))
	}
	if file.Unknown {
		p.Boot.Unsettle(file.Path)
	}
	if kubeletAtBoot().MatchString(file.Path) {
		p.BringsKubelet = &file.Origin
	}
	p.keep(file)
}

// Put writes a file through any link, as cloud-init and kubeadm do. It returns where the file really is.
func Put(w *target.Writable, file File) (resolved string, err error) {
	resolved, err = w.Files.Resolve(file.Path)
	if err != nil {
		return "", err
	}
	if info, _ := w.Files.Stat(resolved); info.Mode.IsDir() {
		return "", errors.New(resolved + " is a folder")
	}
	if err := w.Write.MkdirAll(w.Files.Dir(resolved)); err != nil {
		return "", err
	}
	return resolved, w.Write.WriteFile(resolved, file.Content, file.Mode)
}

// FileAt returns the file that the template or its commands write at a path.
func (p *Prediction) FileAt(path string) (File, bool) {
	at := slices.IndexFunc(p.Files, func(file File) bool {
		return path != "" && (tree.SameName(file.Path, path) || tree.SameName(file.Resolved, path))
	})
	if at < 0 {
		return File{}, false
	}
	return p.Files[at], true
}

// keep adds a file to Files, in place of any earlier one at its path.
func (p *predictor) keep(file File) {
	p.Files = slices.DeleteFunc(p.Files, func(other File) bool { return tree.SameName(other.Path, file.Path) })
	p.Files = append(p.Files, file)
}

// fileAsItIs returns the template's file at a path, or else the image's, which is empty if there is none.
func (p *predictor) fileAsItIs(path string) File {
	if file, isWritten := p.FileAt(path); isWritten {
		return file
	}
	content, err := p.files.ReadFile(path)
	file := imageFile(path, string(content))
	file.Unknown = err != nil && !tree.IsAbsent(err)
	return file
}

func imageFile(path, content string) File {
	file := File{Path: path, Resolved: path, Origin: Origin{File: path}}
	file.add(content, yamltree.InFile(path))
	return file
}

// adoptEdits brings Files up to date with what commands have done to the overlay.
func (p *predictor) adoptEdits(edits []script.Edit) {
	for _, edit := range edits {
		isOwn := edit.Path == p.ConfigFile || strings.HasPrefix(edit.Path, "/proc/")
		if !edit.Applied || isOwn {
			continue
		}
		file, isKnown := p.FileAt(edit.Path)
		if !isKnown {
			file = imageFile(edit.Path, edit.Before)
			file.Origin, file.IsImages = edit.At, true
		}
		p.keep(file.edited(edit))
	}
	if len(edits) > 0 {
		p.Files = slices.DeleteFunc(p.Files, func(file File) bool {
			info, err := p.files.Lstat(cmp.Or(file.Resolved, file.Path))
			return tree.IsAbsent(err) || err == nil && !info.Mode.IsRegular()
		})
	}
}

// edited returns the file after an edit. A line that is still there keeps its origin, and any other gets the command's.
func (f File) edited(edit script.Edit) File {
	lineOf := map[string]int{}
	for i, line := range strings.Split(string(f.Content), "\n") {
		lineOf[line] = i + 1
	}
	var origins []Origin
	for line := range strings.SplitSeq(edit.After, "\n") {
		origin := edit.At
		if earlier, isKept := lineOf[line]; isKept {
			origin = f.OriginOf(earlier)
		}
		origins = append(origins, origin)
	}
	after := File{Path: f.Path, Resolved: f.Resolved, Origin: f.Origin, IsImages: f.IsImages}
	after.add(edit.After, func(line int) Origin { return origins[min(line, len(origins))-1] })
	return after
}

// mount applies the template's mounts, which come after its files and so hide them as well as the image's.
func (p *predictor) mount() {
	m := p.Boot
	m.Where, m.Program = "", "a mount"
	for _, item := range p.object.spec.List("mounts") {
		var fields []string
		for _, field := range item.List() {
			fields = append(fields, p.Hide(field.Str()))
		}
		entry := mounts.FromFields(item.Origin, fields)
		m.At = item.Origin
		made := p.fileSystemOf(entry)
		isFresh := entry.FileSystem == "tmpfs" || made != nil
		switch {
		case entry.IsManual:
		case entry.IsSwap():
			m.Unsure = !isFresh
			m.Put(script.SwapsFile, "a device\n")
			m.Unsure = false
		case m.Files.IsAbs(entry.Point) && entry.Point != "/" && !placeholder.In(entry.Point):
			p.noteHiddenFiles(entry)
			m.Remove(entry.Point)
			m.Mkdir(entry.Point)
			if strings.HasPrefix(made.Str("filesystem"), "ext") {
				m.Mkdir(m.Files.Path(entry.Point, "lost+found"))
			}
			if !isFresh {
				m.MaySupply(finding.File(entry.Point))
			}
		}
	}
}

// fileSystemOf returns the item of diskSetup that makes the file system which an entry mounts, or nil.
func (p *predictor) fileSystemOf(entry mounts.Entry) *yamltree.Node {
	for _, made := range p.object.spec.List("diskSetup", "filesystems") {
		device := made.Str("device")
		if entry.Device == "LABEL="+made.Str("label") || device != "" && strings.HasPrefix(entry.Device, device) ||
			entry.IsSwap() && made.Str("filesystem") == "swap" {
			return made
		}
	}
	return nil
}

func (p *predictor) noteHiddenFiles(entry mounts.Entry) {
	for _, file := range p.Files {
		if p.files.IsWithin(file.Path, entry.Point) {
			p.findings.add(finding.FileHidden.At(file.Origin,
				"%s is written before %s is mounted (%s), so the mount hides it.", file.Path, entry.Point, entry.Origin).
				Fixf("Write it to another folder, and copy it in preKubeadmCommands."))
		}
	}
}
