package kubelet

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestWhyBroken(t *testing.T) {
	for content, want := range map[string]string{
		"#!/bin/sh\necho Kubernetes v1.34.3":    "",
		"#!/bin/sh\nexit 1":                     "",
		"#!/bin/sh\nkill -KILL $$":              "",
		"not executable":                        "",
		"#!/bin/sh\nulimit -c 0; kill -SEGV $$": "it crashes at once, as a file that is cut short does",
		testkit.Program:                         "it is damaged, or built for another processor",
	} {
		dir := t.TempDir()
		testkit.Tree{"/program": content}.Write(t, dir)
		assert.Equal(t, want, WhyBroken(t.Context(), process.Run, filepath.Join(dir, "program")), content)
	}
}
