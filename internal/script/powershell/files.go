package powershell

import (
	"path"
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
	name = forMachine(name)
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

// getContent gives a file's text whole, or line by line.
func (r *reader) getContent(c call, path string) {
	content, _ := r.read(path, func(reason string) { r.complain(c, reason) })
	content = strings.TrimPrefix(content, "\ufeff")
	switch encoding := strings.ToLower(r.text(c.given["encoding"])); {
	case content == "":
	case content == script.Computed || !isKnown(content) || len(content) > maxSize:
		r.emit(r.readUnknownFile("a file whose text we do not know"))
	case encoding != "" && encoding != "ascii" && encoding != "utf8":
		r.emit(r.cannotEvaluate("a file's encoding"))
	case c.isOn("raw"):
		r.emit(content)
	default:
		content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)
		r.emit(arrayOf(strings.Split(strings.TrimSuffix(content, "\n"), "\n"))...)
	}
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
		r.touch().Append(r.change(name), forMachine(content))
	} else {
		r.touch().Put(r.change(name), forMachine(content))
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

// fileCmdlet runs a cmdlet that takes paths.
func (r *reader) fileCmdlet(c call) {
	names := r.texts(c.items("path", "literalpath", "filepath"))
	if len(names) == 0 {
		names = []string{r.cannotEvaluate("a path that comes through a pipe")}
	}
	for _, name := range names {
		switch drive := driveOf(name); {
		case r.flow != running:
		case drive == "env" && c.name == "test-path" && isExact(name):
			r.emit(boolean(truth(r.environment(strings.ToLower(strings.TrimLeft(name[len("env:"):], `/\`))))))
		case strings.HasPrefix(drive, "hk") && c.name != "test-path":
			r.editRegistry([]string{name})
		default:
			r.useFile(c, name)
		}
	}
}

func (r *reader) useFile(c call, name string) {
	switch path := r.path(name); c.name {
	case "get-content":
		r.getContent(c, path)
	case "set-content", "add-content", "out-file":
		items := r.texts(append(c.items("value"), c.input...))
		content := strings.Join(append(items, ""), "\r\n")
		if c.isOn("nonewline") {
			content = strings.Join(items, "")
		}
		// In other encodings Windows PowerShell writes a byte-order mark, and Out-File's own is UTF-16.
		encoding := strings.ToLower(r.text(c.given["encoding"]))
		if encoding != "ascii" && (encoding != "" || c.name == "out-file") {
			content = script.Computed
		}
		r.write(name, r.bounded(content), c.name == "add-content" || c.isOn("append"))
	case "new-item", "mkdir":
		r.newItem(c, r.path(strings.Join(append([]string{name}, r.texts(c.items("name"))...), `\`)))
	case "remove-item":
		for _, match := range r.matches(name) {
			r.touch().Remove(r.change(match))
		}
	case "copy-item", "move-item":
		r.transfer(name, r.text(c.given["destination"]), c.name == "move-item")
	case "join-path":
		child := strings.TrimLeft(r.text(c.given["childpath"]), `/\`)
		r.emit(strings.ReplaceAll(strings.TrimRight(name, `/\`)+`\`+child, "/", `\`))
	case "test-path":
		r.machine.Test(path)
		exists := r.has(path)
		if exists == script.Yes && c.given["pathtype"] != nil {
			exists = script.Maybe
		}
		r.emit(boolean(exists))
	case "set-location":
		if r.has(path) == script.No {
			r.complain(c, path+" does not exist")
		} else if r.folder = path; r.isUnsure() || script.IsComputed(path) {
			r.folder = ""
		}
	}
}

// matches returns the files that a name with a * in its last part stands for, or else the name itself.
func (r *reader) matches(name string) []string {
	folder := r.files.Dir(r.path(name))
	pattern := strings.ToLower(r.files.Base(name))
	if !strings.Contains(pattern, "*") || !isExact(name) || r.has(folder) != script.Yes {
		return []string{name}
	}
	// To Windows, *.* also matches a name without a dot.
	pattern = strings.Replace(pattern, "*.*", "*", 1)
	matches := slices.DeleteFunc(r.machine.Children(folder), func(file string) bool {
		isMatch, _ := path.Match(pattern, strings.ToLower(r.files.Base(file)))
		return !isMatch
	})
	if len(matches) == 0 {
		return []string{name} // The folder may have such files by then.
	}
	return matches
}

func (r *reader) newItem(c call, path string) {
	kind := strings.ToLower(r.text(c.items("itemtype", "type")))
	switch {
	case truth(c.given["force"]) == script.No && r.has(path) == script.Yes:
		r.complain(c, path+" exists already")
		return
	case c.name == "mkdir" || slices.Contains([]string{"d", "dir", "directory"}, kind):
		if r.has(path) != script.Yes {
			r.touch().Mkdir(r.change(path))
		}
	case slices.Contains([]string{"", "f", "file"}, kind):
		r.touch().Put(r.change(path), forMachine(r.text(c.given["value"])))
	default:
		r.touch().Put(r.change(path), script.Computed)
	}
	r.emit(r.unknown("$(new-item)", anything))
}
