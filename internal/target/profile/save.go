package profile

import (
	"fmt"
	"os"
	"path/filepath"
)

// CheckDestination refuses a place on this machine at which a profile would replace something else.
func CheckDestination(name string) error {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil // Save reports whatever keeps it from writing there.
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file, such as %s", name, filepath.Join(name, "node.profile"))
	case info.Mode().IsRegular() && info.Size() > 0 && !Recognises(name):
		return fmt.Errorf("%s is not an earlier profile, and would be lost; choose another name, or delete it", name)
	}
	return nil
}

// Save writes an encoded profile to a file of this machine.
func Save(name, encoded string) error {
	if err := CheckDestination(name); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(encoded), 0o644)
}
