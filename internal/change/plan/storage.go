package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// storedKind converts one kind of item to and from its stored type.
type storedKind struct {
	systems []target.OS
	save    func(resource.Item) any
	load    func(json.RawMessage) (resource.Item, error)
}

var storedKinds = map[string]storedKind{}

// Register lets journals and ledgers on the given systems hold items of type I, as type S.
// load must refuse a state that we would never have written, since an image is untrusted input.
func Register[I resource.Item, S any](save func(I) S, load func(S) (I, error), systems ...target.OS) {
	var zero I
	storedKinds[zero.Kind()] = storedKind{
		systems: systems,
		save:    func(item resource.Item) any { return save(item.(I)) },
		load: func(data json.RawMessage) (resource.Item, error) {
			var state S
			if err := json.Unmarshal(data, &state); err != nil {
				return nil, err
			}
			return load(state)
		},
	}
}

func toEntry(item resource.Item) stored.Entry {
	return stored.Entry{Kind: item.Kind(), State: encode(storedKinds[item.Kind()].save(item))}
}

func fromEntry(t *target.Target, entry stored.Entry) (resource.Item, error) {
	kind := storedKinds[entry.Kind]
	if !slices.Contains(kind.systems, t.OS) {
		return nil, fmt.Errorf("there is no entry of the kind %q on %s", entry.Kind, t.OS.Name)
	}
	item, err := kind.load(entry.State)
	if err == nil && item.Name() == "" {
		err = fmt.Errorf("a %s entry has no name", entry.Kind)
	}
	return item, err
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Stored types are plain data.
	}
	return data
}

func identical(a, b resource.Item) bool { return bytes.Equal(toEntry(a).State, toEntry(b).State) }

// readStored decodes a journal or a ledger. It returns nil if there is no such file.
func readStored[File any](t *target.Target, path string, newestVersion int) (*File, error) {
	content, err := t.Files.ReadUpTo(path, 4*tree.MaxProgramSize)
	if tree.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var header struct{ Version int }
	if json.Unmarshal(content, &header) == nil && header.Version > newestVersion {
		return nil, fmt.Errorf("%s is from a newer kubeletsvc (format %d); use that release or a later one",
			path, header.Version)
	}
	file := new(File)
	if err := json.Unmarshal(content, file); err != nil {
		return nil, damaged(t, path, err)
	}
	return file, nil
}

func damaged(t *target.Target, path string, cause error) error {
	return fmt.Errorf("%s is damaged (%w); put back a good copy, or give up what it would restore with: %s",
		path, cause, t.DeleteCommand(path))
}

func init() {
	Register(saveFile, loadFile, target.Linux, target.Windows)
	Register(saveDir, loadDir, target.Linux, target.Windows)
}

func saveFile(f resource.File) stored.FileV1 {
	return stored.FileV1{Path: f.Path, Absent: f.Absent, Content: f.Content, Mode: f.Mode, Link: f.Link, Secret: f.Secret}
}

func loadFile(f stored.FileV1) (resource.File, error) {
	if !f.Mode.IsRegular() {
		return resource.File{}, errors.New("a file entry has the mode of something else")
	}
	return resource.File{
		Path: f.Path, Absent: f.Absent, Content: f.Content, Mode: f.Mode, Link: f.Link, Secret: f.Secret,
	}, nil
}

func saveDir(d resource.Dir) stored.FolderV1 { return stored.FolderV1(d) }

func loadDir(d stored.FolderV1) (resource.Dir, error) {
	return resource.Dir{Path: d.Path, Absent: d.Absent, Mode: d.Mode.Perm()}, nil
}
