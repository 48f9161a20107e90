package network

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const portableEngine = "portable"

const (
	portableBuffer = 16 << 10
	// closeGrace is how long the server is given to close first, which leaves this side's port free at once.
	closeGrace = 250 * time.Millisecond
	// resetGrace is the least time in which a reset is expected to come back.
	resetGrace = 20 * time.Millisecond
)

var portableBuffers = sync.Pool{New: func() any { return new([portableBuffer]byte) }}

// portableNetwork gives each connection a reading and a writing goroutine,
// which pass events to the worker. Its pacing is only as fine as Go's timers.
type portableNetwork struct {
	wallClock
	handler Handler
	routes  []Route
	conns   []*portableConn
	events  chan connEvent
	ready   []connEvent
	next    int
	timer   *time.Timer
	woken   chan struct{}
	running sync.WaitGroup
}

type portableConn struct {
	id     int
	hangUp context.CancelFunc
	out    chan piece
	// goodbye is set before the hang-up, for a connection that is closed in order.
	goodbye atomic.Pointer[[]byte]
	// unanswered says that the last that happened was a write. Ended is set once the server has closed,
	// and lost if it had not read all by then.
	unanswered, ended, lost atomic.Bool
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

func newPortableNetwork(routes []Route, h Handler) (carrier, error) {
	return &portableNetwork{
		handler: h, routes: routes, conns: make([]*portableConn, len(routes)),
		events: make(chan connEvent, 2*len(routes)), timer: time.NewTimer(0), woken: make(chan struct{}, 1),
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

func (r Route) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1}
	if r.unixSocket != "" {
		return dialer.DialContext(ctx, "unix", r.unixSocket)
	}
	return dialer.DialTCP(ctx, "tcp", netip.AddrPortFrom(r.Source, 0), r.Peer)
}

// serve connects, and reads until the connection ends.
func (n *portableNetwork) serve(ctx context.Context, c *portableConn) error {
	began := time.Now()
	conn, err := n.routes[c.id].dial(ctx)
	if err != nil {
		return err
	}
	roundTrip := time.Since(began)
	n.report(ctx, connEvent{conn: c, kind: connConnected})
	n.running.Go(func() { n.writeLoop(ctx, c, conn) })
	n.running.Go(func() {
		<-ctx.Done()
		c.close(conn)
	})
	for {
		in := piece{buffer: portableBuffers.Get().(*[portableBuffer]byte)}
		if in.length, err = conn.Read(in.buffer[:]); err != nil {
			c.ended.Store(true)
			if errors.Is(err, io.EOF) && c.unanswered.Load() && isReset(conn, resetGrace+2*roundTrip) {
				c.lost.Store(true)
			}
			return err
		}
		c.unanswered.Store(false)
		n.report(ctx, connEvent{conn: c, kind: connReceived, data: in})
	}
}

// isReset reports whether a reset follows the end of the stream. A server's kernel sends one for bytes that came after its close.
func isReset(conn net.Conn, within time.Duration) bool {
	for deadline := time.Now().Add(within); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err := conn.Write(nil); err != nil {
			return true
		}
	}
	return false
}

func (c *portableConn) close(conn net.Conn) {
	defer conn.Close()
	goodbye := c.goodbye.Load()
	if goodbye == nil {
		if tcp, isTCP := conn.(*net.TCPConn); isTCP {
			_ = tcp.SetLinger(0) // only spares a TIME_WAIT
		}
		return
	}
	// It ends whatever fails.
	_ = conn.SetDeadline(time.Now().Add(closeGrace))
	_, _ = conn.Write(*goodbye)
	_, _ = io.Copy(io.Discard, conn)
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
	c.unanswered.Store(true)
	if c.ended.Load() {
		c.lost.Store(true)
	}
	c.out <- out
	return out.length, nil
}

// AwaitRoom is only called after a write, whose connWritten is still to come.
func (n *portableNetwork) AwaitRoom(id int) { n.conns[id].wantsRoom = true }

func (n *portableNetwork) Undelivered(id int) bool { return n.conns[id].lost.Load() }
func (*portableNetwork) Awaited(int) string        { return Connecting }

func (n *portableNetwork) wake() {
	select {
	case n.woken <- struct{}{}:
	default:
	}
}

func (n *portableNetwork) Shutdown(id int, goodbye []byte) {
	if c := n.conns[id]; c != nil {
		c.goodbye.Store(new(slices.Clone(goodbye)))
	}
	n.HangUp(id)
}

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
	case <-n.woken:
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
