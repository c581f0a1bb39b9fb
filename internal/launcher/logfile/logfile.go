// Package logfile keeps a rotated log without holding it open, so that the file
// and its folder can be deleted at any time.
package logfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Log is a file and its rotation policy.
type Log struct {
	Path     string
	MaxBytes int64
	// MaxFiles is how many rotated files are kept.
	MaxFiles int
	// Alias is an optional second path for the current file. Copy keeps it as a hard link.
	Alias string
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

// Append writes to the log, after rotating it if it is full.
func (l Log) Append(data []byte) error {
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	info, err := os.Stat(l.Path)
	if err != nil {
		_ = os.MkdirAll(filepath.Dir(l.Path), 0o755)
	} else if size := info.Size(); size > 0 && size+int64(len(data)) > l.MaxBytes {
		// On Windows a reader can block the rename for good. The log is then emptied, so that the disk cannot fill.
		if err := l.rotate(); err != nil && size > 2*l.MaxBytes {
			mode = os.O_WRONLY | os.O_TRUNC
			data = append(ownLine("%d bytes were dropped, because the log cannot be rotated: %v", size, err), data...)
		}
	}
	file, err := os.OpenFile(l.Path, mode, 0o640)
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
	return l.archive(l.Path)
}

// archive renames a file to kubelet.err.STAMP.log, which log collectors still match, and deletes the oldest such.
func (l Log) archive(file string) error {
	dir := filepath.Dir(l.Path)
	suffix := filepath.Ext(l.Path)
	prefix := strings.TrimSuffix(filepath.Base(l.Path), suffix) + "."
	now := time.Now().UTC().Format(stampLayout)
	if err := os.Rename(file, filepath.Join(dir, prefix+now+suffix)); err != nil {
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
	_ = l.archive(l.Alias)
	_ = os.Link(l.Path, l.Alias)
}
