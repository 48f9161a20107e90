package engine

import (
	"bufio"
	"cmp"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// onEachPath runs a test on this system's own network path and on the portable one.
func onEachPath(t *testing.T, test func(t *testing.T, base Config)) {
	for _, portable := range []bool{false, true} {
		options := network.Options{Portable: portable}
		t.Run(options.Engine(), func(t *testing.T) {
			cfg := counted(10)
			cfg.Options = options
			test(t, cfg)
		})
	}
}

// counted is a closed loop by count, whose long timeout leaves nothing to the machine's speed.
func counted(requests int64) Config {
	return Config{Connections: 1, Timeout: time.Minute, Schedule: result.Schedule{Closed: true, Requests: requests}}
}

func run(t *testing.T, cfg Config) outcome {
	t.Helper()
	l, err := Run(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	if want := map[bool]string{false: "portable", true: "epoll"}[runtime.GOOS == "linux" && !cfg.Portable]; l.Engine != want && cfg.Protocol != "http3" {
		t.Errorf("the engine is %q, want %q", l.Engine, want)
	}
	return outcome{Load: l, total: result.Merge(l.Windows...)}
}

// rawServer gives each connection to serve, closes it afterwards, and returns the server's URL.
func rawServer(t *testing.T, address string, serve func(conn *net.TCPConn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", cmp.Or(address, "127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			running.Go(func() {
				defer conn.Close()
				serve(conn.(*net.TCPConn))
			})
		}
	})
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	return "http://" + listener.Addr().String()
}

// answering reads whole requests, and calls answer with each one's number on its connection until that returns false.
func answering(answer func(conn *net.TCPConn, nth int) bool) func(*net.TCPConn) {
	return func(conn *net.TCPConn) {
		reader := bufio.NewReader(conn)
		for nth := 1; ; nth++ {
			request, err := http.ReadRequest(reader)
			if err != nil {
				return
			}
			if _, err := io.Copy(io.Discard, request.Body); err != nil || !answer(conn, nth) {
				return
			}
		}
	}
}

func replying(reply string, keep bool) func(*net.TCPConn) {
	return answering(func(conn *net.TCPConn, _ int) bool {
		_, err := io.WriteString(conn, reply)
		return keep && err == nil
	})
}
