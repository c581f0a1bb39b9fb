// Package payload holds the guest program, for each platform, to upload.
package payload

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

//go:embed builds
var builds embed.FS

// platforms lists the guests that there are builds for.
var platforms = []string{"linux/amd64", "linux/arm64", "windows/amd64"}

// Program is one build of the guest program.
type Program struct {
	Plain, Gzipped []byte
}

// SHA256 is the hash of the plain program, in lower-case hexadecimal.
func (p Program) SHA256() string { return fmt.Sprintf("%x", sha256.Sum256(p.Plain)) }

// Embedded returns the build for a platform such as "linux/amd64".
func Embedded(platform string) (*Program, error) {
	if !slices.Contains(platforms, platform) {
		return nil, fmt.Errorf("the guest is %s, and there are builds for %s; supply one as guest_binary",
			platform, strings.Join(platforms, ", "))
	}
	gzipped, err := builds.ReadFile("builds/kubeletsvc_" + strings.ReplaceAll(platform, "/", "_") + ".gz")
	if err != nil {
		return nil, errors.New("this plugin was built without its guest programs; run make build, or set guest_binary")
	}
	reader, err := gzip.NewReader(bytes.NewReader(gzipped))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(reader)
	return &Program{plain, gzipped}, err
}

// FromFile returns the user's own build.
func FromFile(path string) (*Program, error) {
	plain, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var gzipped bytes.Buffer
	writer := gzip.NewWriter(&gzipped)
	_, err = writer.Write(plain)
	err = errors.Join(err, writer.Close())
	return &Program{plain, gzipped.Bytes()}, err
}
