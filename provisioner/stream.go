package provisioner

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/masterzen/winrm"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/quote"
)

// channel is how the builder talks WinRM, which Packer does not tell a provisioner.
type channel struct {
	useSSL, useNTLM, insecure bool
}

const (
	// pieceSize, encoded twice in base64, stays within WinRM's smallest default envelope of 150 KB.
	pieceSize      = 72 << 10
	requestTimeout = 90 * time.Second
)

// receiver reads a name, lines of base64 and an empty line for each file, and
// prints each file's hash. Lines survive any console encoding.
const receiver = `while($name=[Console]::In.ReadLine()){$p=[IO.Path]::Combine(%s,$name);$f=[IO.File]::Create($p)
while($line=[Console]::In.ReadLine()){$b=[Convert]::FromBase64String($line);$f.Write($b,0,$b.Length)}
$f.Close();"$name=$(Hash $p)"}`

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
	var sent atomic.Int64
	return g.withProgress(ctx, size, &sent, func() error {
		shell, err := client.CreateShell()
		if err != nil {
			return err
		}
		defer shell.Close()
		cmd, err := shell.ExecuteWithContext(ctx, powerShell(hashFunction+g.makeDir()+fmt.Sprintf(receiver, quote.PowerShell(g.dir))))
		if err != nil {
			return err
		}
		defer cmd.Close()
		var stdout, stderr lockedBuffer
		var readers sync.WaitGroup
		readers.Go(func() { _, _ = io.Copy(&stdout, cmd.Stdout) })
		readers.Go(func() { _, _ = io.Copy(&stderr, cmd.Stderr) })
		if err := errors.Join(send(ctx, cmd.Stdin, files, &sent), cmd.Stdin.Close()); err != nil {
			return err
		}
		cmd.Wait()
		readers.Wait()
		for _, f := range files {
			if hash, _ := fact(stdout.String(), f.name); hash != fmt.Sprintf("%x", sha256.Sum256(f.content)) {
				return fmt.Errorf("%s did not arrive whole (%w)", f.name, output{"", stderr.String(), cmd.ExitCode()}.failure())
			}
		}
		return nil
	})
}

func send(ctx context.Context, stdin io.Writer, files []file, sent *atomic.Int64) error {
	var pending []byte
	for _, f := range files {
		pending = append(pending, f.name+"\r\n"...)
		for piece := range slices.Chunk(f.content, pieceSize) {
			pending = append(base64.StdEncoding.AppendEncode(pending, piece), "\r\n"...)
			if _, err := stdin.Write(pending); err != nil || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			sent.Add(int64(len(piece)))
			pending = nil
		}
		pending = append(pending, "\r\n"...)
	}
	_, err := stdin.Write(append(pending, "\r\n"...))
	return err
}

func (g *windowsGuest) connect() (*winrm.Client, error) {
	text := func(name string) string { return fmt.Sprint(g.data[name]) }
	port, err := strconv.Atoi(text("Port"))
	if err != nil || g.data["Host"] == nil {
		return nil, errors.New("the builder did not say which host and port it uses")
	}
	ch := g.config.stream
	parameters := *winrm.DefaultParameters
	if ch.useNTLM {
		parameters.TransportDecorator = func() winrm.Transporter { return &winrm.ClientNTLM{} }
	}
	endpoint := winrm.NewEndpoint(text("Host"), port, ch.useSSL, ch.insecure, nil, nil, nil, requestTimeout)
	return winrm.NewClientWithParameters(endpoint, text("User"), text("Password"), &parameters)
}
