package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestRepliesAreClassed(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\n"
	long := strings.Repeat("x", 300_000)
	for name, c := range map[string]struct {
		reply, method string
		closes        bool
		class         result.Class
		bodyBytes     int64
	}{
		"sized":               {reply: okReply, bodyBytes: 2},
		"chunked":             {reply: head + "transfer-encoding: CHUNKED\r\n\r\n3;x=y\r\nabc\r\n0\r\nT: v\r\n\r\n", bodyBytes: 3},
		"HEAD":                {reply: head + "Content-Length: 9\r\n\r\n", method: "HEAD"},
		"interim, then 204":   {reply: "HTTP/1.1 103 Hints\r\nLink: x\r\n\r\nHTTP/1.1 204 \r\n\r\n"},
		"ended by close":      {reply: head + "\r\nabcd", closes: true, bodyBytes: 4},
		"long body":           {reply: head + "Content-Length: 300000\r\n\r\n" + long, bodyBytes: 300_000},
		"long chunk":          {reply: head + "Transfer-Encoding: chunked\r\n\r\n493e0\r\n" + long + "\r\n0\r\n\r\n", bodyBytes: 300_000},
		"long header":         {reply: head + "X: " + long + "\r\nContent-Length: 0\r\n\r\n"},
		"redirect":            {reply: "HTTP/1.1 302 Found\r\nContent-Length: 0\r\n\r\n", class: result.Status},
		"cut sized body":      {reply: head + "Content-Length: 9\r\n\r\nabc", closes: true, class: result.Truncated},
		"cut long body":       {reply: head + "Content-Length: 300001\r\n\r\n" + long, closes: true, class: result.Truncated},
		"cut chunked body":    {reply: head + "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n", closes: true, class: result.Truncated},
		"closed with no word": {closes: true, class: result.Reset},
		"another protocol":    {reply: "SSH-2.0", class: result.Protocol},
		"stray bytes":         {reply: okReply + "!", class: result.Protocol},
	} {
		t.Run(name, func(t *testing.T) {
			onEachPath(t, func(t *testing.T, cfg Config) {
				cfg.URL, cfg.Method = rawServer(t, "", replying(c.reply, !c.closes)), c.method
				o := run(t, cfg)
				if c.class != "" {
					wantCounts(t, o.total.Counts, 0, classes{c.class: 10})
					if o.Messages[string(c.class)] == "" {
						t.Errorf("no sample message in %v", o.Messages)
					}
					return
				}
				wantCounts(t, o.total.Counts, 10, nil)
				if o.total.BytesIn != 10*c.bodyBytes || (o.total.Reconnects == 10) != c.closes {
					t.Errorf("%d bytes of body and %d reconnects", o.total.BytesIn, o.total.Reconnects)
				}
			})
		})
	}
}

func TestAnnouncedCloseIsAReconnect(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		cfg.URL = rawServer(t, "", answering(func(conn *net.TCPConn, nth int) bool {
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: %s\r\n\r\n", map[bool]string{true: "close", false: "keep-alive"}[nth == 5])
			return nth < 5
		}))
		o := run(t, cfg)
		wantCounts(t, o.total.Counts, 10, nil)
		if o.total.Reconnects != 2 {
			t.Errorf("%d reconnects, want 2", o.total.Reconnects)
		}
	})
}

func TestUnannouncedCloseLosesNoServedRequest(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		var served atomic.Int64
		cfg.Schedule = constant(100, 500*time.Millisecond)
		cfg.URL = rawServer(t, "", answering(func(conn *net.TCPConn, nth int) bool {
			served.Add(1)
			_, err := io.WriteString(conn, okReply)
			return nth < 5 && err == nil
		}))
		// On a busy machine a request can reach the server between its reply and its close, which is a true reset.
		if c := run(t, cfg).total; c.OK != served.Load() || c.OK+c.Failed[result.Reset] != 50 || c.OK < 41 || c.Reconnects < 8 || c.Reconnects > 10 {
			t.Errorf("the server counted %d: %+v", served.Load(), c.Counts)
		}
	})
}

func TestReset(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		cfg.URL = rawServer(t, "", answering(func(conn *net.TCPConn, _ int) bool { return conn.SetLinger(0) != nil }))
		wantCounts(t, run(t, cfg).total.Counts, 0, classes{result.Reset: 10})
	})
}

func TestRefusedConnections(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		server := httptest.NewServer(nil)
		server.Close()
		cfg.URL, cfg.Schedule = server.URL, constant(100, 100*time.Millisecond)
		o := run(t, cfg)
		wantCounts(t, o.total.Counts, 0, classes{result.Connect: 10})
		if !strings.Contains(o.Messages["connect"], "refused") || o.Connected != 0 {
			t.Errorf("%d connected, with messages %v", o.Connected, o.Messages)
		}
	})
}

func TestTimeout(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		cfg.URL, cfg.Timeout = rawServer(t, "", replying("", true)), 10*time.Millisecond
		o := run(t, cfg)
		wantCounts(t, o.total.Counts, 0, classes{result.Timeout: 10})
		if o.total.Latency.Count() != 10 {
			t.Errorf("%d samples", o.total.Latency.Count())
		}
	})
}

func TestThreadsSendWhatTheServerCounts(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		var served atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served.Add(1) }))
		defer server.Close()
		cfg.URL, cfg.Connections, cfg.Threads = server.URL, 21, 4
		cfg.Schedule, cfg.Warmup = result.Schedule{To: 2000, Duration: 500 * time.Millisecond}, constant(300, 100*time.Millisecond)
		o := run(t, cfg)
		wantCounts(t, o.total.Counts, 500, nil)
		if served.Load() != 530 || o.Warmup.OK != 30 || o.total.Sent != 500 || o.Connected != 21 || len(o.Windows) != 6 {
			t.Errorf("served %d, warm-up %+v, %d connected, %d windows", served.Load(), o.Warmup, o.Connected, len(o.Windows))
		}
	})
}

func TestCancellingKeepsWhatWasMeasured(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var total result.Counts
		cfg.URL, cfg.Schedule, cfg.Connections, cfg.Threads = rawServer(t, "", replying(okReply, true)), constant(500, time.Minute), 4, 2
		cfg.OnWindow = func(w result.Window) {
			total.Add(w.Counts)
			if total.OK > 50 {
				cancel()
			}
		}
		if _, err := Run(ctx, cfg); !errors.Is(err, context.Canceled) || total.Scheduled == 30_000 || total.OK+failures(total) != total.Scheduled {
			t.Errorf("error %v with %+v", err, total)
		}
	})
}
