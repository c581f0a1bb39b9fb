package install

import (
	"encoding/json"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// claim records our part of the KUBELET_EXTRA_ARGS line, which others edit too. Its file is "" if we have no part.
type claim struct {
	// file is the environment file that holds the line.
	file string
	// args are the arguments that we put on the line.
	args []string
	// originalLine is the line as it was before our first install, or "" if we added it.
	originalLine string
	createdFile  bool
}

// storedClaimV1 is version 1 of extra-args.json. Images hold this format, so it must never change; a new format gets
// a new type and version.
type storedClaimV1 struct {
	Version      int      `json:"version"`
	File         string   `json:"file"`
	Args         []string `json:"args"`
	OriginalLine string   `json:"original_line"`
	CreatedFile  bool     `json:"created_file"`
}

const claimVersion = 1

func claimPath(t *target.Target) string { return t.Files.Path(t.StateDir, "extra-args.json") }

// readClaim returns the empty claim if the guest has none.
func readClaim(t *target.Target) (claim, error) {
	content, err := t.Files.ReadFile(claimPath(t))
	if tree.IsAbsent(err) {
		return claim{}, nil
	}
	if err != nil {
		return claim{}, fmt.Errorf("%s: %w", claimPath(t), err)
	}
	c, err := decodeClaim(content)
	if err != nil {
		return claim{}, fmt.Errorf("%s: %w", claimPath(t), err)
	}
	return c, nil
}

func decodeClaim(content []byte) (claim, error) {
	// The version is read by itself first, because a newer format may give the other fields other types.
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(content, &header); err != nil {
		return claim{}, err
	}
	if header.Version > claimVersion {
		return claim{}, fmt.Errorf("it is from a newer kubeletsvc (format %d)", header.Version)
	}
	var stored storedClaimV1
	if err := json.Unmarshal(content, &stored); err != nil {
		return claim{}, err
	}
	return claim{
		file:         stored.File,
		args:         stored.Args,
		originalLine: stored.OriginalLine,
		createdFile:  stored.CreatedFile,
	}, nil
}

// stored returns the file that keeps the claim in the guest. It is private, because the line that it copies may be.
func (c claim) stored(t *target.Target) (resource.File, error) {
	content, err := json.Marshal(storedClaimV1{
		Version:      claimVersion,
		File:         c.file,
		Args:         c.args,
		OriginalLine: c.originalLine,
		CreatedFile:  c.createdFile,
	})
	return resource.File{Path: claimPath(t), Content: append(content, '\n'), Mode: 0o600, Secret: true}, err
}

// makeClaimPrivate corrects the mode of a claim that needs no other change. Earlier releases let anyone read it.
func (in *installer) makeClaimPrivate() error {
	content, err := in.t.Files.ReadFile(claimPath(in.t))
	if tree.IsAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return in.share(resource.File{Path: claimPath(in.t), Content: content, Mode: 0o600, Secret: true})
}
