package kubelet

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/program"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// WhyNotKubelet says what shows that a program is something else, or returns "". It does not run the program.
func WhyNotKubelet(t *target.Target, program string) string {
	why, _ := t.Files.Examine(program, tree.Question{Name: "not kubelet", Answer: whyNotKubelet})
	return why
}

func whyNotKubelet(content *io.SectionReader) string {
	const (
		// Go's linker names the main package at the start of the build information, after a marker that ends so.
		marker      = "\xe6\xd6\x18\xe6path\t"
		longestText = 256
		limit       = 1 << 30
	)
	var mainPackage string
	var wasRead, hasKubeletsFlag bool
	tree.Search(content, limit, longestText, func(window []byte) bool {
		wasRead = true
		hasKubeletsFlag = hasKubeletsFlag || bytes.Contains(window, []byte("exit-on-lock-contention"))
		_, information, _ := bytes.Cut(window, []byte(marker))
		line, _, isWhole := bytes.Cut(information[:min(len(information), longestText)], []byte("\n"))
		if isWhole {
			mainPackage = string(line)
		}
		return isWhole
	})
	switch {
	case !wasRead || strings.Contains(mainPackage, "kubelet"):
		return ""
	case strings.Contains(mainPackage, "/"):
		return "it is " + mainPackage
	case hasKubeletsFlag || findStamp(content) != "":
		return ""
	}
	return "it is another program, a script, or a download that is cut short"
}

// LacksExecuteBit reports whether a file is there and may not be run, as after a download.
func LacksExecuteBit(t *target.Target, program string) bool {
	info, err := t.Files.Stat(program)
	return err == nil && info.Mode.IsRegular() && !t.Files.IsExecutable(program)
}

// WhyIncomplete says what shows that a program's download went wrong, or returns "". It does not run the program.
func WhyIncomplete(t *target.Target, name string) string {
	isExe := t.Files.IsWindows() && strings.HasSuffix(strings.ToLower(name), ".exe")
	// A file that cannot be opened may keep its content elsewhere, so its size proves nothing.
	why, _ := t.Files.Examine(name, tree.Question{Name: "incomplete", Answer: func(content *io.SectionReader) string {
		switch header := program.ReadHeader(content); {
		case content.Size() == 0:
			return "the file is empty"
		case isExe && header.Architecture != "":
			return "it is built for Linux"
		case isExe && !header.IsWindows:
			return "it is no Windows program, and may be the error page of a download"
		case header.LeastSize > uint64(content.Size()):
			return "the file is cut short"
		}
		return ""
	}})
	return why
}

// WhyBroken says why a Linux program cannot even print its version, or returns "".
// It leaves out the failures that may be ours alone, such as a lack of rights.
func WhyBroken(ctx context.Context, run process.Runner, program string) string {
	_, err := run(ctx, program, "--version")
	if errors.Is(err, syscall.ENOEXEC) {
		return "it is damaged, or built for another processor"
	}
	exit, hasRun := errors.AsType[*exec.ExitError](err)
	if !hasRun {
		return ""
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	crashes := []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL}
	if status.Signaled() && slices.Contains(crashes, status.Signal()) {
		return "it crashes at once, as a file that is cut short does"
	}
	return ""
}
