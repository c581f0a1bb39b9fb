//go:build long

package buildertests

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

func TestHungServiceManager(t *testing.T) {
	t.Parallel()
	g := newFaulty(t, "systemd")
	before := g.Listing(t)
	write(t, g, "/lab/bin/systemctl", "#!/bin/sh\n"+
		"[ -e /lab/hung ] && exec /usr/bin/systemctl \"$@\"\n"+
		"touch /lab/hung; exec sleep 600\n")
	began := time.Now()
	environment := []string{"PATH=/lab/bin:/usr/bin", "KUBELETSVC_LIMIT=5s"}
	result := lab.ParseResult(t, g.Kubeletsvc(t, lab.Program, environment, "install", "--format=json"))
	assert.Contains(t, result.Error, "timed out")
	assert.Less(t, time.Since(began), 90*time.Second)
	assert.Equal(t, before, g.Listing(t))
}
