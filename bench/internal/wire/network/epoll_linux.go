package network

import (
	"io"
	"math"
	"net/netip"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/poll"
)

const nativeEngine = "epoll"

const (
	readSize = 64 << 10
	// peekSize is the first read where the last reply was long and not wanted:
	// enough for a head, so that the body can be dropped without a copy.
	peekSize = 2 << 10
	// discardFrom is the length from which the extra call costs less than the copy.
	discardFrom = 16 << 10
	// readsPerTurn keeps an endless reply from starving the schedule.
	readsPerTurn = 16
	// batch is how many sockets are asked for at a time. The kernel touches each that it reports, and
	// with thousands in one batch the first would have left the processor's cache before they are read.
	batch = 64
)

// epollNetwork costs one send and one receive per request, and a share of one wait.
type epollNetwork struct {
	wallClock
	handler Handler
	poller  *poll.Poller
	bell    *poll.Bell
	routes  []Route
	sockets []socket
	// closing holds, for each connection, the last of its sockets that was shut down.
	closing []closingSocket
	ready   []poll.Event
	// more counts the events that the latest wait may still have left with the kernel.
	more   int
	buffer []byte
	// longReplies is set once a read has shown that asking for unwanted bytes may pay.
	longReplies, peek bool
	err               error
}

type socket struct {
	fd         int32
	generation int32
	open       bool
	connecting bool
	full       bool // the kernel will report room by itself
	wantsRoom  bool
}

// closingSocket waits for the server's end of the stream, since closing on unread bytes would send a reset.
type closingSocket struct {
	fd   int32
	open bool
	// local is its address, and free that of one before it, which the next dial takes over. A client that closes
	// first keeps each port in TIME_WAIT for a minute, and would run out at 500 connections a second.
	local, free netip.AddrPort
}

// The generations of the events that are not those of a connection.
const (
	ringing = -1
	closing = -2
)

func newNativeNetwork(routes []Route, h Handler) (carrier, error) {
	poller, err := poll.Open(batch)
	if err != nil {
		return nil, err
	}
	bell, err := poller.NewBell(ringing)
	if err != nil {
		poller.Close()
		return nil, err
	}
	return &epollNetwork{
		handler: h, poller: poller, bell: bell, routes: routes, sockets: make([]socket, len(routes)), closing: make([]closingSocket, len(routes)),
		buffer: make([]byte, readSize),
	}, nil
}

func (n *epollNetwork) wake()            { n.bell.Ring() }
func (*epollNetwork) Awaited(int) string { return Connecting }

func (n *epollNetwork) Dial(id int) error {
	fd, err := n.connect(id)
	if err != nil {
		return err
	}
	s := &n.sockets[id]
	*s = socket{fd: int32(fd), generation: s.generation, open: true, connecting: true}
	return n.poller.Add(fd, id, s.generation)
}

func (n *epollNetwork) connect(id int) (int, error) {
	r, earlier := n.routes[id], &n.closing[id]
	if r.unixSocket != "" {
		return poll.DialUnix(r.unixSocket)
	}
	if free := earlier.free; free.IsValid() {
		earlier.free = netip.AddrPort{}
		if fd, err := poll.Dial(r.Peer, free); err == nil {
			return fd, nil
		}
	}
	return poll.Dial(r.Peer, netip.AddrPortFrom(r.Source, 0))
}

func (n *epollNetwork) Write(id int, first, second []byte) (int, error) {
	s := &n.sockets[id]
	if s.full {
		return 0, nil
	}
	written, err := poll.Send(int(s.fd), first, second)
	s.full = written < len(first)+len(second)
	if err != nil && !poll.WouldBlock(err) {
		return 0, err
	}
	return written, nil
}

func (n *epollNetwork) AwaitRoom(id int) {
	s := &n.sockets[id]
	s.wantsRoom = true
	if !s.full {
		n.again(id)
	}
}

func (n *epollNetwork) again(id int) {
	if err := n.poller.Again(int(n.sockets[id].fd), id, n.sockets[id].generation); err != nil {
		n.err = err
	}
}

func (n *epollNetwork) Undelivered(id int) bool { return poll.Unacknowledged(int(n.sockets[id].fd)) }

func (n *epollNetwork) HangUp(id int) {
	if s := &n.sockets[id]; s.open {
		poll.Close(int(s.fd))
		s.forget()
	}
}

// forget makes the events that are still to come for s stale.
func (s *socket) forget() { *s = socket{generation: (s.generation + 1) & math.MaxInt32} }

func (n *epollNetwork) Shutdown(id int, goodbye []byte) {
	s, c := &n.sockets[id], &n.closing[id]
	if !s.open {
		return
	}
	if len(goodbye) > 0 {
		_, _ = n.Write(id, goodbye, nil) // it ends either way
	}
	c.close()
	c.fd, c.open, c.local = s.fd, true, poll.Shutdown(int(s.fd))
	s.forget()
	if err := n.poller.Again(int(c.fd), id, closing); err != nil {
		n.err = err
	}
}

func (c *closingSocket) close() {
	if c.open {
		poll.Close(int(c.fd))
		c.open, c.free = false, c.local
	}
}

// drain closes c once the server has.
func (n *epollNetwork) drain(c *closingSocket) {
	for i := 0; i < readsPerTurn && c.open; i++ {
		if got, err := poll.Recv(int(c.fd), n.buffer); poll.WouldBlock(err) {
			return
		} else if got == 0 {
			break
		}
	}
	c.close()
}

func (n *epollNetwork) Wait(timeout time.Duration) error {
	// The kernel reports in the order of arrival, so this many cover all that are ready
	// now, and a reply that has arrived is never timed out unread.
	n.more = 2*len(n.sockets) + 1
	n.gather(timeout)
	return n.err
}

func (n *epollNetwork) gather(timeout time.Duration) {
	if n.err == nil {
		n.ready, n.err = n.poller.Wait(timeout)
	}
	n.more -= len(n.ready)
	if len(n.ready) < batch {
		n.more = 0
	}
}

func (n *epollNetwork) Deliver() bool {
	if len(n.ready) == 0 && n.more > 0 {
		n.gather(0)
	}
	if len(n.ready) == 0 {
		return false
	}
	event := n.ready[0]
	n.ready = n.ready[1:]
	id, generation := event.ID(), event.Generation()
	if generation == closing {
		n.drain(&n.closing[id])
	}
	s := &n.sockets[id]
	if s.generation == generation && s.connecting {
		s.connecting = false
		if err := poll.DialError(int(s.fd)); err != nil {
			n.handler.Closed(id, err)
		} else {
			n.handler.Connected(id)
		}
	}
	// Reading comes first: an early reply explains a write that is about to fail.
	if s.generation == generation && event.Readable() {
		n.read(id, event.Ended())
	}
	if s.generation == generation && event.Writable() {
		s.full = false
		if s.wantsRoom {
			s.wantsRoom = false
			n.handler.Writable(id)
		}
	}
	return true
}

// read stops at the first short read, which shows the socket empty without a
// further call, unless the end of the stream is known to follow.
func (n *epollNetwork) read(id int, ended bool) {
	s := &n.sockets[id]
	generation := s.generation
	for range readsPerTurn {
		asked, got, err := n.readOnce(id)
		switch {
		case poll.WouldBlock(err):
			return
		case err != nil:
			n.handler.Closed(id, err)
		case got == 0:
			n.handler.Closed(id, io.EOF)
		}
		if s.generation != generation || got < asked && !ended {
			return
		}
	}
	n.again(id)
}

func (n *epollNetwork) readOnce(id int) (asked, got int, err error) {
	fd := int(n.sockets[id].fd)
	var unwanted int64
	if n.longReplies {
		unwanted = n.handler.Unwanted(id)
	}
	if unwanted >= discardFrom {
		asked, n.peek = int(min(unwanted, 1<<30)), true
		if got, err = poll.Discard(fd, asked); got > 0 {
			n.handler.Discarded(id, got)
		}
		return asked, got, err
	}
	buffer := n.buffer
	if n.peek {
		buffer = buffer[:peekSize]
	}
	if got, err = poll.Recv(fd, buffer); got > 0 {
		// A Unix socket cannot discard.
		n.peek, n.longReplies = false, n.longReplies || got >= peekSize && n.routes[id].unixSocket == ""
		n.handler.Received(id, buffer[:got])
	}
	return len(buffer), got, err
}

func (n *epollNetwork) Close() {
	for id := range n.sockets {
		n.HangUp(id)
		n.drain(&n.closing[id])
		n.closing[id].close()
	}
	n.bell.Close()
	n.poller.Close()
}
