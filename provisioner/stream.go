package provisioner

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/masterzen/winrm"
)

// channel is how the builder talks WinRM, which Packer does not tell a provisioner.
type channel struct {
	// The source's `winrm_use_ssl`. Stating both this and `winrm_use_ntlm` turns on the fast upload.
	useSSL bool `mapstructure:"winrm_use_ssl"`
	// The source's `winrm_use_ntlm`.
	useNTLM bool `mapstructure:"winrm_use_ntlm"`
	// The source's `winrm_insecure`.
	insecure bool `mapstructure:"winrm_insecure"`
	// Whether the fast upload avoids the proxy in `HTTP_PROXY` or `HTTPS_PROXY`, as it does by default.
	noProxy bool `mapstructure:"winrm_no_proxy"`
}

const (
	// pieceSize, encoded twice in base64, stays within WinRM's smallest default envelope of 150 KB.
	pieceSize      = 72 << 10
	requestTimeout = 90 * time.Second
	// receiverPatience is how long the guest waits for the next piece before it removes the staging folder.
	receiverPatience = 30 * time.Second
)

// stallLimit is how long the fast upload may make no progress before Packer's own is used.
var stallLimit = 40 * time.Second

// stream sends files through one command's standard input, which Packer's
// communicator drops. That takes tens of requests where it would take a thousand.
func (g *windowsGuest) stream(ctx context.Context, files []file) error {
	client, err := g.connect()
	if err != nil {
		return err
	}
	size := 0
	for _, f := range files {
		size += len(f.content)
	}
	receiver := powerShell(receiveScript, variables{"dir": g.dir, "seconds": fmt.Sprint(receiverPatience.Seconds())})

	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	limit := stallLimit
	watchdog := time.AfterFunc(limit, func() { giveUp(fmt.Errorf("it made no progress for %s", limit)) })
	defer watchdog.Stop()

	var sent atomic.Int64
	onSent := func(bytes int) {
		sent.Add(int64(bytes))
		watchdog.Reset(limit)
	}
	progress := func() string { return fmt.Sprintf("%d%%", sent.Load()*100/int64(size)) }
	return g.withProgress(ctx, size, progress, func() error {
		out, err := feed(ctx, client, receiver, func(stdin io.Writer) error { return send(ctx, stdin, files, onSent) })
		if err != nil {
			return err
		}
		return checkHashes(files, out)
	})
}

// feed runs a command and lets write supply its standard input.
func feed(ctx context.Context, client *winrm.Client, command string, write func(io.Writer) error) (output, error) {
	shell, err := client.CreateShell()
	if err != nil {
		return output{}, err
	}
	defer shell.Close()
	// A cancellation must not kill the command. The command removes its folder when its input ends early.
	cmd, err := shell.ExecuteWithContext(context.WithoutCancel(ctx), command)
	if err != nil {
		return output{}, err
	}
	defer cmd.Close()

	var stdout, stderr lockedBuffer
	var readers sync.WaitGroup
	readers.Go(func() { _, _ = io.Copy(&stdout, cmd.Stdout) })
	readers.Go(func() { _, _ = io.Copy(&stderr, cmd.Stderr) })
	writeErr := write(cmd.Stdin)
	if err := cmd.Stdin.Close(); err != nil {
		return output{}, errors.Join(writeErr, err)
	}
	cmd.Wait()
	readers.Wait()
	return output{stdout: stdout.String(), stderr: stderr.String(), status: cmd.ExitCode()}, writeErr
}

// send writes the files as receiveScript reads them. Each write is one request,
// so names and empty lines wait for the next piece.
func send(ctx context.Context, stdin io.Writer, files []file, onSent func(bytes int)) error {
	const lineEnd = "\r\n"
	var pending []byte
	for _, f := range files {
		pending = append(pending, f.name+lineEnd...)
		for piece := range slices.Chunk(f.content, pieceSize) {
			if err := ctx.Err(); err != nil {
				return err
			}
			pending = base64.StdEncoding.AppendEncode(pending, piece)
			if _, err := stdin.Write(append(pending, lineEnd...)); err != nil {
				return err
			}
			onSent(len(piece))
			pending = nil
		}
		pending = append(pending, lineEnd...)
	}
	_, err := stdin.Write(append(pending, lineEnd...))
	return err
}

func checkHashes(files []file, out output) error {
	for _, f := range files {
		if hash, _ := fact(out.stdout, f.name); hash != fmt.Sprintf("%x", sha256.Sum256(f.content)) {
			return fmt.Errorf("%s did not arrive whole (%w)", f.name, out.failure())
		}
	}
	return nil
}

// proxyFromEnvironment is replaced in tests, because Go never uses a proxy for a loopback address.
var proxyFromEnvironment = http.ProxyFromEnvironment

func (g *windowsGuest) connect() (*winrm.Client, error) {
	text := func(name string) string { return fmt.Sprint(g.data[name]) }
	port, err := strconv.Atoi(text("Port"))
	if err != nil || g.data["Host"] == nil {
		return nil, errors.New("the builder did not say which host and port it uses")
	}
	ch := g.config.stream
	proxy := proxyFromEnvironment
	if ch.noProxy {
		proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	}
	parameters := *winrm.DefaultParameters
	parameters.TransportDecorator = func() winrm.Transporter {
		if ch.useNTLM {
			return winrm.NewClientNTLMWithProxyFunc(proxy)
		}
		return winrm.NewClientWithProxyFunc(proxy)
	}
	endpoint := winrm.NewEndpoint(text("Host"), port, ch.useSSL, ch.insecure, nil, nil, nil, requestTimeout)
	return winrm.NewClientWithParameters(endpoint, text("User"), text("Password"), &parameters)
}
