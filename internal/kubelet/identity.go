package kubelet

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// WhyNotKubelet says what shows that a program is something else, or returns "". It does not run the program.
func WhyNotKubelet(t *target.Target, program string) string {
	// Go's linker names the main package at the start of the build information, after a marker that ends so.
	mainPackage, _, err := lineAfter(t, program, "\xe6\xd6\x18\xe6path\t")
	switch {
	case err != nil || strings.Contains(mainPackage, "kubelet"):
		return ""
	case strings.Contains(mainPackage, "/"):
		return "it is " + mainPackage
	}
	_, hasKubeletsFlag, _ := lineAfter(t, program, "exit-on-lock-contention")
	if hasKubeletsFlag || StampedVersion(t, program) != "" {
		return ""
	}
	return "it is another program, a script, or a download that is cut short"
}

// lineAfter returns the start of what follows a marker in a file that may be too large to read whole.
func lineAfter(t *target.Target, name, marker string) (line string, found bool, err error) {
	file, err := t.Files.Open(name)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	const (
		window  = 1 << 20
		overlap = 256
		limit   = 1 << 30
	)
	reader := bufio.NewReaderSize(io.LimitReader(file, limit), window)
	for {
		chunk, err := reader.Peek(window)
		isLast := err != nil
		at := bytes.Index(chunk, []byte(marker))
		// A match near the end of a window is left to the next one, which has the rest of its line.
		if at >= 0 && (isLast || at < window-overlap) {
			line, _, _ = strings.Cut(string(chunk[at+len(marker):min(at+overlap, len(chunk))]), "\n")
			return line, true, nil
		}
		if isLast {
			return "", false, nil
		}
		_, _ = reader.Discard(window - overlap)
	}
}

// LacksExecuteBit reports whether a file is there and may not be run, as after a download.
func LacksExecuteBit(t *target.Target, program string) bool {
	info, err := t.Files.Stat(program)
	return err == nil && info.Mode.IsRegular() && !t.Files.IsExecutable(program)
}
