package network

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"time"
)

const portableEngine = "portable"

const portableBuffer = 16 << 10

var portableBuffers = sync.Pool{New: func() any { return new([portableBuffer]byte) }}

// portableNetwork gives each connection a reading and a writing goroutine,
// which pass events to the worker. Its pacing is only as fine as Go's timers.
type portableNetwork struct {
	wallClock
	handler Handler
	routes  []route
	conns   []*portableConn
	events  chan connEvent
	ready   []connEvent
	next    int
	timer   *time.Timer
	running sync.WaitGroup
}

type portableConn struct {
	id     int
	hangUp context.CancelFunc
	out    chan piece
	// Only the worker uses these.
	writing, wantsRoom bool
}

type piece struct {
	buffer *[portableBuffer]byte
	length int
}

type connEventKind uint8

const (
	connConnected connEventKind = iota
	connReceived
	connWritten
	connClosed
)

type connEvent struct {
	conn *portableConn
	kind connEventKind
	data piece
	err  error
}

func newPortableNetwork(routes []route, h Handler) (Network, error) {
	return &portableNetwork{
		handler: h, routes: routes, conns: make([]*portableConn, len(routes)),
		events: make(chan connEvent, 2*len(routes)), timer: time.NewTimer(0),
	}, nil
}

func (n *portableNetwork) Dial(id int) error {
	ctx, cancel := context.WithCancel(context.Background())
	c := &portableConn{id: id, hangUp: cancel, out: make(chan piece, 1)}
	n.conns[id] = c
	n.running.Go(func() { n.report(ctx, connEvent{conn: c, kind: connClosed, err: n.serve(ctx, c)}) })
	return nil
}

func (n *portableNetwork) report(ctx context.Context, event connEvent) {
	select {
	case n.events <- event:
	case <-ctx.Done():
	}
}

// serve connects, and reads until the connection ends.
func (n *portableNetwork) serve(ctx context.Context, c *portableConn) error {
	r := n.routes[c.id]
	dialer := net.Dialer{KeepAlive: -1}
	conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPortFrom(r.source, 0), r.peer)
	if err != nil {
		return err
	}
	_ = conn.SetLinger(0) // only spares a TIME_WAIT
	n.report(ctx, connEvent{conn: c, kind: connConnected})
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	n.running.Go(func() { n.writeLoop(ctx, c, conn) })
	for {
		in := piece{buffer: portableBuffers.Get().(*[portableBuffer]byte)}
		if in.length, err = conn.Read(in.buffer[:]); err != nil {
			return err
		}
		n.report(ctx, connEvent{conn: c, kind: connReceived, data: in})
	}
}

// writeLoop writes what the worker hands over. After an error it only stops: the
// reader meets the same end, after any reply that explains it.
func (n *portableNetwork) writeLoop(ctx context.Context, c *portableConn, conn net.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case out := <-c.out:
			if _, err := conn.Write(out.buffer[:out.length]); err != nil {
				return
			}
			n.report(ctx, connEvent{conn: c, kind: connWritten, data: out})
		}
	}
}

func (n *portableNetwork) Write(id int, first, second []byte) (int, error) {
	c := n.conns[id]
	if c.writing {
		return 0, nil
	}
	out := piece{buffer: portableBuffers.Get().(*[portableBuffer]byte)}
	out.length = copy(out.buffer[:], first)
	out.length += copy(out.buffer[out.length:], second)
	c.writing = true
	c.out <- out
	return out.length, nil
}

// AwaitRoom is only called after a write, whose connWritten is still to come.
func (n *portableNetwork) AwaitRoom(id int) { n.conns[id].wantsRoom = true }

func (*portableNetwork) Undelivered(int) bool { return false }

func (n *portableNetwork) HangUp(id int) {
	if c := n.conns[id]; c != nil {
		c.hangUp()
		n.conns[id] = nil
	}
}

func (n *portableNetwork) Wait(timeout time.Duration) error {
	n.ready, n.next = n.ready[:0], 0
	n.timer.Reset(timeout)
	select {
	case event := <-n.events:
		n.ready = append(n.ready, event)
	case <-n.timer.C:
	}
	for range len(n.events) {
		n.ready = append(n.ready, <-n.events)
	}
	return nil
}

func (n *portableNetwork) Deliver() bool {
	if n.next == len(n.ready) {
		return false
	}
	event := n.ready[n.next]
	n.next++
	if event.data.buffer != nil {
		defer portableBuffers.Put(event.data.buffer)
	}
	c := event.conn
	if n.conns[c.id] != c {
		return true
	}
	switch event.kind {
	case connConnected:
		n.handler.Connected(c.id)
	case connReceived:
		n.handler.Received(c.id, event.data.buffer[:event.data.length])
	case connClosed:
		n.handler.Closed(c.id, event.err)
	case connWritten:
		c.writing = false
		if c.wantsRoom {
			c.wantsRoom = false
			n.handler.Writable(c.id)
		}
	}
	return true
}

func (n *portableNetwork) Close() {
	for id := range n.conns {
		n.HangUp(id)
	}
	n.running.Wait()
}
