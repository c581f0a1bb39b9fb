package install

import (
	"encoding/json"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// claim records our part of the KUBELET_EXTRA_ARGS line, which others edit too. Its File is "" if we have no part.
// Images hold it as extra-args.json, so it must never change; a new format gets a new type and version.
type claim struct {
	Version int `json:"version"`
	// File is the environment file that holds the line.
	File string `json:"file"`
	// Args are the arguments that we put on the line.
	Args []string `json:"args"`
	// OriginalLine is the line as it was before our first install, or "" if we added it.
	OriginalLine string `json:"original_line"`
	CreatedFile  bool   `json:"created_file"`
}

const claimVersion = 1

func claimPath(t *target.Target) string { return t.Files.Path(t.StateDir, "extra-args.json") }

// readClaim returns the empty claim if the guest has none.
func readClaim(t *target.Target) (c claim, err error) {
	content, err := t.Files.ReadFile(claimPath(t))
	if err == nil {
		c, err = decodeClaim(content)
	}
	if err != nil && !tree.IsAbsent(err) {
		return claim{}, fmt.Errorf("%s: %w", claimPath(t), err)
	}
	return c, nil
}

func decodeClaim(content []byte) (c claim, err error) {
	// A newer format may give the other fields other types. Unmarshal still reads its version.
	err = json.Unmarshal(content, &c)
	if c.Version > claimVersion {
		return claim{}, fmt.Errorf("it is from a newer kubeletsvc (format %d)", c.Version)
	}
	return c, err
}

// stored returns the file that keeps the claim in the guest. It is private, because the line that it copies may be.
func (c claim) stored(t *target.Target) resource.File {
	c.Version = claimVersion
	content, _ := json.Marshal(c) // Plain data always encodes.
	return resource.File{Path: claimPath(t), Content: append(content, '\n'), Mode: 0o600, Secret: true}
}
