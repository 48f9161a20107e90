// Package http3 is HTTP/3 on quic-go. The library owns the sockets and their goroutines, so the package
// is a worker's network as well as its sessions. It imports caps, catalog, network, protocol, schedule, secure and result.
package http3

import (
	"bytes"
	"context"
	"crypto/tls"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/qpack"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
)

// Protocol is HTTP/3, without 0-RTT. An origin serves it with Serve.
var Protocol = protocol.Protocol{ALPN: "h3", NewTransport: newTransport}

// transport hands what its goroutines see to the worker, as events.
type transport struct {
	handler network.Handler
	routes  []network.Route
	configs []*tls.Config
	conns   []*conn

	mix        []*request
	nonces     bool
	block, out []byte

	events chan event
	// awaited is the event that ended a wait, and ready counts the others that it gathered.
	awaited event
	ready   int
	alarm   *network.Alarm
	// jobs takes a request to one of the goroutines that wait to read a reply.
	jobs    chan *exchange
	running sync.WaitGroup
	dropped atomic.Int64
}

// request is one of the load's, encoded once.
type request struct {
	// block is its headers, without the nonce or a path that varies.
	block  []byte
	length int64 // of the body
	isHEAD bool
}

func encodeRequest(r protocol.Request) *request {
	var block bytes.Buffer
	encoder := qpack.NewEncoder(&block)
	for _, f := range r.Fields() {
		_ = encoder.WriteField(qpack.HeaderField{Name: f.Name, Value: f.Value}) // a buffer never fails
	}
	return &request{block: block.Bytes(), length: r.BodyLength(), isHEAD: r.Method == http.MethodHead}
}

// event is something that happened on a connection.
type event struct {
	conn *conn
	// act runs on the worker's goroutine. Without it, the event is what was read of an exchange.
	act      func()
	exchange *exchange
	buffer   *[readSize]byte
	length   int
	err      error
}

func newTransport(mix []protocol.Request, nonces bool, o network.Options, l schedule.Lane, h network.Handler) (protocol.Transport, error) {
	var encoded []*request
	for _, r := range mix {
		encoded = append(encoded, encodeRequest(r))
	}
	alarm, err := network.NewAlarm()
	if err != nil {
		return nil, err
	}
	routes := o.Routes(l)
	return &transport{
		handler: h, routes: routes, configs: o.TLSConfigs(l), conns: make([]*conn, len(routes)),
		mix: encoded, nonces: nonces,
		events: make(chan event, 1024+len(routes)), alarm: alarm, jobs: make(chan *exchange),
	}, nil
}

func (*transport) Now() time.Duration { return time.Since(network.Epoch) }

func (t *transport) Dial(id int) error {
	socket, err := t.routes[id].ListenUDP()
	if err != nil {
		return err
	}
	c := &conn{transport: t, id: id}
	c.ctx, c.hangUp = context.WithCancel(context.Background())
	t.conns[id] = c
	t.running.Go(func() { c.run(socket) })
	return nil
}

func (t *transport) Session(id int) protocol.Client { return t.conns[id] }
func (t *transport) Dropped() int64                 { return t.dropped.Load() }
func (*transport) Awaited(int) string               { return "the QUIC handshake" }

// The sessions have no output for the worker to write.
func (*transport) Write(int, []byte, []byte) (int, error) { return 0, nil }
func (*transport) AwaitRoom(int)                          {}
func (*transport) Undelivered(int) bool                   { return false }

// Shutdown is HangUp, since QUIC says goodbye either way.
func (t *transport) Shutdown(id int, _ []byte) { t.HangUp(id) }

func (t *transport) HangUp(id int) {
	if c := t.conns[id]; c != nil {
		c.hangUp()
		t.conns[id] = nil
	}
}

func (t *transport) Wait(timeout time.Duration) error {
	if len(t.events) == 0 {
		if timeout <= 0 {
			runtime.Gosched() // the goroutines that do the work may share this processor
		} else {
			select {
			case t.awaited = <-t.events:
				// Go runs a woken goroutine next. Letting the other readers of the same packets
				// report first makes the requests that follow share a packet too.
				runtime.Gosched()
			case <-t.alarm.After(timeout):
			}
		}
	}
	t.ready = len(t.events)
	return nil
}

func (t *transport) Deliver() bool {
	e := t.awaited
	t.awaited = event{}
	switch {
	case e.conn != nil:
	case t.ready > 0:
		e, t.ready = <-t.events, t.ready-1
	default:
		return false
	}
	switch c := e.conn; {
	case t.conns[c.id] != c:
	case e.act != nil:
		e.act()
	default:
		data := e.buffer[:e.length]
		c.received(e.exchange, data, e.err)
		t.handler.Received(c.id, data)
	}
	if e.buffer != nil {
		buffers.Put(e.buffer)
	}
	return true
}

func (t *transport) Close() {
	for id := range t.conns {
		t.HangUp(id)
	}
	close(t.jobs)
	t.running.Wait()
	t.alarm.Close()
}
