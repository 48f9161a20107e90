package engine

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

type seenRequest struct {
	*http.Request
	body []byte
}

// recording returns a server that is not yet started, and a way to get what it was sent.
func recording(t *testing.T) (*httptest.Server, func() []seenRequest) {
	var mu sync.Mutex
	var seen []seenRequest
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		seen = append(seen, seenRequest{r, body})
		mu.Unlock()
		_, _ = w.Write(body)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server, func() []seenRequest {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

func TestRequestArrivesAsGiven(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		server, seen := recording(t)
		server.Start()
		cfg.URL = strings.Replace(server.URL, "//", "//ada:secret@", 1) + "/a b%2Fc/é?q=1 2&city=münchen#fragment"
		cfg.Method, cfg.Body, cfg.Headers = "PATCH", []byte("text"), protocol.SortedHeaders(map[string]string{"host": "example.test:81", "X-Thing": "1"})
		wantCounts(t, run(t, cfg).total.Counts, 10, nil)
		r := seen()[9]
		user, password, _ := r.BasicAuth()
		got := fmt.Sprint(r.Method, "|", r.RequestURI, "|", r.Host, "|", r.Header.Get("X-Thing"), "|", user, ":", password, "|", string(r.body))
		if want := "PATCH|/a%20b%2Fc/%C3%A9?q=1%202&city=m%C3%BCnchen|example.test:81|1|ada:secret|text"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestBodiesArriveWhole(t *testing.T) {
	fixed := bytes.Repeat([]byte("0123456789"), 60_001)
	for _, secure := range []bool{false, true} {
		for _, chunked := range []bool{false, true} {
			for _, size := range []int64{-1, 16, 64 << 10, 64<<10 + 1, 3<<20 + 5} {
				t.Run(fmt.Sprintf("tls %t, chunked %t, size %d", secure, chunked, size), func(t *testing.T) {
					onEachPath(t, func(t *testing.T, cfg Config) {
						server, seen := recording(t)
						map[bool]func(){false: server.Start, true: server.StartTLS}[secure]()
						cfg.URL, cfg.Method, cfg.Chunked, cfg.TLS = server.URL, "PUT", chunked, &tls.Config{InsecureSkipVerify: true}
						cfg.Connections, cfg.Threads, cfg.Schedule.Requests = 2, 2, 4
						cfg.BodySize = size
						if size < 0 {
							cfg.Body, cfg.BodySize = fixed, 0
						}
						o := run(t, cfg)
						wantCounts(t, o.total.Counts, 4, nil)
						distinct := map[[sha256.Size]byte]bool{}
						for _, r := range seen() {
							distinct[sha256.Sum256(r.body)] = true
							if int64(len(r.body)) != cfg.BodyLength() || (r.ContentLength < 0) != chunked || size < 0 && !bytes.Equal(r.body, fixed) {
								t.Errorf("a body of %d bytes arrived, declared as %d", len(r.body), r.ContentLength)
							}
						}
						if size > 0 && len(distinct) != 4 || o.total.BytesIn != 4*cfg.BodyLength() {
							t.Errorf("%d distinct bodies, and %d bytes came back", len(distinct), o.total.BytesIn)
						}
					})
				})
			}
		}
	}
}

func TestAnswerBeforeTheBodyIsNoSuccess(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		// The server reads nothing until the test ends, so the body cannot be written whole.
		stalled := func(reply string) string {
			return rawServer(t, "", func(conn *net.TCPConn) {
				if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
					fmt.Fprint(conn, reply)
					<-t.Context().Done()
				}
			})
		}
		cfg.Method, cfg.BodySize, cfg.Schedule.Requests = "POST", 256<<20, 2
		cfg.URL = stalled(okReply)
		o := run(t, cfg)
		wantCounts(t, o.total.Counts, 0, classes{result.Write: 2})
		if o.total.Breaches[result.EarlySuccess] != 2 {
			t.Errorf("breaches: %v", o.total.Breaches)
		}
		cfg.URL = stalled("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
		wantCounts(t, run(t, cfg).total.Counts, 0, classes{result.Status: 2})
		cfg.URL = rawServer(t, "", func(conn *net.TCPConn) { _, _ = conn.Read(make([]byte, 1)) })
		wantCounts(t, run(t, cfg).total.Counts, 0, classes{result.Write: 2})
	})
}

func TestProbeHoldsBackTheLastByte(t *testing.T) {
	for _, chunked := range []bool{false, true} {
		cfg := Config{Schedule: constant(100, 10*time.Second), Connections: 4}
		cfg.BodySize, cfg.Chunked, cfg.Audit = 100, chunked, &audit.Fairness{Length: -1}
		o := simulate(cfg, instant)
		wantCounts(t, o.total.Counts, 1000, nil)
		wantQuantile(t, o.total.Latency, 1, 0, false)
		if first := o.arrivals()[0]; o.total.Probes < 4 || o.total.Probes > 10 || first != 15*time.Millisecond || o.total.Latency.Count() != 1000-o.total.Probes {
			t.Errorf("%d probes, %d samples, and the first whole request at %v", o.total.Probes, o.total.Latency.Count(), first)
		}
	}
}

func TestEcho(t *testing.T) {
	for _, c := range []struct {
		echo  string
		reply func(body []byte) string
		ok    bool
	}{
		{"crc32", func(b []byte) string { return fmt.Sprintf(`{"crc":"%08x"}`, crc32.ChecksumIEEE(b)) }, true},
		{"crc32", func(b []byte) string { return fmt.Sprint(crc32.ChecksumIEEE(b)) }, true},
		{"crc32", func(b []byte) string { return fmt.Sprint(len(b)) }, false},
		{"sha256", func(b []byte) string { return fmt.Sprintf("%X", sha256.Sum256(b)) }, true},
		{"sha256", func(b []byte) string { return fmt.Sprintf("%x", sha256.Sum256(b[1:])) }, false},
		{"tail", func(b []byte) string { return string(b[len(b)-32:]) }, true},
		{"tail", func(b []byte) string { return string(b[:32]) }, false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, c.reply(body))
		}))
		o := run(t, Config{
			Request: protocol.Request{URL: server.URL, Method: "POST", BodySize: 1<<20 + 10}, Rules: audit.Rules{Expect: audit.Expect{Echo: c.echo, TailBytes: 32}},
			Connections: 2, Timeout: time.Minute, Schedule: result.Schedule{Closed: true, Requests: 4},
		})
		server.Close()
		if (o.total.OK == 4) != c.ok || (o.total.Breaches[result.WrongEcho] == 4) == c.ok {
			t.Errorf("%s, honest %t: %+v", c.echo, c.ok, o.total.Counts)
		}
	}
}

func TestTLS(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		server, seen := recording(t)
		server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		server.StartTLS()
		roots := x509.NewCertPool()
		roots.AddCert(server.Certificate())
		cfg.URL, cfg.Connections, cfg.Headers = server.URL, 3, protocol.SortedHeaders(map[string]string{"Host": "example.com:8443"})
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			cfg.TLS = &tls.Config{RootCAs: roots, MaxVersion: version}
			o := run(t, cfg)
			wantCounts(t, o.total.Counts, 10, nil)
			state := seen()[len(seen())-1].TLS
			want := []result.Handshake{{Version: tls.VersionName(version), Cipher: tls.CipherSuiteName(state.CipherSuite), ALPN: "http/1.1", KeyExchange: state.CurveID.String()}}
			if !slices.Equal(o.TLS, want) || state.ServerName != "example.com" {
				t.Errorf("recorded %v with SNI %q, want %v", o.TLS, state.ServerName, want)
			}
		}
		cfg.Schedule.Requests = 3
		for _, refused := range []*tls.Config{nil, {RootCAs: roots, ServerName: "other.test"}} {
			cfg.TLS = refused
			o := run(t, cfg)
			wantCounts(t, o.total.Counts, 0, classes{result.Connect: 3})
			if !strings.Contains(o.Messages["connect"], "certificate") {
				t.Errorf("messages: %v", o.Messages)
			}
		}
	})
}

func TestIPv6(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		cfg.URL = rawServer(t, "[::1]:0", replying(okReply, true))
		wantCounts(t, run(t, cfg).total.Counts, 10, nil)
	})
}

func TestANameResolvesOnceToAnAddressThatListens(t *testing.T) {
	listening := netip.MustParseAddrPort(strings.TrimPrefix(rawServer(t, "[::1]:0", replying("", false)), "http://"))
	lookups := 0
	got, err := network.Options{}.Resolve(t.Context(), &url.URL{Scheme: "http", Host: fmt.Sprint("localhost:", listening.Port())},
		func(context.Context, string, string) ([]netip.Addr, error) {
			lookups++
			return []netip.Addr{netip.MustParseAddr("127.0.0.9"), listening.Addr()}, nil
		})
	if err != nil || lookups != 1 || !slices.Equal(got.Peers, []netip.AddrPort{listening}) {
		t.Errorf("%d lookups gave %v, %v", lookups, got.Peers, err)
	}
}

func TestNonsenseIsRefused(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"not a URL":            func(c *Config) { c.URL = "localhost:80" },
		"must be one of":       func(c *Config) { c.Protocol = "gopher" },
		"not a port":           func(c *Config) { c.URL = "http://localhost:99999" },
		"connections must":     func(c *Config) { c.Connections = 0 },
		"timeout must":         func(c *Config) { c.Timeout = 0 },
		"duration must":        func(c *Config) { c.Schedule.Duration = 0 },
		"the ramp falls":       func(c *Config) { c.Schedule.From = 2 },
		"rate must":            func(c *Config) { c.Schedule.To = 1e9 },
		"needs a closed":       func(c *Config) { c.Schedule.Requests = 5 },
		"control character":    func(c *Config) { c.Headers = protocol.SortedHeaders(map[string]string{"A": "1\r\nB: 2"}) },
		"not a header name":    func(c *Config) { c.Headers = protocol.SortedHeaders(map[string]string{"A B": "1"}) },
		"cannot be set":        func(c *Config) { c.Headers = protocol.SortedHeaders(map[string]string{"content-length": "1"}) },
		"not a method":         func(c *Config) { c.Method = "GET / HTTP/1.1" },
		"not both":             func(c *Config) { c.Body, c.BodySize = []byte("x"), 1 },
		"streams must be 1":    func(c *Config) { c.Streams = 2 },
		"needs TLS 1.3":        func(c *Config) { c.Protocol = "http3" },
		"resumption needs TLS": func(c *Config) { c.TLSResumption = true },
		"is always POST":       func(c *Config) { c.Protocol, c.Method = "grpc", "GET" },
		"is for WebSocket":     func(c *Config) { c.URL, c.Protocol = "ws://127.0.0.1:1", "http2" },
		"at most 1 MiB":        func(c *Config) { c.Protocol, c.BodySize = "websocket", 1<<20+1 },
		"cannot set Connection": func(c *Config) {
			c.Protocol, c.Headers = "http2", []protocol.Header{{Name: "Connection", Value: "close"}}
		},
		"same family": func(c *Config) { c.Sources = []netip.Addr{netip.IPv6Loopback()} },
	} {
		cfg := Config{Request: protocol.Request{URL: "http://127.0.0.1:1"}, Connections: 1, Timeout: time.Second, Schedule: constant(1, time.Second)}
		change(&cfg)
		if _, err := Run(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
