package openrc

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// readSettings returns the service's file in conf.d, if it has one. The runlevel's own file replaces the general one.
func readSettings(t *target.Target) (trace.Scripts, error) {
	for _, name := range []string{"/etc/conf.d/kubelet.default", "/etc/conf.d/kubelet"} {
		content, err := t.Files.ReadFile(name)
		if !tree.IsAbsent(err) {
			return trace.Scripts{{Origin: pos.Origin{File: name}, Text: string(content)}}, err
		}
	}
	return nil, nil
}

// noteIgnoredFlags warns of flags in conf.d, where OpenRC's users put them and our script does not look.
func noteIgnoredFlags(d *trace.Definition, settings trace.Scripts) {
	lost := d.Lacks(settings.Flags())
	if len(lost) == 0 {
		return
	}
	const message = "The init script takes no arguments from this file, so kubelet never gets %s."
	d.Note(finding.ExtraArgsUnread.At(lost[0].Origin, message, text.Show(flags.Texts(lost)...)).
		Fixf("Move them to extra_args."))
}

// noteCarriageReturns warns of CRLF line ends, which the shell does not understand.
func noteCarriageReturns(d *trace.Definition, scripts trace.Scripts) {
	hasReturn := func(line string) bool { return strings.HasSuffix(line, "\r") && !strings.HasPrefix(line, "#") }
	for _, script := range scripts {
		index := slices.IndexFunc(strings.Split(script.Text, "\n"), hasReturn)
		if index < 0 {
			continue
		}
		at := pos.Origin{File: script.File, Line: index + 1}
		d.Note(finding.FileMisread.
			At(at, "The file has CRLF line ends, and the shell takes each carriage return for part of a word.").
			Fixf("Save it with LF line ends."))
	}
}
