package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// watchDenials notes a file of the target that this user may not read, until stop is called and returns that error.
// Checks take what they cannot read for absent, or pass over it, so their silence would then prove nothing.
func watchDenials(t *target.Target) (stop func() error) {
	var denied atomic.Pointer[string]
	unwatched := t.Files
	t.Files = unwatched.Watching(func(name string, err error) {
		if errors.Is(err, fs.ErrPermission) {
			denied.CompareAndSwap(nil, &name)
		}
	})
	return func() error {
		t.Files = unwatched
		if name := denied.Load(); name != nil {
			return fmt.Errorf("the checks need %s: %w", *name, fs.ErrPermission)
		}
		return nil
	}
}
