//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

func isColourTerminal(file *os.File) bool {
	_, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	return err == nil
}
