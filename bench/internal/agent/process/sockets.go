//go:build linux

package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// listener is a listening TCP socket.
type listener struct {
	port int
	// link is how the socket reads in /proc/PID/fd.
	link string
}

// Listeners is the TCP sockets that were listening at one moment.
type Listeners []listener

// Listening notes the sockets that listen now, before a program starts.
func Listening() Listeners {
	sockets, _ := listeners() // Sockets reports the error
	return sockets
}

// Sockets counts the TCP sockets that listen on a port, over IPv4 and IPv6, by
// whether the tree holds them.
//
// Without CAP_SYS_PTRACE, the descriptors of a process that changed its
// privileges are hidden. Where the answer depends on those, Sockets fails
// rather than guess.
func (p *Process) Sockets(port int) (store.Sockets, error) {
	return p.earlier.Sockets(port, p.Processes)
}

// Sockets is Process.Sockets for any tree that was started after l was noted.
func (l Listeners) Sockets(port int, tree func() ([]int, error)) (store.Sockets, error) {
	all, err := listeners()
	if err != nil {
		return store.Sockets{}, fmt.Errorf("list listening sockets: %w", err)
	}
	var sockets store.Sockets
	unclaimed := map[string]bool{}
	for _, socket := range all {
		switch {
		case socket.port != port:
		case slices.Contains(l, socket):
			sockets.Foreign++
		default:
			unclaimed[socket.link] = true
		}
	}
	pids, err := tree()
	if err != nil {
		return store.Sockets{}, err
	}
	candidates := len(unclaimed)
	var hidden error
	for _, pid := range pids {
		if err := deleteHeld(pid, unclaimed); err != nil && running(pid) {
			hidden = err
		}
	}
	if len(unclaimed) > 0 && hidden != nil {
		return store.Sockets{}, fmt.Errorf("find who listens on port %d: %w", port, hidden)
	}
	sockets.Own = candidates - len(unclaimed)
	sockets.Foreign += len(unclaimed)
	return sockets, nil
}

// deleteHeld deletes from links those that a process holds. It stops when none
// is left, which is soon: listeners are opened before connections.
func deleteHeld(pid int, links map[string]bool) error {
	dir, err := os.Open(fmt.Sprintf("/proc/%d/fd", pid))
	if err != nil {
		return err
	}
	defer dir.Close()
	for len(links) > 0 {
		names, err := dir.Readdirnames(64)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for _, name := range names {
			link, err := os.Readlink(dir.Name() + "/" + name)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			delete(links, link)
		}
	}
	return nil
}

func listeners() ([]listener, error) {
	v4, err := readListeners("/proc/net/tcp")
	if err != nil {
		return nil, err
	}
	v6, err := readListeners("/proc/net/tcp6")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return append(v4, v6...), nil
}

// readListeners reads only the head of a socket table. The kernel puts the
// listeners first, and formatting a loaded machine's connections takes seconds.
func readListeners(path string) ([]listener, error) {
	const (
		addressColumn, stateColumn, inodeColumn = 1, 3, 9
		listening                               = "0A"
	)
	table, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	var found []listener
	lines := bufio.NewScanner(table)
	lines.Scan() // the heading
	for lines.Scan() {
		columns := strings.Fields(lines.Text())
		if len(columns) <= inodeColumn || columns[stateColumn] != listening {
			break
		}
		_, hex, _ := strings.Cut(columns[addressColumn], ":")
		port, err := strconv.ParseUint(hex, 16, 16)
		if err != nil {
			return nil, fmt.Errorf("parse %s: %w", path, err)
		}
		// A table that changes while it is read can repeat a row.
		if socket := (listener{int(port), "socket:[" + columns[inodeColumn] + "]"}); !slices.Contains(found, socket) {
			found = append(found, socket)
		}
	}
	return found, lines.Err()
}
