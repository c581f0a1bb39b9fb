package powershell

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// driveOf returns what precedes a path's colon, in lower case. In PowerShell it may be env or hklm.
func driveOf(path string) string {
	drive, _, hasColon := strings.Cut(strings.ToLower(path), ":")
	if !hasColon || strings.ContainsAny(drive, `/\`) {
		return ""
	}
	return drive
}

// path makes a name absolute, in the form that the machine takes. What we cannot tell of it is script.Computed.
func (r *reader) path(name string) string {
	name = r.forMachine(name)
	for _, wildcard := range []string{"*", "?", "[", "~"} {
		name = strings.ReplaceAll(name, wildcard, script.Computed)
	}
	isRooted := r.files.IsAbs(name)
	switch slashed := strings.ReplaceAll(name, `\`, "/"); {
	case strings.HasPrefix(name, script.Computed):
		return name
	case strings.HasPrefix(slashed, "//"), !isRooted && (driveOf(name) != "" || r.folder == ""):
		return script.Computed + `\` + r.files.Base(name)
	case !isRooted:
		return r.files.Path(r.folder, name)
	case driveOf(name) == "" && driveOf(r.folder) != "":
		return r.files.Path(r.folder[:len("C:")] + name)
	}
	return r.files.Path(name)
}

// has reports whether a path exists. Only the system drive is in view.
func (r *reader) has(path string) script.Answer {
	isUnsettled := r.service.IsUnsettled != nil && r.service.IsUnsettled(path)
	if isUnsettled || script.IsComputed(path) || !r.files.IsWithin(path, r.files.Path("/")) {
		return script.Maybe
	}
	return r.machine.Has(path)
}

func (r *reader) readUnknownFile(what string) string {
	r.readsUnknownFile = true
	r.beforeLaunch().MayReadAnything = true
	return r.cannotEvaluate(what)
}

// read returns a file's bytes, or script.Computed. It calls missing for a file that is absent.
func (r *reader) read(path string, missing func(reason string)) (content string, exists bool) {
	start := r.beforeLaunch()
	switch r.has(path) {
	case script.No:
		start.Missing = append(start.Missing, path)
		missing(path + " does not exist")
		return "", false
	case script.Maybe:
		return script.Computed, true
	}
	content = r.machine.Read(path)
	r.spend(len(content) / 64)
	if !slices.Contains(start.Read, path) && r.flow == running {
		start.Read = append(start.Read, path)
		for i, line := range strings.Split(content, "\n") {
			if strings.Contains(line, "-") && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				r.lines = append(r.lines, flags.Word{Text: line, Origin: pos.Origin{File: path, Line: i + 1}})
			}
		}
	}
	return content, true
}

// readText returns a file's text, or nil.
func (r *reader) readText(name string, missing func(reason string)) value {
	content, exists := r.read(r.path(name), missing)
	content = strings.TrimPrefix(content, "\ufeff")
	switch {
	case !exists:
		return nil
	case content == script.Computed || !isKnown(content) || len(content) > maxSize:
		return r.readUnknownFile("a file whose text we do not know")
	}
	return content
}

func (r *reader) readScript(path string) (string, bool) {
	content, exists := r.read(path, func(reason string) {
		r.touch().NotFound(path)
		r.fail(reason)
	})
	decoded, err := text.Decode([]byte(content))
	if content == script.Computed || err != nil || strings.ContainsFunc(decoded, isMark) {
		r.cannotRead("a script whose text we do not know")
		return "", false
	}
	return decoded, exists
}

// change returns the path that a name stands for, and notes that it changes.
func (r *reader) change(name string) string {
	path := r.path(name)
	start := r.beforeLaunch()
	start.Written = append(start.Written, path)
	r.changes("changes %s", strings.ReplaceAll(path, script.Computed, "..."))
	r.spend(patternCost)
	return path
}

func (r *reader) write(name, content string, appends bool) {
	if r.flow != running || strings.EqualFold(name, "nul") {
		return
	}
	if folder := r.files.Dir(r.path(name)); r.service.Program != "" && r.has(folder) == script.No {
		r.fail("it writes to the folder " + folder + ", which does not exist")
	} else if appends {
		r.touch().Append(r.change(name), r.forMachine(content))
	} else {
		r.touch().Put(r.change(name), r.forMachine(content))
	}
}

func (r *reader) makeFolder(name string) {
	if r.has(r.path(name)) != script.Yes {
		r.touch().Mkdir(r.change(name))
	}
}

// transfer copies or moves a file.
func (r *reader) transfer(from, to string, moves bool) {
	r.beforeLaunch().MayReadAnything = true
	if r.has(r.path(from)) == script.No {
		return
	}
	if info, err := r.machine.Files.Stat(r.path(to)); err == nil && info.Mode.IsDir() {
		to += `\` + r.files.Base(from)
	}
	r.touch().Copy(r.path(from), r.change(to))
	if moves {
		r.touch().Remove(r.change(from))
	}
}

// fileCmdlet runs a cmdlet that takes paths, and reports whether the call is of one.
func (r *reader) fileCmdlet(c call) bool {
	positional, named, switches := "path", "literalpath", "force recurse"
	switch c.name {
	case "get-content":
		named, switches = "literalpath encoding", "raw"
	case "set-content", "add-content":
		positional, named, switches = "path value", "literalpath encoding", "force nonewline"
	case "out-file", "tee-object":
		positional, named, switches = "filepath", "path literalpath encoding", "append force nonewline"
	case "new-item":
		named = "itemtype type name value target"
	case "copy-item", "move-item":
		positional = "path destination"
	case "join-path":
		positional, named, switches = "path childpath", "", ""
	case "test-path":
		named = "literalpath pathtype"
	case "remove-item", "mkdir", "set-location":
	default:
		return false
	}
	given, isBound := r.bind(c, positional, named, switches)
	names := r.texts(slices.Concat(itemsOf(given["path"]), itemsOf(given["filepath"])))
	if isBound && len(names) == 0 {
		names = []string{r.cannotEvaluate("a path that comes through a pipe")}
	}
	for _, name := range names {
		switch drive := driveOf(name); {
		case !isBound || r.flow != running:
		case drive == "env" && c.name == "test-path" && isExact(name):
			r.emit(r.boolean(r.truth(r.environment(strings.ToLower(strings.TrimLeft(name[len("env:"):], `/\`))))))
		case strings.HasPrefix(drive, "hk") && c.name != "test-path":
			r.editRegistry([]string{name})
		default:
			r.useFile(c, name, given)
		}
	}
	return true
}

func (r *reader) useFile(c call, name string, given map[string]value) {
	isOn := func(parameter string) bool { return r.truth(given[parameter]) == script.Yes }
	encoding := strings.ToLower(r.text(given["encoding"]))
	switch c.name {
	case "get-content":
		content := r.readText(name, func(reason string) { r.complain(c, reason) })
		if !slices.Contains([]string{"", "ascii", "utf8"}, encoding) {
			content = r.cannotEvaluate("a file's encoding")
		}
		r.emitContent(r.text(content), isOn("raw"))
	case "set-content", "add-content", "out-file", "tee-object":
		items := slices.Concat(itemsOf(given["value"]), c.input)
		content := strings.Join(r.texts(items), "")
		if !isOn("nonewline") && len(items) > 0 {
			content = strings.Join(r.texts(items), "\r\n") + "\r\n"
		}
		// In other encodings Windows PowerShell writes a byte-order mark, and Out-File's own is UTF-16.
		if encoding != "ascii" && (encoding != "" || !strings.HasSuffix(c.name, "-content")) {
			content = script.Computed
		}
		r.write(name, r.bounded(content), c.name == "add-content" || isOn("append"))
		if c.name == "tee-object" {
			r.emit(c.input...)
		}
	case "new-item", "mkdir":
		r.newItem(c, name, given)
	case "remove-item":
		r.touch().Remove(r.change(name))
	case "copy-item", "move-item":
		r.transfer(name, r.text(given["destination"]), c.name == "move-item")
	case "join-path":
		child := strings.TrimLeft(r.text(given["childpath"]), `/\`)
		r.emit(strings.ReplaceAll(strings.TrimRight(name, `/\`)+`\`+child, "/", `\`))
	case "test-path":
		exists := r.has(r.path(name))
		if exists == script.Yes && given["pathtype"] != nil {
			exists = script.Maybe
		}
		r.emit(r.boolean(exists))
	case "set-location":
		if r.has(r.path(name)) == script.No {
			r.complain(c, r.path(name)+" does not exist")
		} else {
			r.enter(name)
		}
	}
}

func (r *reader) enter(folder string) {
	if r.folder = r.path(folder); r.isUnsure() || script.IsComputed(r.folder) {
		r.folder = ""
	}
}

// emitContent gives a file's text as Get-Content does: whole, or line by line.
func (r *reader) emitContent(content string, whole bool) {
	switch {
	case content == "":
	case whole:
		r.emit(content)
	default:
		content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)
		r.emit(arrayOf(strings.Split(strings.TrimSuffix(content, "\n"), "\n"))...)
	}
}

func (r *reader) newItem(c call, name string, given map[string]value) {
	if given["name"] != nil {
		name += `\` + r.text(given["name"])
	}
	kind := strings.ToLower(r.text(given["itemtype"]) + r.text(given["type"]))
	switch {
	case r.truth(given["force"]) == script.No && r.has(r.path(name)) == script.Yes:
		r.complain(c, r.path(name)+" exists already")
		return
	case c.name == "mkdir" || kind != "" && abbreviates(kind, "directory"):
		r.makeFolder(name)
	case abbreviates(kind, "file"):
		r.touch().Put(r.change(name), r.forMachine(r.text(given["value"])))
	default:
		r.touch().Put(r.change(name), script.Computed)
	}
	r.emit(r.unknown("$(new-item)", anything))
}

func abbreviates(short, word string) bool { return strings.HasPrefix(word, short) }
