package engine

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// h3Request is a request to a server that writes its frames by hand.
type h3Request struct {
	*quic.Stream
	control *quic.SendStream
	// connection counts from 1, and nth, on that connection, from 0.
	connection, nth int
}

// reply sends a HEADERS frame with ":status: 200".
func (r h3Request) reply() {
	_, _ = r.Write([]byte{1, 3, 0, 0, 0xd9})
	_ = r.Close()
}

// rawHTTP3Server returns a load of so many requests to a server that takes a connection's streams in order.
func rawHTTP3Server(t *testing.T, requests int64, answer func(h3Request)) (cfg Config, connections *atomic.Int64) {
	secure := serverTLS()
	secure.NextProtos = []string{"h3"}
	listener, err := quic.ListenAddr("127.0.0.1:0", secure, nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, connections := t.Context(), new(atomic.Int64)
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.Accept(ctx); err == nil; conn, err = listener.Accept(ctx) {
			r := h3Request{connection: int(connections.Add(1))}
			running.Go(func() { r.serve(ctx, conn, answer) })
		}
	})
	t.Cleanup(func() {
		running.Wait()
		listener.Close()
	})
	cfg = counted(requests)
	cfg.Protocol, cfg.TLS, cfg.URL = "http3", trusting, "https://"+listener.Addr().String()
	return cfg, connections
}

func (r h3Request) serve(ctx context.Context, conn *quic.Conn, answer func(h3Request)) {
	defer conn.CloseWithError(0, "") //nolint:errcheck // it ends either way
	var err error
	if r.control, err = conn.OpenUniStream(); err == nil {
		_, err = r.control.Write([]byte{0, 4, 0}) // the stream's kind, and empty settings
	}
	for ; err == nil; r.nth++ {
		if r.Stream, err = conn.AcceptStream(ctx); err == nil {
			answer(r)
		}
	}
}

func TestHTTP3StreamsAboveAGoAwayGoOutAgain(t *testing.T) {
	// Each connection takes three requests, and says so once a fourth has come.
	cfg, connections := rawHTTP3Server(t, 12, func(r h3Request) {
		if r.nth < 3 {
			r.reply()
		} else if r.nth == 3 {
			_, _ = r.control.Write([]byte{7, 1, byte(r.StreamID())})
		}
	})
	cfg.Streams = 8
	o := run(t, cfg)
	wantCounts(t, o.total.Counts, 12, nil)
	if connections.Load() != 4 || o.total.Reconnects != 3 || o.total.RefusedStreams != 0 || o.total.Sent != 12 {
		t.Errorf("%d connections, with %+v", connections.Load(), o.total.Counts)
	}
}

func TestRejectedHTTP3RequestsAreCountedByThemselves(t *testing.T) {
	const requestRejected = 0x10b
	cfg, connections := rawHTTP3Server(t, 10, func(r h3Request) {
		// The third request is rejected once, and the sixth also when it comes again.
		if r.nth == 2 || r.nth == 6 || r.nth == 7 {
			r.CancelWrite(requestRejected)
		} else {
			r.reply()
		}
	})
	o := run(t, cfg)
	wantCounts(t, o.total.Counts, 9, classes{result.Refused: 1})
	if connections.Load() != 1 || o.total.RefusedStreams != 3 {
		t.Errorf("%d connections, with %+v", connections.Load(), o.total.Counts)
	}
}

func TestAnHTTP3RequestThatTimesOutLeavesItsConnectionOpen(t *testing.T) {
	cfg, _ := rawHTTP3Server(t, 6, func(h3Request) {})
	// A busy machine may cost a handshake, but never the connection that followed it.
	cfg.Timeout, cfg.Streams = 20*time.Millisecond, 2
	o := run(t, cfg)
	if c := o.total.Counts; c.Failed[result.Timeout]+c.Failed[result.Connect] != 6 || c.Connects > 1 || c.Reconnects != 0 {
		t.Errorf("%+v", c)
	}
}

// deafening is a socket that loses all that comes from the first client, once deaf is set.
type deafening struct {
	net.PacketConn
	first string
	deaf  atomic.Bool
}

func (s *deafening) ReadFrom(p []byte) (n int, from net.Addr, err error) {
	for n, from, err = s.PacketConn.ReadFrom(p); err == nil; n, from, err = s.PacketConn.ReadFrom(p) {
		if s.first = cmp.Or(s.first, from.String()); from.String() != s.first || !s.deaf.Load() {
			break
		}
	}
	return n, from, err
}

func TestAnHTTP3ConnectionThatTheServerHasForgottenIsReplaced(t *testing.T) {
	testparts.Slow(t, "it waits for seconds")
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	lossy := &deafening{PacketConn: socket}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var firstClient atomic.Pointer[string]
	server := &http3.Server{TLSConfig: serverTLS(), Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if !firstClient.CompareAndSwap(nil, &r.RemoteAddr) && *firstClient.Load() != r.RemoteAddr {
			stop()
		}
		lossy.deaf.Store(true)
	})}
	go func() { _ = server.Serve(lossy) }()
	defer func() { _, _ = server.Close(), socket.Close() }()
	cfg := counted(1 << 30)
	cfg.Protocol, cfg.TLS, cfg.URL, cfg.Timeout = "http3", trusting, "https://"+socket.LocalAddr().String(), time.Second
	if _, err := Run(ctx, cfg); !errors.Is(err, context.Canceled) {
		t.Errorf("no second connection carried a request: %v", err)
	}
}
