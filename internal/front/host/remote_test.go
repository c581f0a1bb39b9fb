package host

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

func TestAnInterruptBetweenTheTwoStepsUndoesTheInstall(t *testing.T) {
	dir := t.TempDir()
	testkit.Tree{"/image/usr/bin/kubelet": testkit.Kubelet("v1.34.3"), "/image/usr/bin/systemctl": "#!"}.Write(t, dir)
	install := func(options map[string]any) engine.Request {
		decoded, err := spec.Decode(spec.Install, registry.Names(), options)
		require.NoError(t, err)
		return engine.Request{Operation: spec.Install, Spec: decoded, Options: options}
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	guest := func(ctx context.Context, options map[string]any) (report.Result, error) {
		if ctx.Err() != nil {
			return report.Result{}, ctx.Err()
		}
		defer interrupt()
		options[spec.StepOption] = string(options[spec.StepOption].(spec.Step))
		return engine.Run(ctx, install(options)), nil
	}

	_, err := RunInGuest(ctx, install(map[string]any{"root": dir + "/image", "profile_file": dir + "/a.profile"}), guest)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "the install was undone")
	assert.NoFileExists(t, dir+"/image/etc/systemd/system/kubelet.service")
	assert.NoDirExists(t, dir+"/image/var")
}
