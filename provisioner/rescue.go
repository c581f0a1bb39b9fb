package provisioner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// rescue gives an artifact's files a second name, because Packer deletes the builder's output after any post-processor
// that fails. Of the other files, it saves those that lie among them. It returns a sentence that says where they are.
func rescue(artifact []string, others ...string) string {
	files := regularFiles(artifact)
	if len(files) == 0 {
		return ""
	}
	output := commonFolder(files)
	for _, other := range regularFiles(others) {
		if isWithin(other, output) && !slices.Contains(files, other) {
			files = append(files, other)
		}
	}
	// Builders delete a whole folder, which may be above the files. It is never the one that Packer runs in.
	// A hard link cannot leave its file system, so the next best place is the highest one that can have it.
	for _, place := range append([]string{"."}, foldersAbove(output)...) {
		if kept, err := keepIn(place, output, files, os.Link); err == nil {
			return keptIn(kept)
		}
	}
	kept, err := keepIn(".", output, files, copyFile)
	if err != nil {
		return fmt.Sprintf("Packer may now delete the files in %s, and they could not be kept: %v.", output, err)
	}
	return keptIn(kept)
}

func keptIn(folder string) string {
	return "Packer deletes a build's output when a post-processor fails, so the disk is kept in " + folder + "."
}

// regularFiles returns the absolute paths of those names that are files.
func regularFiles(names []string) []string {
	var files []string
	for _, name := range names {
		file, absErr := filepath.Abs(name)
		info, statErr := os.Stat(file)
		if absErr == nil && statErr == nil && info.Mode().IsRegular() && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

func isWithin(name, folder string) bool {
	relative, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(relative)
}

func commonFolder(files []string) string {
	folder := filepath.Dir(files[0])
	for _, file := range files {
		for !isWithin(file, folder) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
	}
	return folder
}

// foldersAbove lists the highest first.
func foldersAbove(folder string) []string {
	if parent := filepath.Dir(folder); parent != folder {
		return append(foldersAbove(parent), parent)
	}
	return nil
}

// keepIn puts the files in a new folder, laid out as they are in output. It leaves nothing behind if it fails.
func keepIn(place, output string, files []string, duplicate func(from, to string) error) (string, error) {
	kept, err := os.MkdirTemp(place, "kubeletsvc-kept-")
	if err != nil {
		return "", err
	}
	for _, file := range files {
		relative, err := filepath.Rel(output, file)
		if err == nil {
			err = duplicateAs(filepath.Join(kept, relative), file, duplicate)
		}
		if err != nil {
			return "", errors.Join(err, os.RemoveAll(kept))
		}
	}
	return filepath.Abs(kept)
}

func duplicateAs(name, file string, duplicate func(from, to string) error) error {
	// A second name for a symbolic link would not keep its target.
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return duplicate(file, name)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
