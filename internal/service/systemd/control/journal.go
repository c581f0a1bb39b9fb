package control

import (
	"io"
	"net"
	"os"
)

const journalFolder = "/run/systemd/journal/"

// standInForJournal discards what the sandbox's programs log, for as long as this process runs.
// logger and systemd-cat fail if nothing listens. Most hooks use neither, so a socket that cannot be made is left out.
func standInForJournal() {
	_ = os.MkdirAll(journalFolder, 0o755)
	for _, name := range []string{"dev-log", "socket"} {
		offer(journalFolder+name, discardDatagrams)
	}
	offer(journalFolder+"stdout", discardStreams)
}

// offer replaces the sandbox's dead copy of one of the machine's sockets with one that every user may write to.
func offer(socket string, listen func(socket string) error) {
	_ = os.Remove(socket)
	if listen(socket) == nil {
		_ = os.Chmod(socket, 0o666)
	}
}

func discardDatagrams(socket string) error {
	connection, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	go discard(connection)
	return nil
}

func discardStreams(socket string) error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	go func() {
		for {
			connection, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			go discard(connection)
		}
	}()
	return nil
}

func discard(connection *net.UnixConn) {
	defer connection.Close()
	_, _ = io.Copy(io.Discard, connection)
}
