package probe

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/process"
)

// standInPath is not named kubelet, so that a probe of a folder never looks at a kubelet of this machine.
const standInPath = "/opt/probe-test/stand-in"

// fakeManager has a service whose start runs a function. The lab tests show a start that reaches the recorder.
type fakeManager struct {
	manager.Manager
	manager.Controller
	obstacle string
	start    func() error
	status   manager.Status
	calls    []string
}

func (m *fakeManager) Name() string                                { return "fake" }
func (m *fakeManager) Control(*target.Writable) manager.Controller { return m }

func (m *fakeManager) Footprint(context.Context, []string) (manager.Footprint, error) {
	return manager.Footprint{Obstacle: m.obstacle}, nil
}

func (m *fakeManager) Status(context.Context, string) (manager.Status, error) { return m.status, nil }

func (m *fakeManager) Reload(context.Context) error {
	m.calls = append(m.calls, "reload")
	return nil
}

func (m *fakeManager) Start(context.Context, string) error {
	m.calls = append(m.calls, "start")
	return m.start()
}

func (m *fakeManager) Stop(context.Context, string) error {
	m.calls = append(m.calls, "stop")
	return nil
}

func TestARunPutsEverythingBackHoweverItEnds(t *testing.T) {
	const mischief = "rm -r var/lib/kubelet; mkdir -p var/log/kubelet/new; cd etc/kubernetes/pki; echo x > key"
	for _, c := range []struct {
		name, hook, obstacle    string
		status                  manager.Status
		startErr, recorderErr   error
		interrupted             bool
		failure, blocked, calls string
		err                     error
	}{
		{name: "the service ends", failure: "the service stopped without running kubelet", calls: "reload start stop"},
		{
			name: "a hook does harm and fails", hook: mischief, startErr: errors.New("the hook failed"),
			failure: "the hook failed", calls: "reload start stop reload",
		},
		{
			name: "an interrupt during a hook", hook: mischief, interrupted: true,
			err: context.Canceled, calls: "reload start stop reload",
		},
		{name: "the manager hangs", startErr: process.ErrTimeout, err: process.ErrTimeout, calls: "reload start stop"},
		{name: "a trial is unsafe", obstacle: "it reboots", err: Unsafe("it reboots"), calls: "reload"},
		{
			name: "the recorder may not run", recorderErr: errors.New("policy"),
			blocked: errBlocked.Error() + ": policy", calls: "reload",
		},
		{
			name: "a sandbox blocks only the recorder", status: manager.Status{Failure: "noexec", Denied: true},
			blocked: errBlocked.Error() + ": noexec", calls: "reload stop start stop",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := folderWith(t, kubeletsFiles)
			testkit.Tree{standInPath: testkit.Program, target.FlagsFile: "the node's own"}.Write(t, w.Root)
			w.Run = func(context.Context, string, ...string) (string, error) { return "", c.recorderErr }
			before := exactly(t, w)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()

			sent := canary.New()
			m := &fakeManager{obstacle: c.obstacle, status: c.status, start: func() error {
				assert.True(t, w.Files.Contains(target.FlagsFile, string(sent.File(sent.Awkward...))))
				assert.True(t, w.Files.Contains(standInPath, "the recorder"))
				assert.True(t, w.Files.Contains(target.ConfigFile, target.ProbeMark))
				runHook(t, w, c.hook)
				if c.interrupted {
					interrupt()
				}
				return c.startErr
			}}
			journal := plan.NewJournal(w)
			trials, err := Run(ctx, w, journal, Request{
				Manager:      m,
				Definition:   trace.Definition{Reach: trace.Kubelet, Hooks: trace.Scripts{{Text: c.hook}}},
				Canary:       sent,
				FlagsFile:    target.FlagsFile,
				LogDirectory: "/var/log/kubelet",
				Kubelets:     []string{standInPath},
				Recorder:     []byte("the recorder"),
			})
			require.ErrorIs(t, err, c.err)
			if err == nil {
				assert.Equal(t, canary.Trials{First: canary.Start{Failure: c.failure}, Blocked: c.blocked}, trials)
			}
			assert.Equal(t, c.calls, strings.Join(m.calls, " "))
			assert.Zero(t, journal.Mark())
			require.NoError(t, journal.Commit())
			assert.Equal(t, before, exactly(t, w))
		})
	}
}
