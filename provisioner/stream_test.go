package provisioner

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// streamTo tries a fast upload to a server on the loopback address.
func streamTo(t *testing.T, server *httptest.Server, options map[string]any) error {
	values := map[string]any{"winrm_use_ssl": false, "winrm_use_ntlm": false}
	maps.Copy(values, options)
	c, err := decode(spec.Verify, []any{values}, nil)
	require.NoError(t, err)
	data := map[string]any{"Host": "127.0.0.1", "Port": server.Listener.Addr().(*net.TCPAddr).Port}
	g := &windowsGuest{session: &session{ui: &packersdk.BasicUi{Writer: io.Discard}, config: c, data: data}}
	return g.stream(t.Context(), []file{{optionsName, []byte("{}")}})
}

// refusingServer records that it was asked.
func refusingServer(t *testing.T, asked *atomic.Bool) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Store(true)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestTheFastUploadUsesAProxyOnlyIfAsked(t *testing.T) {
	defer func(usual func(*http.Request) (*url.URL, error)) { proxyFromEnvironment = usual }(proxyFromEnvironment)
	for _, c := range []struct {
		name      string
		options   map[string]any
		wantProxy bool
	}{
		{"by default", nil, false},
		{"by default with NTLM", map[string]any{"winrm_use_ntlm": true}, false},
		{"forbidden", map[string]any{"winrm_no_proxy": true}, false},
		{"allowed", map[string]any{"winrm_no_proxy": false}, true},
		{"allowed with NTLM", map[string]any{"winrm_no_proxy": false, "winrm_use_ntlm": true}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var proxyAsked, guestAsked atomic.Bool
			proxy := refusingServer(t, &proxyAsked)
			proxyFromEnvironment = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
			require.Error(t, streamTo(t, refusingServer(t, &guestAsked), c.options))
			assert.Equal(t, c.wantProxy, proxyAsked.Load())
			assert.Equal(t, !c.wantProxy, guestAsked.Load())
		})
	}
}

func TestAStalledFastUploadGivesUp(t *testing.T) {
	assert.Less(t, stallLimit, time.Minute)
	defer func(usual time.Duration) { stallLimit = usual }(stallLimit)
	stallLimit = 20 * time.Millisecond
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(server.Close)
	assert.EqualError(t, streamTo(t, server, nil), "it made no progress for 20ms")
}

func TestTheLongestScriptsFitACommandLine(t *testing.T) {
	const cmdLimit = 8191
	path := strings.Repeat("x", 200)
	inputs := variables{"dir": path, "program": path, "archive": path, "arguments": path, "hash": path[:64]}
	assert.Less(t, len(powerShell(runScript, inputs)), cmdLimit)
	assert.Less(t, len(powerShell(receiveScript, variables{"dir": path, "seconds": "30"})), cmdLimit)
}
