// Package logfile keeps a rotated log without holding it open, so that the file
// and its folder can be deleted at any time.
package logfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Log is a file and its rotation policy. It is part of the launcher's settings file, so its JSON never changes.
type Log struct {
	Path     string `json:"path"`
	MaxBytes int64  `json:"max_bytes"`
	// MaxFiles is how many rotated files are kept.
	MaxFiles int `json:"max_files"`
	// Alias is an optional second path for the current file. Copy keeps it as a hard link.
	Alias string `json:"-"`
}

const stampLayout = "20060102T150405.000000000"

// Printf adds a line of the launcher's own. It ignores errors, because a log that fails is no reason to stop.
func (l Log) Printf(format string, args ...any) {
	_ = l.Append(ownLine(format, args...))
}

func ownLine(format string, args ...any) []byte {
	now := time.Now().UTC().Format(time.RFC3339)
	return fmt.Appendf(nil, "%s kubeletsvc: %s\n", now, fmt.Sprintf(format, args...))
}

// appending keeps the launcher's own lines from arriving between the copying and the emptying of a log.
var appending sync.Mutex

// Append writes to the log, after rotating it if it is full.
func (l Log) Append(data []byte) error {
	appending.Lock()
	defer appending.Unlock()
	info, err := os.Stat(l.Path)
	if err != nil {
		_ = os.MkdirAll(filepath.Dir(l.Path), 0o755)
	} else if size := info.Size(); size > 0 && size+int64(len(data)) > l.MaxBytes {
		_ = l.rotate() // A log that grows too large is better than lost lines, and the next write tries again.
	}
	file, err := os.OpenFile(l.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func (l Log) rotate() error {
	if l.hasAlias() {
		_ = os.Remove(l.Alias)
	}
	if l.archive(l.Path, os.Rename) == nil {
		return nil
	}
	// On Windows, nobody can rename a file that a reader has opened in the usual way.
	return l.archive(l.Path, copyAndEmpty)
}

// copyAndEmpty moves a file's content and leaves the file. If that fails, the content stays where it was.
func copyAndEmpty(from, to string) error {
	source, err := os.OpenFile(from, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	if err = errors.Join(err, copied.Close()); err == nil {
		err = source.Truncate(0)
	}
	if err != nil {
		_ = os.Remove(to)
	}
	return err
}

// archive moves a file to kubelet.err.STAMP.log, which log collectors still match, and deletes the oldest such.
func (l Log) archive(file string, move func(from, to string) error) error {
	dir := filepath.Dir(l.Path)
	suffix := filepath.Ext(l.Path)
	prefix := strings.TrimSuffix(filepath.Base(l.Path), suffix) + "."
	now := time.Now().UTC().Format(stampLayout)
	if err := move(file, filepath.Join(dir, prefix+now+suffix)); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir)
	var oldestFirst []string
	for _, entry := range entries {
		stamp := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), prefix), suffix)
		if _, err := time.Parse(stampLayout, stamp); err == nil {
			oldestFirst = append(oldestFirst, entry.Name())
		}
	}
	excess := max(0, len(oldestFirst)-l.MaxFiles)
	for _, name := range oldestFirst[:excess] {
		_ = os.Remove(filepath.Join(dir, name))
	}
	return nil
}

// hasAlias reports whether the alias exists and is the current file.
func (l Log) hasAlias() bool {
	alias, err := os.Stat(l.Alias)
	if err != nil {
		return false
	}
	current, err := os.Stat(l.Path)
	return err == nil && os.SameFile(alias, current)
}

// linkAlias makes the alias name the current file. An older log of that name joins the rotated ones.
func (l Log) linkAlias() {
	if l.Alias == "" || l.hasAlias() {
		return
	}
	_ = l.archive(l.Alias, os.Rename)
	_ = os.Link(l.Path, l.Alias)
}
