package provisioner

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
)

// transport gets the guest program onto one kind of guest and runs it there.
type transport interface {
	platform() string
	// stage puts the program and its options in a private folder.
	stage(ctx context.Context, program payload.Program, options []byte) error
	execute(ctx context.Context, operation spec.Operation) (output, error)
	// cleanUp removes the folder, unless a run is still using it.
	cleanUp(ctx context.Context) error
}

// claimName is what a run creates in the staging folder before it starts. Whoever
// creates it first owns the folder and must remove it. A clean-up therefore cannot
// take the folder from a run that is still putting things back after a cancellation.
const claimName = "claimed"

func stagingName() string { return "kubeletsvc-" + strings.ToLower(rand.Text()[:12]) }

func detect(ctx context.Context, s *session) (transport, error) {
	if s.data["ConnType"] != "winrm" {
		if guest, err := detectPOSIX(ctx, s); guest != nil || err != nil {
			return guest, err
		}
	}
	return detectWindows(ctx, s)
}
