package tree

import (
	"io/fs"
	"os"
)

// Folder returns the files under a folder of this machine as a Source, which takes paths with slashes.
// It shows every link as a link, even on Windows, which would otherwise follow one to this machine's own C: drive.
func Folder(root string) Source { return folder{disk{root: root}} }

type folder struct{ disk }

func (f folder) Lstat(resolved string) (Info, error) {
	native, err := os.Lstat(f.native(resolved))
	if err != nil {
		return Info{}, err
	}
	info := Info{Mode: native.Mode(), Size: native.Size(), ModTime: native.ModTime()}
	// Go calls a junction irregular.
	if native.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		info.Mode = fs.ModeSymlink | native.Mode().Perm()
		info.Link, err = os.Readlink(f.native(resolved))
	}
	return info, err
}
