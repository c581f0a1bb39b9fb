package script

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// outputOptions lists the programs that change nothing but the files that these options name.
var outputOptions = map[string]string{
	"sort": "-o --output", "gpg": "-o --output", "openssl": "-out -keyout", "ssh-keygen": "-f",
	"curl": "-o --output", "wget": "-O --output-document",
}

const valuedFileOptions = "-t --target-directory -m --mode -o --owner -g --group -S"

// fileTool models the programs that copy, move, make and remove files.
func (p *process) fileTool(name string, args []string) (status Answer, isKnown bool) {
	options := parse(args, valuedFileOptions+" -s --size")
	switch name {
	case "cp", "mv", "install", "ln":
		p.place(name, parse(args, valuedFileOptions))
	case "mkdir":
		p.each(options.operands, func(folder string) {
			_, err := p.Files.Lstat(folder)
			if p.requires(options.has("-p", "--parents") || err != nil && p.Has(path.Dir(folder)) != No) {
				p.Mkdir(folder)
			}
		})
	case "touch", "checkpath":
		// checkpath is OpenRC's way to make a folder or a file.
		p.each(options.operands, func(file string) {
			if name == "checkpath" && options.has("-d", "-D", "--directory") {
				p.Mkdir(file)
			} else if !p.Files.Exists(file) {
				p.Append(file, "")
			}
		})
	case "truncate":
		p.each(options.operands, func(file string) { p.Put(file, "") })
	case "rm", "unlink":
		p.each(options.operands, func(file string) {
			info, err := p.Files.Lstat(file)
			p.requires(err == nil || options.has("-f", "--force"))
			if p.requires(options.has("-r", "-R", "--recursive") || !info.Mode.IsDir()) {
				p.Remove(file)
			}
		})
	case "chmod":
		// A mode such as -x looks like an option.
		if operands := slices.DeleteFunc(slices.Clone(args), chmodOption().MatchString); len(operands) > 1 {
			p.each(operands[1:], func(file string) {
				p.chmod(operands[0], file)
				if options.has("-R", "--recursive") && p.isFolder(file) && executeBits(operands[0], 0) != 0 {
					p.letAllRun(file)
				}
			})
		}
	case "dd":
		for _, arg := range args {
			if file, isOutput := strings.CutPrefix(arg, "of="); isOutput {
				p.Put(p.path(file), Computed)
			}
		}
	case "tar", "unzip":
		p.unpack(name, args)
	default:
		if outputOptions[name] == "" {
			return Maybe, false
		}
		p.writeOutputs(name, args)
		return Maybe, true
	}
	return Yes, true
}

// requires makes the command fail unless the condition holds, and returns the condition.
func (p *process) requires(condition bool) bool {
	if !condition {
		p.failures++
	}
	return condition
}

func (p *process) each(names []string, do func(path string)) {
	for _, name := range names {
		do(p.path(name))
	}
}

// place models the programs that take sources and then a destination.
func (p *process) place(program string, options options) {
	sources := options.operands
	if program == "install" && options.has("-d", "--directory") {
		p.each(sources, p.Mkdir)
		return
	}
	destination := cmp.Or(options.values("-t", "--target-directory")...)
	isFolder := destination != ""
	if !isFolder && len(sources) > 1 {
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
		isFolder = len(sources) > 1 || strings.HasSuffix(destination, "/") ||
			p.isFolder(p.path(destination)) && !options.has("-T", "-n")
	}
	if destination == "" {
		return
	}
	for _, source := range sources {
		to := p.path(destination)
		if isFolder {
			to += "/" + path.Base(source)
		}
		if options.has("-D") {
			p.Mkdir(path.Dir(to))
		}
		p.placeOne(program, options, source, to)
	}
}

func (p *process) placeOne(program string, options options, source, to string) {
	from := p.path(source)
	original, _ := p.Files.Lstat(from)
	_, err := p.Files.Lstat(to)
	isKept := program == "ln" && !options.has("-f", "--force") || program != "ln" && options.has("-n")
	failures := p.failures
	switch {
	case !p.requires(err != nil || !isKept):
	case !p.requires(path.Clean(from) != path.Clean(to) || program == "ln" && err != nil):
	case program == "ln" && options.has("-s", "--symbolic") && !IsComputed(source):
		p.Link(source, to)
	case program == "mv" && original.Link != "":
		p.Link(original.Link, to)
		p.Remove(from)
	case !p.requires(!p.isFolder(from) || program == "mv" || options.has("-r", "-R", "-a", "--recursive")):
	default:
		if info, _ := p.Files.Lstat(to); program != "cp" && info.Link != "" {
			// Only cp writes through a link.
			p.Remove(to)
		}
		p.Copy(from, to)
		if program == "install" {
			p.chmod(cmp.Or(cmp.Or(options.values("-m", "--mode")...), "755"), to)
		}
		if program == "mv" && p.failures == failures {
			p.Remove(from)
		}
	}
}

var (
	chmodOption = lazy.Regexp(`^(--.*|-[Rcfv]+)$`)
	modeClause  = lazy.Regexp(`([ugoa]*)([-+=])([rwxXst]*)`)
)

// chmod follows only whether a file can be run, since kubelet and kubeadm run as root.
func (p *process) chmod(mode, file string) {
	if !p.requires(p.Files.Exists(file)) || p.isFolder(file) {
		return
	}
	before := p.modeOf(file)
	after := before&^0o111 | executeBits(mode, before)
	runs := after&0o111 != 0
	if runs && joinProgram().MatchString(path.Base(file)) {
		p.regain(file)
	}
	if runs == p.Files.IsExecutable(file) {
		return
	}
	// The overlay cannot change the mode of a file without its content, which we lack for a compiled program.
	content := p.Read(file)
	if runs || content != Computed || !p.lose(path.Base(file), "takes away the right to run", file) {
		p.put(file, content, after)
	}
}

// letAllRun records that every file below a folder can be run. To change each one would take its content.
func (m *Machine) letAllRun(folder string) {
	m.runnableFolders = append(m.runnableFolders, m.key(folder))
	m.Losses = slices.DeleteFunc(m.Losses, func(loss Loss) bool { return loss.File != "" && m.wasLetRun(loss.File) })
}

func (m *Machine) wasLetRun(file string) bool {
	holdsIt := func(folder string) bool { return m.Files.IsWithin(m.key(file), folder) }
	return slices.ContainsFunc(m.runnableFolders, holdsIt)
}

func (m *Machine) isRunnable(file string) bool {
	return m.Files.IsExecutable(file) || m.wasLetRun(file)
}

// executeBits returns who may run a file after chmod.
func executeBits(mode string, before fs.FileMode) fs.FileMode {
	if bits, err := strconv.ParseUint(mode, 8, 12); err == nil {
		return fs.FileMode(bits) & 0o111
	}
	bits := before & 0o111
	for _, clause := range modeClause().FindAllStringSubmatch(mode, -1) {
		var whose fs.FileMode
		for _, class := range cmp.Or(clause[1], "a") {
			whose |= map[rune]fs.FileMode{'u': 0o100, 'g': 0o010, 'o': 0o001, 'a': 0o111}[class]
		}
		hasX := strings.Contains(clause[3], "x") || strings.Contains(clause[3], "X") && bits != 0
		switch operator := clause[2]; {
		case hasX && operator != "-":
			bits |= whose
		case hasX || operator == "=":
			bits &^= whose
		}
	}
	return bits
}

func (p *process) writeOutputs(program string, args []string) {
	options := parse(args, outputOptions[program]+" -P --directory-prefix --output-dir")
	files := options.values(strings.Fields(outputOptions[program])...)
	folder := cmp.Or(options.values("-P", "--directory-prefix", "--output-dir")...)
	if program == "wget" && len(files) == 0 || program == "curl" && options.has("-O", "--remote-name") {
		for _, url := range options.operands {
			if strings.Contains(url, "://") || IsComputed(url) {
				files = append(files, cmp.Or(folder, ".")+"/"+path.Base(url))
			}
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return file == "-" })
	makesFolders := options.has("--create-dirs") || program == "wget" && folder != ""
	p.each(files, func(file string) {
		if makesFolders {
			p.Mkdir(path.Dir(file))
		}
		p.Put(file, Computed)
	})
	p.print(Computed + "\n")
}

func (p *process) unpack(program string, args []string) {
	options := parse(args, "-C --directory -d -f --file")
	// tar's first argument may be its options without a dash.
	extracts := program == "unzip" || options.has("-x", "--extract") || strings.Contains(cmp.Or(args...), "x")
	if !extracts {
		return
	}
	p.MaySupply(finding.AnyFile)
	for _, archive := range slices.Concat(options.values("-f", "--file"), options.operands) {
		p.bring(archive)
	}
	// An archive that is unpacked into a folder such as kubelet.service.d is there to change that folder.
	for _, folder := range options.values("-C", "--directory", "-d") {
		if folder = p.path(folder); !p.isNearRoot(folder) && !systemFolder().MatchString(path.Clean(folder)) {
			p.edit(folder, p.Files.Resolve, Computed, nil)
		}
	}
}
