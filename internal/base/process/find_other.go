//go:build !linux && !windows

package process

import "errors"

// Find is for guests, which are Linux or Windows.
func Find(string) ([]Process, error) { return nil, errors.ErrUnsupported }

// Alive is for guests, which are Linux or Windows.
func Alive(int) bool { return false }

// IsOutdated is for guests, which are Linux or Windows.
func IsOutdated(int, string) bool { return false }
