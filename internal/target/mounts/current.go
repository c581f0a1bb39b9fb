package mounts

import (
	"os"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// Current lists what is mounted now on the Linux machine that this program runs on.
func Current() ([]Entry, error) {
	content, err := os.ReadFile("/proc/self/mounts")
	var entries []Entry
	for line := range strings.Lines(string(content)) {
		// The device may be empty, so only a single space separates fields.
		entries = append(entries, FromFields(pos.Origin{}, strings.Split(line, " ")))
	}
	return entries, err
}
