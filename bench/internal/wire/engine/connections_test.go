package engine

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// watched is a listener that counts its connections, and those of them that were reset.
type watched struct {
	net.Listener
	// busy counts the connections that are open, and the handlers that run.
	accepted, reset, busy atomic.Int64
}

type watchedConn struct {
	net.Conn
	listener *watched
	close    func()
}

func (l *watched) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.busy.Add(1)
	l.accepted.Add(1)
	return &watchedConn{conn, l, sync.OnceFunc(func() { l.busy.Add(-1) })}, nil
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, syscall.ECONNRESET) {
		c.listener.reset.Add(1)
	}
	return n, err
}

func (c watchedConn) Close() error {
	defer c.close()
	return c.Conn.Close()
}

func TestConnectionsAreClosedInOrderAfterTheirRequests(t *testing.T) {
	for _, name := range []string{"http1", "http2", "websocket"} {
		for _, security := range []string{"plain", "full", "resumed"} {
			t.Run(name+", "+security, func(t *testing.T) {
				onEachPath(t, func(t *testing.T, cfg Config) {
					var listener watched
					var goodbyes atomic.Int64
					handler := map[bool]http.HandlerFunc{false: mirror, true: webSocketServer(echo, &goodbyes)}[name == "websocket"]
					cfg.URL = goServer(t, security != "plain", func(w http.ResponseWriter, r *http.Request) {
						listener.busy.Add(1)
						defer listener.busy.Add(-1)
						handler(w, r)
					}, func(s *httptest.Server) { listener.Listener, s.Listener = s.Listener, &listener })
					cfg.Protocol, cfg.TLS, cfg.TLSResumption, cfg.RequestsPerConnection, cfg.Schedule.Requests = name, trusting, security == "resumed", 3, 11
					if name == "http2" {
						cfg.Streams = 2
					}
					o := run(t, cfg)
					for listener.busy.Load() > 0 {
						time.Sleep(time.Millisecond)
					}
					wantCounts(t, o.total.Counts, 11, nil)
					// The first connection is opened before the clock starts.
					c, resumed := o.total, map[bool]int64{true: 3}[cfg.TLSResumption]
					if listener.accepted.Load() != 4 || c.Connects != 3 || c.Connect.Count() != 3 || c.Resumed != resumed || c.Reconnects != 0 {
						t.Errorf("%d connections, with %+v", listener.accepted.Load(), c.Counts)
					}
					if listener.reset.Load() != 0 || name == "websocket" && goodbyes.Load() != 4 {
						t.Errorf("%d connections were reset, and %d had a close frame", listener.reset.Load(), goodbyes.Load())
					}
				})
			})
		}
	}
}

func TestARequestThatAsksForACloseIsItsConnectionsOnlyOne(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		var connections atomic.Int64
		// The server neither repeats the header, nor closes before the client does.
		cfg.URL = rawServer(t, "", func(conn *net.TCPConn) {
			connections.Add(1)
			replying(okReply, false)(conn)
			_, _ = io.Copy(io.Discard, conn)
		})
		cfg.Headers, cfg.Connections, cfg.Schedule.Requests = []protocol.Header{{Name: "connection", Value: "Close"}}, 4, 100
		wantCounts(t, run(t, cfg).total.Counts, 100, nil)
		if connections.Load() != 100 {
			t.Errorf("%d connections", connections.Load())
		}
	})
}

func TestTheNextConnectionIsOpenedBeforeItsRequestIsDue(t *testing.T) {
	cfg := Config{Schedule: constant(100, time.Second), Connections: 4, Streams: 1, RequestsPerConnection: 1}
	// Each connection takes a millisecond to offer a stream.
	o := simulate(cfg, func() *sim { return newToyServer(1, func(r toyRequest) { r.reply(0) }).sim })
	wantCounts(t, o.total.Counts, 100, nil)
	if slowest, _ := o.total.Latency.Quantile(1); slowest != 0 || o.total.Connects != 96 || o.total.Connect.Mean() != time.Millisecond || o.sims[0].shutdowns != 100 {
		t.Errorf("the slowest took %v and a connection %v, with %+v", slowest, o.total.Connect.Mean(), o.total.Counts)
	}
}

func TestAHandshakeHoldsUpNoOtherConnection(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		var handshakes, requests atomic.Int64
		allServed := make(chan struct{})
		cfg.URL = goServer(t, true, func(http.ResponseWriter, *http.Request) {
			if requests.Add(1) == 10 {
				close(allServed)
			}
		})
		// The third handshake stands for arithmetic that ends only once the other connection has carried all the rest.
		cfg.TLS = &tls.Config{InsecureSkipVerify: true, VerifyPeerCertificate: func([][]byte, [][]*x509.Certificate) error {
			if handshakes.Add(1) == 3 {
				<-allServed
			}
			return nil
		}}
		cfg.Connections, cfg.RequestsPerConnection, cfg.Schedule.Requests = 2, 1, 11
		wantCounts(t, run(t, cfg).total.Counts, 11, nil)
	})
}

func TestAServerThatNeverShakesHandsFailsEveryRequestByName(t *testing.T) {
	silent := rawServer(t, "", func(conn *net.TCPConn) { _, _ = io.Copy(io.Discard, conn) })
	deaf, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { deaf.Close() })
	for awaited, cfg := range map[string]Config{
		"the TLS handshake":     {Request: protocol.Request{URL: strings.Replace(silent, "http", "https", 1)}},
		"the HTTP/2 settings":   {Request: protocol.Request{URL: silent}, Protocol: "http2"},
		"the WebSocket upgrade": {Request: protocol.Request{URL: silent}, Protocol: "websocket"},
		"the QUIC handshake":    {Request: protocol.Request{URL: "https://" + deaf.LocalAddr().String()}, Protocol: "http3"},
	} {
		t.Run(awaited, func(t *testing.T) {
			t.Parallel()
			cfg.Connections, cfg.Timeout, cfg.Schedule = 2, 100*time.Millisecond, constant(100, 300*time.Millisecond)
			o := run(t, cfg)
			wantCounts(t, o.total.Counts, 0, classes{result.Connect: 30})
			if o.Messages["connect"] != awaited+" did not finish in time" {
				t.Errorf("messages: %v", o.Messages)
			}
		})
	}
}

// The server has closed for certain before the request is written, and its end is then read.
func TestARequestThatCrossesACloseIsKnownToBeUndelivered(t *testing.T) {
	for _, portable := range []bool{false, true} {
		for _, crossed := range []bool{false, true} {
			closed := make(chan struct{})
			address := rawServer(t, "", func(conn *net.TCPConn) {
				if !crossed {
					_, _ = conn.Read(make([]byte, 10))
				}
				conn.Close()
				close(closed)
			})
			cfg, err := Config{Request: protocol.Request{URL: address}, Options: network.Options{Portable: portable}}.Resolved(t.Context())
			h := &crossing{beforeWrite: map[bool]func(){true: func() { <-closed }, false: func() {}}[crossed]}
			done := make(chan error)
			go func() { done <- errors.Join(err, h.run(cfg.Options)) }()
			if err := <-done; err != nil || h.undelivered != crossed {
				t.Errorf("portable %t, crossed %t: undelivered is %t, %v", portable, crossed, h.undelivered, err)
			}
		}
	}
}

// crossing writes once on a new connection, and notes what the network says at its end.
type crossing struct {
	network.Handler    // nil: only the methods below are called
	net                network.Network
	beforeWrite        func()
	ended, undelivered bool
}

func (h *crossing) run(o network.Options) (err error) {
	if h.net, err = o.Open(schedule.Lane{Threads: 1, Connections: 1}, h); err != nil {
		return err
	}
	defer h.net.Close()
	for err = h.net.Dial(0); err == nil && !h.ended; {
		if !h.net.Deliver() {
			err = h.net.Wait(time.Second)
		}
	}
	return err
}

func (h *crossing) Connected(id int) {
	h.beforeWrite()
	_, _ = h.net.Write(id, []byte("request"), nil)
}

func (*crossing) Unwanted(int) int64 { return 0 }

func (h *crossing) Closed(id int, _ error) {
	h.ended, h.undelivered = true, h.net.Undelivered(id)
	h.net.HangUp(id)
}

func TestUnixSocket(t *testing.T) {
	for _, name := range []string{"http1", "http2"} {
		onEachPath(t, func(t *testing.T, cfg Config) {
			// The path of a socket must be short.
			dir, err := os.MkdirTemp("", "unix")
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(dir)
			cfg.UnixSocket = filepath.Join(dir, "s")
			listener, err := net.Listen("unix", cfg.UnixSocket)
			if err != nil {
				t.Fatal(err)
			}
			goServer(t, false, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Length", "100000")
				fmt.Fprintf(w, "%100000s", r.Host)
			}, func(s *httptest.Server) { _, s.Listener = s.Listener.Close(), listener })
			cfg.Protocol, cfg.URL, cfg.RequestsPerConnection = name, "http://no-such-host.invalid/", 4
			o := run(t, cfg)
			wantCounts(t, o.total.Counts, 10, nil)
			if o.total.BytesIn != 1e6 {
				t.Errorf("%d bytes", o.total.BytesIn)
			}
		})
	}
}

func TestAResetIsNoFailureOnlyAtTheAgeAtWhichTheServerClosesIdleConnections(t *testing.T) {
	for limit, failed := range map[time.Duration]classes{499 * time.Millisecond: nil, 300 * time.Millisecond: {result.Reset: 1}} {
		// A request comes every 500 ms. The server closes its first connection when idle, and resets the second at its second request.
		o := simulate(Config{Schedule: constant(2, 2*time.Second), Connections: 1}, func() *sim {
			return &sim{answer: func(s *sim, l *simLink) {
				if s.dials == 2 && l.served == 2 {
					s.end(s.clock, l, syscall.ECONNRESET)
					return
				}
				s.send(s.clock, l, okReply)
				if s.dials == 1 {
					s.end(s.clock+limit, l, io.EOF)
				}
			}}
		})
		wantCounts(t, o.total.Counts, 4-failed[result.Reset], failed)
	}
}
