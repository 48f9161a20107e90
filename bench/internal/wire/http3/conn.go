package http3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlog"
	"github.com/quic-go/quic-go/qlogwriter"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/secure"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// The windows are those of HTTP/2, fixed and so wide that they never set the pace.
const (
	streamWindow     = 16 << 20
	connectionWindow = 1 << 30
)

// quicConfig leaves the timeouts to the worker, and keeps an idle connection open as TCP does.
func quicConfig() *quic.Config {
	return &quic.Config{
		HandshakeIdleTimeout: caps.Duration, MaxIdleTimeout: caps.Duration, KeepAlivePeriod: 15 * time.Second,
		InitialStreamReceiveWindow: streamWindow, MaxStreamReceiveWindow: streamWindow,
		InitialConnectionReceiveWindow: connectionWindow, MaxConnectionReceiveWindow: connectionWindow,
	}
}

// run is the goroutine of a connection. Each has a socket of its own, as separate clients do.
func (c *conn) run(socket *net.UDPConn) {
	endpoint := &quic.Transport{Conn: socket}
	err := c.serve(endpoint)
	if closed, isClose := errors.AsType[*quic.ApplicationError](err); isClose && (closed.ErrorCode == noError || closed.ErrorCode == 0) {
		err = io.EOF
	}
	c.post(event{act: func() { c.handler.Closed(c.id, err) }})
	c.dropped.Add(network.Dropped(socket))
	_, _ = endpoint.Close(), socket.Close() // nothing is left to lose
}

// post reports false once the worker has hung up.
func (c *conn) post(e event) bool {
	e.conn = c
	select {
	case c.events <- e:
		return true
	default:
	}
	select {
	case c.events <- e:
		return true
	case <-c.ctx.Done():
		return false
	}
}

func (c *conn) serve(endpoint *quic.Transport) error {
	config, peer := quicConfig(), new(parameters)
	config.MaxIncomingStreams = -1
	// Tracing has a cost for every packet, so the first connection of a worker speaks for all.
	if c.id == 0 {
		config.Tracer = func(context.Context, bool, quic.ConnectionID) qlogwriter.Trace { return peer }
	}
	connection, err := endpoint.Dial(c.ctx, net.UDPAddrFromAddrPort(c.routes[c.id].Peer), c.configs[c.id], config)
	if err != nil {
		return err
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	defer connection.CloseWithError(noError, "") //nolint:errcheck // it ends either way
	control, err := connection.OpenUniStreamSync(c.ctx)
	if err == nil {
		_, err = control.Write(appendFrameHeader([]byte{controlStream}, settingsFrame, 0))
	}
	for err == nil {
		var stream *quic.ReceiveStream
		if stream, err = connection.AcceptUniStream(c.ctx); err == nil {
			readers.Go(func() { c.readOneWay(connection, stream, peer) })
		}
	}
	return err
}

// readOneWay acts on the server's control stream, and drains any other.
func (c *conn) readOneWay(connection *quic.Conn, stream *quic.ReceiveStream, peer *parameters) {
	if kind, err := quicvarint.Read(quicvarint.NewReader(stream)); err != nil || kind != controlStream {
		_, _ = io.Copy(io.Discard, stream) // it ends with the connection
		return
	}
	var frames reader
	buffer := make([]byte, 256)
	for {
		n, err := stream.Read(buffer)
		for data := buffer[:n]; len(data) > 0 && err == nil; {
			var kind uint64
			var payload []byte
			var found bool
			switch kind, payload, data, found, err = frames.next(data); {
			case found && kind == settingsFrame:
				c.post(event{act: func() { c.greeted(connection, peer.agreed()) }})
			case found && kind == goAwayFrame:
				first, _, _ := quicvarint.Parse(payload)
				c.post(event{act: func() { c.goAway(quic.StreamID(first)) }})
			}
		}
		if err != nil {
			// If the connection is still open, the server has broken the protocol.
			if connection.Context().Err() == nil && !errors.Is(err, net.ErrClosed) {
				c.post(event{act: func() { c.handler.Closed(c.id, fmt.Errorf("the server's HTTP/3 control stream failed: %w", err)) }})
			}
			return
		}
	}
}

// greeted follows the server's settings, which as in HTTP/2 come before the first request.
func (c *conn) greeted(connection *quic.Conn, agreed result.Session) {
	if c.quic != nil {
		return
	}
	c.quic, c.agreed = connection, agreed
	if err := c.handler.Secured(c.id, secure.Describe(connection.ConnectionState().TLS)); err != nil {
		c.handler.Closed(c.id, err)
	} else {
		c.handler.Connected(c.id)
	}
}

// parameters is a trace that keeps only the server's transport parameters, which quic-go shows in no other way.
type parameters struct {
	mu      sync.Mutex
	session result.Session
}

func (p *parameters) AddProducer() qlogwriter.Recorder { return p }
func (*parameters) SupportsSchemas(string) bool        { return true }
func (*parameters) Close() error                       { return nil }

func (p *parameters) RecordEvent(e qlogwriter.Event) {
	if set, found := e.(qlog.ParametersSet); found && set.Initiator == qlog.InitiatorRemote {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.session = result.Session{
			Protocol: catalog.HTTP3, Streams: int(set.InitialMaxStreamsBidi), UploadWindow: int64(set.InitialMaxStreamDataBidiRemote), ReplyWindow: streamWindow,
		}
	}
}

func (p *parameters) agreed() result.Session {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.session
}
