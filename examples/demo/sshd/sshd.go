// Package sshd is a small SSH server, for a demo or a test that needs no root.
package sshd

import (
	"crypto/ed25519"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"os/exec"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// Serve answers commands and SFTP for whoever knows the password, until the listener closes.
func Serve(listener net.Listener, password string, shell func(command string) *exec.Cmd) error {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		return err
	}
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
		if subtle.ConstantTimeCompare(given, []byte(password)) != 1 {
			return nil, errors.New("wrong password")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(signer)
	for {
		connection, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			_, channels, requests, err := ssh.NewServerConn(connection, config)
			if err != nil {
				return
			}
			go ssh.DiscardRequests(requests)
			for channel := range channels {
				go serveSession(channel, shell)
			}
		}()
	}
}

func serveSession(offered ssh.NewChannel, shell func(string) *exec.Cmd) {
	channel, requests, err := offered.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	for request := range requests {
		var payload struct{ Text string }
		known := ssh.Unmarshal(request.Payload, &payload) == nil && (request.Type == "exec" || payload.Text == "sftp")
		_ = request.Reply(known, nil)
		if !known {
			continue
		}
		go ssh.DiscardRequests(requests)
		if request.Type == "exec" {
			status := run(shell(payload.Text), channel)
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{status}))
		} else if server, err := sftp.NewServer(channel); err == nil {
			_ = server.Serve()
		}
		return
	}
}

func run(cmd *exec.Cmd, channel ssh.Channel) uint32 {
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	// With a pipe of its own, a command can end before the client closes its input.
	if stdin, err := cmd.StdinPipe(); err == nil {
		go func() {
			_, _ = io.Copy(stdin, channel)
			_ = stdin.Close()
		}()
	}
	_ = cmd.Run()
	return uint32(cmd.ProcessState.ExitCode())
}
