//go:build !linux

package control

func selinuxForbids(int, string, string) bool { return false }
