//go:build !faultinject

// Package faultinject marks the points at which the lab fails or kills a run. Only
// builds with the faultinject tag have anything behind them.
package faultinject

import "time"

// Limit returns a time limit unchanged.
func Limit(limit time.Duration) time.Duration { return limit }

// Point does nothing.
func Point() error { return nil }
