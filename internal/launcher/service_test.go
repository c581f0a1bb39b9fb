package launcher

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const killedStatus = 137

// fakeSCM has one state for a whole test.
type fakeSCM struct {
	isConnected, isStopped bool
	stoodIn                bool
}

func (f *fakeSCM) connected() bool { return f.isConnected }
func (f *fakeSCM) movedOn() bool   { return f.isStopped }

func (f *fakeSCM) standIn(work func()) error {
	f.stoodIn = true
	work()
	return nil
}

// fakeKubelet exits with status 3 after its lifetime, unless it is killed first.
func fakeKubelet(lifetime time.Duration) func([]string) (*child, error) {
	return func([]string) (*child, error) {
		kubelet := &child{exited: make(chan struct{})}
		var once sync.Once
		exit := func(status int) {
			once.Do(func() {
				kubelet.status = status
				close(kubelet.exited)
			})
		}
		kubelet.kill = func() { exit(killedStatus) }
		time.AfterFunc(lifetime, func() { exit(3) })
		return kubelet, nil
	}
}

func TestHowAServiceEnds(t *testing.T) {
	const short = 10 * time.Millisecond
	for _, c := range []struct {
		name        string
		scm         fakeSCM
		lifetime    time.Duration
		connect     time.Duration
		wantStatus  int
		wantStandIn bool
		wantLog     string
	}{
		{name: "kubelet connects and exits", scm: fakeSCM{isConnected: true}, lifetime: 3 * short, wantStatus: 3},
		{name: "kubelet exits at once", connect: time.Hour, wantStandIn: true, wantLog: "exited before it connected"},
		{
			name: "kubelet never connects", lifetime: time.Hour, connect: short,
			wantStandIn: true, wantLog: "did not connect to the service control manager in 10ms",
		},
		{
			name: "kubelet hangs after its stop", scm: fakeSCM{isConnected: true, isStopped: true}, lifetime: time.Hour,
			wantStatus: killedStatus, wantLog: "still running 10ms after its service stopped",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := newLauncher(t)
			l.join(t)
			limits := serviceLimits{connect: c.connect, linger: short}
			status, err := service{l, &c.scm, limits, fakeKubelet(c.lifetime)}.run()
			require.NoError(t, err)
			assert.Equal(t, c.wantStatus, status)
			assert.Equal(t, c.wantStandIn, c.scm.stoodIn)
			assert.Contains(t, logged(l.Log), c.wantLog)
		})
	}
}

func TestAWaitingServiceHandsOverOnceTheFilesHaveSettled(t *testing.T) {
	const handOver = 30 * time.Millisecond
	l := newLauncher(t)
	scm := &joiningSCM{join: func() { l.join(t) }}
	began := time.Now()
	_, err := service{launcher: l, scm: scm, limits: serviceLimits{handOver: handOver}}.run()
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(began), handOver)
	assert.Contains(t, logged(l.Log), "exiting so that recovery does")
}

// joiningSCM has kubeadm write its files once the launcher is standing in.
type joiningSCM struct {
	fakeSCM
	join func()
}

func (j *joiningSCM) standIn(work func()) error {
	j.join()
	return j.fakeSCM.standIn(work)
}

func TestKubeletGetsNearlyAllTheTimeThatTheSCMAllows(t *testing.T) {
	for pipeTimeout, want := range map[time.Duration]time.Duration{
		0:               25 * time.Second,
		2 * time.Minute: 115 * time.Second,
		6 * time.Second: 5 * time.Second,
	} {
		assert.Equal(t, want, connectLimit(pipeTimeout))
	}
}
