package engine

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// The test runs itself again in a network namespace with 200 ports, none of which the kernel reuses by itself.
func TestPortsDoNotRunOut(t *testing.T) {
	const inside = "BENCH_TEST_IN_NAMESPACE"
	testparts.Root(t)
	ip := testparts.Program(t, "ip")
	if os.Getenv(inside) == "" {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
		again.Env, again.SysProcAttr = append(os.Environ(), inside+"=1"), &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	if err := errors.Join(
		exec.CommandContext(t.Context(), ip, "link", "set", "lo", "up").Run(),
		os.WriteFile("/proc/sys/net/ipv4/ip_local_port_range", []byte("40000 40199"), 0),
		os.WriteFile("/proc/sys/net/ipv4/tcp_tw_reuse", []byte("0"), 0),
	); err != nil {
		t.Fatal(err)
	}
	cfg := counted(3000)
	// The server never closes first, so every TIME_WAIT is the client's.
	cfg.URL = rawServer(t, "127.0.0.1:80", func(conn *net.TCPConn) {
		replying(okReply, false)(conn)
		if _, err := io.Copy(io.Discard, conn); err != nil {
			t.Errorf("a connection was not closed in order: %v", err)
		}
	})
	cfg.Connections, cfg.RequestsPerConnection = 8, 1
	wantCounts(t, run(t, cfg).total.Counts, 3000, nil)
}
