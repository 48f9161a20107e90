package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// These tests hold the engine to servers that others have written.

var trusting = &tls.Config{InsecureSkipVerify: true}

// serverTLS returns settings with net/http's test certificate.
func serverTLS() *tls.Config {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &tls.Config{Certificates: server.TLS.Certificates}
}

// goServer serves HTTP/1.1 and HTTP/2, with TLS or without, and returns its URL.
func goServer(t *testing.T, secure bool, handler http.HandlerFunc, changes ...func(*httptest.Server)) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog, server.Config.Protocols = log.New(io.Discard, "", 0), new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetHTTP2(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	for _, change := range changes {
		change(server)
	}
	map[bool]func(){false: server.Start, true: server.StartTLS}[secure]()
	t.Cleanup(server.Close)
	return server.URL
}

func onlyHTTP1(server *httptest.Server) { server.Config.Protocols, server.TLS.NextProtos = nil, nil }

func quicServer(t *testing.T, server *http3.Server) string {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server.TLSConfig = serverTLS()
	go func() { _ = server.Serve(socket) }()
	t.Cleanup(func() { _, _ = server.Close(), socket.Close() })
	return "https://" + socket.LocalAddr().String()
}

// mirror answers with the request's body, once it has all of it.
func mirror(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

func TestBodiesOfAnySizeCrossGosServers(t *testing.T) {
	// The last is larger than the windows in both directions.
	for _, size := range []int64{0, 1, 16 << 10, 17<<20 + 1} {
		load := func(t *testing.T, cfg Config) {
			cfg.TLS, cfg.Streams, cfg.Schedule.Requests, cfg.Method, cfg.BodySize, cfg.Reply.Length = trusting, 2, 3, "POST", size, &size
			if size > 0 && size < 1<<20 {
				cfg.Mirror = true
			}
			o := run(t, cfg)
			wantCounts(t, o.total.Counts, 3, nil)
			if len(o.Sessions) != 1 || o.Sessions[0].Protocol != cfg.Protocol || o.Sessions[0].Streams < 100 || o.Sessions[0].UploadWindow == 0 {
				t.Errorf("the sessions are %+v", o.Sessions)
			}
		}
		for _, secure := range []bool{false, true} {
			t.Run(fmt.Sprintf("HTTP2, TLS %t, %d bytes", secure, size), func(t *testing.T) {
				onEachPath(t, func(t *testing.T, cfg Config) {
					cfg.Protocol, cfg.URL = "http2", goServer(t, secure, mirror)
					load(t, cfg)
				})
			})
		}
		t.Run(fmt.Sprintf("HTTP3, %d bytes", size), func(t *testing.T) {
			cfg := counted(3)
			cfg.Protocol, cfg.URL = "http3", quicServer(t, &http3.Server{Handler: http.HandlerFunc(mirror)})
			load(t, cfg)
		})
	}
}

func TestAFallbackIsAFailureThatNamesIt(t *testing.T) {
	for name, c := range map[string]struct {
		protocol string
		secure   bool
	}{"ALPN": {"http2", true}, "gRPC": {"grpc", true}, "the preface": {"http2", false}, "an upgrade": {"websocket", false}} {
		t.Run(name, func(t *testing.T) {
			cfg := counted(2)
			cfg.Protocol, cfg.TLS, cfg.URL = c.protocol, trusting, goServer(t, c.secure, mirror, onlyHTTP1)
			o := run(t, cfg)
			wantCounts(t, o.total.Counts, 0, classes{result.Connect: 2})
			if !strings.Contains(o.Messages["connect"], "fell back to HTTP/1.1") || !slices.Equal(o.Sessions, []result.Session{{Protocol: "http1"}}) {
				t.Errorf("messages %v, and sessions %v", o.Messages, o.Sessions)
			}
		})
	}
}

func TestHTTP3KeepsToTheServersStreamsAndSendsNoEarlyData(t *testing.T) {
	var inFlight, most, connections, early atomic.Int64
	server := &http3.Server{QUICConfig: &quic.Config{MaxIncomingStreams: 2, Allow0RTT: true}}
	server.ConnContext = func(ctx context.Context, c *quic.Conn) context.Context {
		connections.Add(1)
		if c.ConnectionState().Used0RTT {
			early.Add(1)
		}
		return ctx
	}
	server.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		most.Store(max(most.Load(), inFlight.Add(1)))
		time.Sleep(time.Millisecond)
		inFlight.Add(-1)
	})
	cfg := counted(60)
	cfg.Protocol, cfg.TLS, cfg.URL, cfg.Streams, cfg.RequestsPerConnection, cfg.TLSResumption = "http3", trusting, quicServer(t, server), 8, 20, true
	o := run(t, cfg)
	wantCounts(t, o.total.Counts, 60, nil)
	if most.Load() > 2 || connections.Load() != 3 || early.Load() != 0 || o.total.Resumed != 2 || o.Sessions[0].Streams != 2 {
		t.Errorf("%d in flight on %d connections, %d with early data; %+v, %+v", most.Load(), connections.Load(), early.Load(), o.total.Counts, o.Sessions)
	}
}

func TestWhatBefallsOneHTTP3Stream(t *testing.T) {
	reset := func(code http3.ErrCode) func(http.ResponseWriter, *http.Request) {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.(http3.HTTPStreamer).HTTPStream().CancelWrite(quic.StreamErrorCode(code))
		}
	}
	for name, c := range map[string]struct {
		fault  http.HandlerFunc
		failed []result.Class // one of them: a reset may overtake the head
	}{
		"an error":         {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, []result.Class{result.Status}},
		"an interim reply": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusEarlyHints) }, nil},
		"a reset":          {reset(http3.ErrCodeInternalError), []result.Class{result.Reset, result.Truncated}},
		"a short body":     {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "3") }, []result.Class{result.Protocol}},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			cfg := counted(10)
			cfg.Protocol, cfg.TLS, cfg.Streams = "http3", trusting, 4
			cfg.URL = quicServer(t, &http3.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) == 5 {
					c.fault(w, r)
				}
			})})
			o := run(t, cfg)
			failed := slices.ContainsFunc(c.failed, func(class result.Class) bool { return o.total.Failed[class] == 1 })
			if o.total.OK+failures(o.total.Counts) != 10 || o.total.Sent != 10 || failed != (o.total.OK == 9) || failed == (c.failed == nil) || o.total.Reconnects != 0 {
				t.Errorf("%+v, with %v", o.total.Counts, o.Messages)
			}
		})
	}
}

func TestCallsToGRPCGo(t *testing.T) {
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		var in wrapperspb.StringValue
		if err := stream.RecvMsg(&in); err != nil {
			return err
		}
		if method, _ := grpc.MethodFromServerStream(stream); method != "/shop.Greeter/Hello" {
			return status.Error(codes.NotFound, "no such greeting: 100%")
		}
		return stream.SendMsg(wrapperspb.String("hello, " + in.Value))
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	for _, name := range []string{"", "Ada", strings.Repeat("x", 1<<20)} {
		onEachPath(t, func(t *testing.T, cfg Config) {
			cfg.Protocol, cfg.Streams, cfg.URL = "grpc", 4, "http://"+listener.Addr().String()+"/shop.Greeter/Hello"
			cfg.Body, _ = proto.Marshal(wrapperspb.String(name))
			cfg.Reply = audit.Reply{Contains: []byte("hello, " + name), Length: new(int64(proto.Size(wrapperspb.String("hello, " + name))))}
			wantCounts(t, run(t, cfg).total.Counts, 10, nil)
			cfg.URL += "Again"
			o := run(t, cfg)
			wantCounts(t, o.total.Counts, 0, classes{result.Status: 10})
			if o.total.GRPCStatuses[5] != 10 || o.Messages["status"] != `grpc-status 5 (NOT_FOUND): "no such greeting: 100%"` {
				t.Errorf("%+v, with %v", o.total.Counts, o.Messages)
			}
		})
	}
}

// webSocketServer calls answer with each message, and counts the connections that the client closed in order.
func webSocketServer(answer func(context.Context, *websocket.Conn, websocket.MessageType, []byte) error, closed *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer conn.CloseNow() //nolint:errcheck // it ends either way
		conn.SetReadLimit(-1)
		for err == nil {
			kind, message, readErr := conn.Read(r.Context())
			if err = readErr; err == nil {
				err = answer(r.Context(), conn, kind, message)
			}
		}
		if closed != nil && websocket.CloseStatus(err) == websocket.StatusNormalClosure {
			closed.Add(1)
		}
	}
}

func echo(ctx context.Context, conn *websocket.Conn, kind websocket.MessageType, message []byte) error {
	return conn.Write(ctx, kind, message)
}

func TestMessagesToAnotherWebSocketLibrary(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Config)
		answer func(context.Context, *websocket.Conn, websocket.MessageType, []byte) error
		failed classes
	}{
		"the default": {func(*Config) {}, echo, nil},
		"125 bytes":   {func(c *Config) { c.BodySize = 125 }, echo, nil},
		"the longest": {func(c *Config) { c.BodySize = 1 << 20 }, echo, nil},
		"another text": {func(c *Config) { c.Body, c.Reply.Contains = []byte("grüß"), []byte("MessageText grüß") }, func(ctx context.Context, conn *websocket.Conn, kind websocket.MessageType, message []byte) error {
			return echo(ctx, conn, kind, fmt.Appendf(nil, "%v %s", kind, message))
		}, nil},
		"fragments and pings": {func(c *Config) { c.BodySize = 70_000 }, func(ctx context.Context, conn *websocket.Conn, kind websocket.MessageType, message []byte) error {
			go func() { _ = conn.Ping(ctx) }()
			w, err := conn.Writer(ctx, kind)
			for piece := range slices.Chunk(message, 9000) {
				if err == nil {
					_, err = w.Write(piece)
				}
			}
			return cmp.Or(err, w.Close())
		}, nil},
		"a false echo": {func(*Config) {}, func(ctx context.Context, conn *websocket.Conn, kind websocket.MessageType, message []byte) error {
			return echo(ctx, conn, kind, bytes.Repeat(message[:1], len(message)))
		}, classes{result.Mismatch: 10}},
		"a close": {func(*Config) {}, func(_ context.Context, conn *websocket.Conn, _ websocket.MessageType, _ []byte) error {
			return cmp.Or(conn.Close(websocket.StatusTryAgainLater, ""), io.EOF)
		}, classes{result.Reset: 10}},
	} {
		t.Run(name, func(t *testing.T) {
			onEachPath(t, func(t *testing.T, cfg Config) {
				cfg.TLS, cfg.URL = trusting, strings.Replace(goServer(t, !cfg.Portable, webSocketServer(c.answer, nil)), "http", "ws", 1)
				c.change(&cfg)
				wantCounts(t, run(t, cfg).total.Counts, 10-failures(result.Counts{Failed: c.failed}), c.failed)
			})
		})
	}
}

func TestAMessageIsTimedAndNotItsUpgrade(t *testing.T) {
	var upgraded, firstMessage time.Time
	serve := webSocketServer(echo, nil)
	cfg := counted(10)
	cfg.Protocol, cfg.OnStart = "websocket", func(l result.Load) { firstMessage = l.Start }
	done := make(chan struct{})
	cfg.URL = goServer(t, false, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond)
		upgraded = time.Now()
		close(done)
		serve(w, r)
	})
	o := run(t, cfg)
	<-done
	if o.total.Latency.Count() != 10 || firstMessage.Before(upgraded) {
		t.Errorf("%d samples, on a clock that began %v after the upgrade", o.total.Latency.Count(), firstMessage.Sub(upgraded))
	}
}
