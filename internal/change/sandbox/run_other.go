//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

// Run fails, because only Linux has a sandbox.
func Run(context.Context, Spec) ([]byte, error) { return nil, errors.ErrUnsupported }

// Serve reports false, because only Linux has a sandbox.
func Serve(Job) bool { return false }
