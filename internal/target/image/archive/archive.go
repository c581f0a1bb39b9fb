// Package archive gives the files of a tar file, plain or compressed, as a tree.Source. It unpacks nothing by name.
package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/unpack"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

const (
	maxMembers = 2_000_000
	maxKept    = 8 << 30
)

// Archive is an open tar file.
type Archive struct {
	file        *io.SectionReader
	compression format.Format
	progress    func(bytes int64)
	members     map[string]*member
	spool       unpack.Spool
	// kept is the size of the members in the spool, disks aside.
	kept int64
}

type member struct {
	info tree.Info
	// names lists what is in a folder.
	names []string
	// position counts the headers before this one.
	position int
	// content is nil until the bytes can be reached directly, in the tar file or in the spool.
	content *io.SectionReader
}

// Open reads the whole list of files. progress hears how many bytes each read from the tar file gave.
func Open(file *io.SectionReader, progress func(bytes int64)) (*Archive, error) {
	compression, err := format.Of(file)
	if err != nil {
		return nil, err
	}
	a := &Archive{file: file, compression: compression, progress: progress}
	a.members = map[string]*member{"/": newFolder()}
	err = a.index()
	// An OVA lists its own files, so it needs no mark at its end to show that it is whole.
	if err != nil && (!errors.Is(err, errNoEnd) || a.description() == "") {
		_ = a.Close()
		return nil, err
	}
	return a, nil
}

// Close removes the temporary file, if there is one.
func (a *Archive) Close() error { return a.spool.Close() }

func newFolder() *member { return &member{info: tree.Info{Mode: fs.ModeDir | 0o755}} }

func (a *Archive) index() error {
	input, err := a.openStream()
	if err != nil {
		return err
	}
	defer input.close()
	for position := 0; position < maxMembers; position++ {
		header, err := input.next()
		if header == nil {
			return err
		}
		if err := a.add(header, position, input); err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
	}
	return format.Refusal{What: fmt.Sprintf("more than %d files", maxMembers), WayForward: unpackIt}
}

const unpackIt = "unpack it, and set root to that folder"

func (a *Archive) add(header *tar.Header, position int, input *stream) (err error) {
	name := path.Join("/", header.Name)
	info := tree.Info{
		Mode: header.FileInfo().Mode(), Size: header.Size, ModTime: header.ModTime,
	}
	added := &member{info: info, position: position}
	switch {
	case header.Typeflag == tar.TypeXGlobalHeader || name == "/":
		return nil
	case header.Typeflag == tar.TypeLink:
		added = a.members[path.Join("/", header.Linkname)]
		if added == nil || added.info.Mode.IsDir() {
			return fmt.Errorf("it is a hard link to %s, which is no earlier file", header.Linkname)
		}
	case header.Typeflag == tar.TypeSymlink:
		added.info.Link = header.Linkname
	case !info.Mode.IsRegular():
	case a.compression == format.Tar && !isSparse(header):
		added.content = io.NewSectionReader(a.file, input.offset(), info.Size)
	case isLikelyNeeded(name, info.Size):
		if added.content, err = a.keep(name, info.Size, input); err != nil {
			return err
		}
	}
	return a.put(name, added)
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// isLikelyNeeded picks the files to keep from a compressed stream. Any other costs a second pass if it is opened.
func isLikelyNeeded(name string, size int64) bool {
	name = strings.ToLower(name)
	isProgram := strings.HasSuffix(path.Dir(name), "bin") || strings.HasPrefix(path.Base(name), "kube")
	isHive := strings.HasSuffix(name, "/config/system")
	isText := size <= tree.MaxTextSize && !strings.HasPrefix(name, "/usr/share/") && !strings.HasPrefix(name, "/windows/")
	return isProgram || isHive || isText || isNamedLikeDisk(name)
}

// put does as tar does when it unpacks: a later member replaces an earlier one, missing
// folders are made, and a member below a link goes to where the link leads.
func (a *Archive) put(name string, added *member) error {
	parent := a.members[path.Dir(name)]
	if parent == nil || !parent.info.Mode.IsDir() {
		folder, err := tree.FromSource(tree.Style{}, a).Resolve(path.Dir(name))
		if err != nil {
			return err
		}
		if a.members[folder] == nil {
			if err := a.put(folder, newFolder()); err != nil {
				return err
			}
		}
		parent = a.members[folder]
		name = path.Join(folder, path.Base(name))
	}
	earlier := a.members[name]
	switch {
	case !parent.info.Mode.IsDir():
		return errors.New("it is below a file")
	case earlier == nil:
		parent.names = append(parent.names, path.Base(name))
	case len(earlier.names) > 0 && !added.info.Mode.IsDir():
		return errors.New("it takes the place of a folder that is not empty")
	default:
		added.names = earlier.names
	}
	a.members[name] = added
	return nil
}

func (a *Archive) find(name string) (*member, error) {
	found := a.members[path.Join("/", name)]
	if found == nil {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: syscall.ENOENT}
	}
	return found, nil
}

// Lstat implements tree.Source.
func (a *Archive) Lstat(name string) (tree.Info, error) {
	found, err := a.find(name)
	if err != nil {
		return tree.Info{}, err
	}
	return found.info, nil
}

// ReadDir implements tree.Source.
func (a *Archive) ReadDir(name string) ([]tree.Entry, error) {
	found, err := a.find(name)
	if err != nil {
		return nil, err
	}
	var entries []tree.Entry
	for _, child := range found.names {
		entries = append(entries, tree.Entry{Name: child, Type: a.members[path.Join(name, child)].info.Mode.Type()})
	}
	return entries, nil
}

// Open implements tree.Source.
func (a *Archive) Open(name string) (tree.File, error) {
	content, err := a.content(name)
	if err != nil {
		return nil, err
	}
	return tree.FileOf(content), nil
}

func (a *Archive) content(name string) (*io.SectionReader, error) {
	found, err := a.find(name)
	if err != nil {
		return nil, err
	}
	if found.content == nil {
		if found.content, err = a.fetch(name, found); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return io.NewSectionReader(found.content, 0, found.info.Size), nil
}

// keep puts the stream's current member in the spool.
func (a *Archive) keep(name string, size int64, input *stream) (*io.SectionReader, error) {
	if !isNamedLikeDisk(name) {
		if size > maxKept-a.kept {
			return nil, format.Refusal{What: "more than 8 GiB of programs and small files", WayForward: unpackIt}
		}
		a.kept += size
	}
	return a.spool.Keep(input.tar)
}

// fetch reads the tar file again as far as one member.
func (a *Archive) fetch(name string, wanted *member) (*io.SectionReader, error) {
	input, err := a.openStream()
	if err != nil {
		return nil, err
	}
	defer input.close()
	for range wanted.position + 1 {
		if _, err := input.tar.Next(); err != nil {
			return nil, err
		}
	}
	return a.keep(name, wanted.info.Size, input)
}
