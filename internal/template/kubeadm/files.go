package kubeadm

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// File is a file that the machine would have. Its content may be secret.
type File struct {
	Path string
	// Content is the whole file. Where the template appends, it begins with what the image has.
	Content []byte
	Mode    fs.FileMode
	// Unknown marks a file of which some or all comes from a Secret, or cannot be decoded. Content has the rest.
	Unknown bool
	// Origin is where the template names the file.
	Origin Origin
	// Resolved is Path with its links followed.
	Resolved string
	// IsImages marks a file that only commands change, and that the template's files do not write.
	IsImages   bool
	spans      []span
	lineBreaks int
}

// span is a run of lines that were written in one place.
type span struct {
	linesBefore int
	locate      yamltree.Locator
}

// allAt blames every line on one place.
func allAt(origin Origin) yamltree.Locator { return func(int) Origin { return origin } }

func (f *File) add(text string, locate yamltree.Locator) {
	f.spans = append(f.spans, span{f.lineBreaks, locate})
	f.lineBreaks += strings.Count(text, "\n")
	f.Content = append(f.Content, text...)
}

// OriginOf tells where a line of the content was written, counting from 1. For line 0 it returns the file's Origin.
func (f File) OriginOf(line int) Origin {
	for _, s := range slices.Backward(f.spans) {
		if line > s.linesBefore {
			return s.locate(line - s.linesBefore)
		}
	}
	return f.Origin
}

// fileEntry is an item of a template's files.
type fileEntry struct {
	path, content, owner string
	mode                 fs.FileMode
	origin, ownerAt      Origin
	locate               yamltree.Locator
	appends, unknown     bool
	// isEncoded marks content in which neither clusterctl nor cloud-init sees a placeholder.
	isEncoded bool
	// isGoTemplate marks content that Cluster API renders.
	isGoTemplate bool
}

// readFiles adds the size of the decoded files to unpacked, which is limited.
func (o *Object) readFiles(unpacked *int) error {
	o.files = nil
	items := o.findings.field(o.spec, "files", yamltree.List).List()
	if err := atMost(maxItems, len(items), "files", o.spec.At("files")); err != nil {
		return err
	}
	for _, item := range items {
		if o.findings.expect(item, yamltree.Mapping, "An item of files") == nil {
			continue
		}
		entry := readFileEntry(item, &o.findings)
		*unpacked += len(entry.content)
		if len(entry.content) > manifest.MaxSize || *unpacked > yamltree.MaxText {
			return fmt.Errorf("%s: the files are too large once they are unpacked", item.Origin)
		}
		if entry.path != "" {
			o.files = append(o.files, entry)
		}
	}
	return nil
}

func readFileEntry(item *yamltree.Node, findings *findings) fileEntry {
	entry := fileEntry{
		path:         item.Str("path"),
		owner:        item.Str("owner"),
		ownerAt:      item.At("owner"),
		mode:         modeOf(item.Get("permissions"), 8),
		locate:       allAt(item.At("path")),
		isGoTemplate: item.Str("contentFormat") == "Template",
		origin:       item.At("path"),
		appends:      item.IsTrue("append"),
		unknown:      !item.Get("contentFrom").Is(yamltree.Null) || placeholder.Is(item.Get("append")),
	}
	content := findings.field(item, "content", yamltree.Scalar)
	if content == nil {
		return entry
	}
	entry.locate = content.LineOfText
	encoding := item.Str("encoding")
	if encoding == "" {
		entry.content = content.Text
		// A lone placeholder stands for the whole content.
		entry.unknown = entry.unknown || placeholder.IsWhole(strings.TrimSpace(content.Text))
		return entry
	}
	entry.locate = allAt(content.LineOfText(1))
	entry.isEncoded = true
	decoded, err := decodeContent(content.Text, encoding)
	if err == nil {
		entry.content = decoded
		return entry
	}
	entry.unknown = true
	// The schema has refused an encoding that does not exist.
	if !placeholder.Is(content) && !errors.Is(err, errors.ErrUnsupported) {
		findings.add(invalid(item.At("encoding"), "The content of %s does not fit its encoding.", entry.path))
	}
	return entry
}

func modeOf(permissions *yamltree.Node, base int) fs.FileMode {
	if mode, err := strconv.ParseUint(permissions.Str(), base, 12); err == nil {
		return fs.FileMode(mode).Perm()
	}
	if placeholder.Is(permissions) {
		// The file may well be a program, and calling it unfit to run could be a false alarm.
		return 0o755
	}
	return 0o644
}

func decodeContent(content, encoding string) (string, error) {
	if !slices.Contains([]string{"base64", "gzip", "gzip+base64"}, encoding) {
		return "", errors.ErrUnsupported
	}
	var reader io.Reader = strings.NewReader(content)
	if strings.HasSuffix(encoding, "base64") {
		reader = base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.Join(strings.Fields(content), "")))
	}
	if strings.HasPrefix(encoding, "gzip") {
		var err error
		if reader, err = gzip.NewReader(reader); err != nil {
			return "", err
		}
	}
	decoded, err := io.ReadAll(io.LimitReader(reader, manifest.MaxSize+1))
	return string(decoded), err
}

var kubeProxyKind = lazy.Regexp(`(?m)^(?:\{.*| {0,2})"?kind"?: *["']?KubeProxyConfiguration\b`)

// noteKubeProxyFiles finds a KubeProxyConfiguration that nothing uses. A command or another file that names its file
// may add it to kubeadm's configuration, or hand it to kube-proxy.
func (p *predictor) noteKubeProxyFiles() {
	for _, file := range p.Files {
		content := string(file.Content)
		if !strings.Contains(content, "KubeProxyConfiguration") || strings.HasPrefix(content, "#!") {
			continue
		}
		if match := kubeProxyKind().FindStringIndex(content); match != nil && !p.isMentioned(file) {
			p.findings.add(kubeProxyIgnored(file.OriginOf(lineAt(content, match[0]))))
		}
	}
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// isMentioned reports whether a command, an argument or another file of the template names the file.
func (p *predictor) isMentioned(file File) bool {
	name := p.AsWritten(p.files.Base(file.Path))
	names := func(v *yamltree.Node) bool { return strings.Contains(v.Text, name) }
	for _, key := range p.object.spec.Keys() {
		if key != "files" && p.object.spec.Get(key).Holds(names) {
			return true
		}
	}
	return slices.ContainsFunc(p.object.files, func(other fileEntry) bool {
		return other.origin != file.Origin && strings.Contains(other.content, name)
	})
}
