package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// quick shortens only the pauses, which no starved machine can turn into a failure.
func quick() timing {
	t := defaultTiming
	t.retry, t.authorize = 20*time.Millisecond, 60*time.Millisecond
	return t
}

func watchful() timing {
	t := quick()
	t.keepalive = 300 * time.Millisecond
	return t
}

func configOf(f *testfleet.Fleet, host string) Config {
	cfg := Config{Name: host, Login: f.Login(host), BootTimeout: time.Minute}
	if host == testfleet.Origin4 {
		cfg.Bastion = f.Spec.Bastion
	}
	return cfg
}

func connect(t *testing.T, cfg Config, timing timing) *Host {
	t.Helper()
	h, err := dial(t.Context(), cfg, timing)
	must(t, err)
	t.Cleanup(func() { _ = h.Close() })
	return h
}

// ready returns a host whose agent is a shell.
func ready(t *testing.T, cfg Config, timing timing) *Host {
	t.Helper()
	h := connect(t, cfg, timing)
	must(t, h.Install(t.Context(), "/bin/sh"))
	return h
}

func start(t *testing.T, h *Host, script string, args ...string) io.ReadWriteCloser {
	t.Helper()
	link, err := h.Start(t.Context(), append([]string{"-c", script, "sh"}, args...)...)
	must(t, err)
	return link
}

func output(t *testing.T, h *Host, script string, args ...string) string {
	t.Helper()
	link := start(t, h, script, args...)
	out, err := io.ReadAll(link)
	must(t, errors.Join(err, link.Close()))
	return string(out)
}

const bigSize = 4 << 20

// bigAgent is a shell with enough ballast for an upload to have a middle.
func bigAgent(t *testing.T) string {
	t.Helper()
	shell, err := os.ReadFile("/bin/sh")
	must(t, err)
	ballast := make([]byte, bigSize)
	_, _ = rand.Read(ballast)
	return writeFile(t, append(shell, ballast...))
}

func writeFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError also checks what holds for every error: it names the host, and gives nothing away.
func wantError(t *testing.T, err, is error, phrases ...string) {
	t.Helper()
	if err == nil || (is != nil && !errors.Is(err, is)) {
		t.Fatalf("got error %v, want %v %q", err, is, phrases)
	}
	for _, phrase := range append(phrases, `host "`) {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("error %q lacks %q", err, phrase)
		}
	}
	for _, private := range []string{"198.18.", "127.0.0.1", "PRIVATE KEY", "b3BlbnNzaC1rZXk"} {
		if strings.Contains(err.Error(), private) {
			t.Errorf("error %q gives away %q", err, private)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until " + what)
		}
	}
}

// A relay stands before the first hop of a route, to count and disturb its traffic.
type relay struct {
	// intercept, if set, gets each connection first, and tells whether to pass it on.
	intercept func(nth int64, conn net.Conn) bool
	// midway, if set, is called when half of bigSize has been sent, and tells whether to go on.
	midway func() bool

	connections, sent atomic.Int64
}

func (r *relay) before(t *testing.T, cfg Config) Config {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	first := &cfg.Login
	if cfg.Bastion.Address != "" {
		first = &cfg.Bastion
	}
	server := first.Address
	first.Address = listener.Addr().String()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(t.Context(), conn, r.connections.Add(1), server)
		}
	}()
	return cfg
}

func (r *relay) serve(ctx context.Context, client net.Conn, nth int64, address string) {
	defer client.Close()
	if r.intercept != nil && !r.intercept(nth, client) {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	// A silenced host never closes its end, and would hold both copies for ever.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	n, err := io.CopyN(server, client, bigSize/2)
	r.sent.Add(n)
	if err == nil && (r.midway == nil || r.midway()) {
		_, _ = io.Copy(server, client)
	}
}
