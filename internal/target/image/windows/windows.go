// Package windows makes a target of a Windows system drive that is not booted. Its files come from a folder, an
// archive or an NTFS volume, and its services from the SYSTEM hive. Nothing is run or written.
//
// A Source that enters or leaves this package takes paths with slashes, from the top of the drive: /Windows/System32.
package windows

import (
	"io"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/watch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

const (
	hivePath        = `C:\Windows\System32\config\SYSTEM`
	hibernationPath = `C:\hiberfil.sys`

	shutDownFix = "Boot the image, shut it down fully with sysprep /shutdown or shutdown /s /t 0, and capture it again."
)

// IsSystemDrive reports whether the files are those of a drive that Windows boots from.
func IsSystemDrive(source tree.Source) bool {
	files := tree.FromSource(style, newDrive(source, ""))
	info, err := files.Stat(hivePath)
	if err != nil && !tree.IsAbsent(err) {
		// The hive may be there, and Open will say why it cannot be read.
		return files.Exists(`C:\Windows\System32`)
	}
	return err == nil && info.Mode.IsRegular()
}

// Open returns the system drive as a target that can only be read. host is where the image is on this machine.
//
// A part that cannot be read adds to the target's BlindSpots, or sets its Damage, when something asks for it.
func Open(source tree.Source, host string) (*target.Writable, error) {
	w := watch.Image(target.Windows, newDrive(source, host), host)
	system, err := readHive(w.Files, hivePath)
	if err != nil {
		return nil, err
	}
	settings, err := newRegistry(system, w.Target)
	if err != nil {
		return nil, err
	}
	w.Windows = settings

	if volume, isVolume := source.(*volume); isVolume {
		w.BlindSpots = append(w.BlindSpots, volume.blindSpots...)
	}
	if system.isDirty {
		w.BlindSpots = append(w.BlindSpots, target.BlindSpot{
			File:   hivePath,
			Reason: "The SYSTEM hive is dirty: its latest changes are only in its logs, which Windows replays at boot.",
			Fix:    shutDownFix,
		})
	}
	if isHibernated(w.Files) {
		w.BlindSpots = append(w.BlindSpots, target.BlindSpot{
			File:   hibernationPath,
			Reason: "Windows is hibernated or was shut down with Fast Startup, so the drive may lack its latest changes.",
			Fix:    shutDownFix,
		})
	}

	w.Unchecked = []string{"who can write to kubelet's files, because access rights are not read from an image"}
	setSearchPath(w.Target)
	return w, nil
}

// setSearchPath takes the folders of the machine's PATH that are on this drive.
func setSearchPath(t *target.Target) {
	for _, folder := range t.FoldersOnPath() {
		if isOnSystemDrive(folder) {
			t.SearchPath = append(t.SearchPath, folder)
		} else {
			t.Unchecked = append(t.Unchecked, "the programs in "+folder+", which is on PATH but not on this drive")
		}
	}
}

func isHibernated(files *tree.Tree) bool {
	file, err := files.Open(hibernationPath)
	if err != nil {
		return false
	}
	defer file.Close()
	// Windows keeps the file after it has resumed, and only changes this signature.
	signature, _ := io.ReadAll(io.LimitReader(file, 4))
	return strings.EqualFold(string(signature), "hibr")
}

// catchPanic turns a library's panic over damaged data into an error. It must be deferred.
func catchPanic(err *error, damaged func(format string, args ...any) error) {
	if cause := recover(); cause != nil {
		*err = damaged("%v", cause)
	}
}
