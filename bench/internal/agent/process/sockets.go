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

// Port is a TCP or a UDP port.
type Port struct {
	Number int
	UDP    bool
}

// listener is a TCP socket that listens, or a UDP socket without a peer.
type listener struct {
	port Port
	// dropped counts the datagrams that found no room.
	dropped int64
	// link is how the socket reads in /proc/PID/fd.
	link string
}

// Listeners is the sockets that were listening at one moment.
type Listeners []listener

func (l Listeners) has(socket listener) bool {
	return slices.ContainsFunc(l, func(known listener) bool { return known.link == socket.link })
}

// Listening notes the sockets that listen now, before a program starts.
func Listening() Listeners {
	sockets, _ := listeners() // Sockets reports the error
	return sockets
}

// Sockets counts the sockets that listen on a port, over IPv4 and IPv6, by
// whether the tree holds them.
//
// Without CAP_SYS_PTRACE, the descriptors of a process that changed its
// privileges are hidden. Where the answer depends on those, Sockets fails
// rather than guess.
func (p *Process) Sockets(port Port) (store.Sockets, error) {
	return p.earlier.Sockets(port, p.Processes)
}

// Sockets is Process.Sockets for any tree that was started after l was noted.
func (l Listeners) Sockets(port Port, tree func() ([]int, error)) (store.Sockets, error) {
	all, err := listeners()
	if err != nil {
		return store.Sockets{}, fmt.Errorf("list listening sockets: %w", err)
	}
	var sockets store.Sockets
	unclaimed := map[string]bool{}
	for _, socket := range all {
		switch {
		case socket.port != port:
		case l.has(socket):
			sockets.Foreign++
		default:
			sockets.Dropped += socket.dropped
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
		return store.Sockets{}, fmt.Errorf("find who listens on port %d: %w", port.Number, hidden)
	}
	sockets.Own = candidates - len(unclaimed)
	sockets.Foreign += len(unclaimed)
	return sockets, nil
}

// Ports lists the TCP ports on which any of the processes is seen to listen, in order.
func Ports(pids []int) []int {
	all := Listening()
	unclaimed := map[string]bool{}
	for _, socket := range all {
		unclaimed[socket.link] = true
	}
	for _, pid := range pids {
		_ = deleteHeld(pid, unclaimed) // what is hidden is left out
	}
	var ports []int
	for _, socket := range all {
		if !socket.port.UDP && !unclaimed[socket.link] {
			ports = append(ports, socket.port.Number)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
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

func listeners() (all Listeners, _ error) {
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		found, err := readListeners("/proc/net/"+table, strings.HasPrefix(table, "udp"))
		// A kernel may be without IPv6.
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !strings.HasSuffix(table, "6")) {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// readListeners reads only the head of a TCP table. The kernel puts the
// listeners first, and formatting a loaded machine's connections takes seconds.
func readListeners(path string, udp bool) (Listeners, error) {
	const (
		addressColumn, stateColumn, inodeColumn = 1, 3, 9
		listening, unconnected                  = "0A", "07"
	)
	table, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	var found Listeners
	lines := bufio.NewScanner(table)
	lines.Scan() // the heading
	for lines.Scan() {
		columns := strings.Fields(lines.Text())
		if len(columns) <= inodeColumn || !udp && columns[stateColumn] != listening {
			break
		} else if udp && columns[stateColumn] != unconnected {
			continue
		}
		_, hex, _ := strings.Cut(columns[addressColumn], ":")
		port, err := strconv.ParseUint(hex, 16, 16)
		socket := listener{port: Port{int(port), udp}, link: "socket:[" + columns[inodeColumn] + "]"}
		if err == nil && udp {
			socket.dropped, err = strconv.ParseInt(columns[len(columns)-1], 10, 64)
		}
		if err != nil {
			return nil, fmt.Errorf("parse %s: %w", path, err)
		}
		// A table that changes while it is read can repeat a row.
		if !found.has(socket) {
			found = append(found, socket)
		}
	}
	return found, lines.Err()
}
