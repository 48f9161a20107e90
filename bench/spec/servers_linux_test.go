package spec_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestRealProxies(t *testing.T) {
	s := load(t)
	for _, name := range []string{"haproxy", "nginx"} {
		for _, c := range []struct {
			tls string
			log bool
		}{{"", false}, {"", true}, {"1.2", false}, {"1.3", true}} {
			t.Run(fmt.Sprintf("%s tls=%s log=%t", name, c.tls, c.log), func(t *testing.T) {
				scope := newScope(t, name)
				origins := []*origin{newOrigin(t, &scope), newOrigin(t, &scope)}
				if c.log {
					scope.AccessLog = filepath.Join(scope.Workdir, "access.log")
				}
				var config *tls.Config
				scope.Profile.TLS = c.tls
				if c.tls != "" {
					config = addCertificate(t, &scope)
				}
				start(t, s.Targets[name].Process, scope)

				// More than nginx's default cap of 1,000 on a connection.
				const requests = 2100
				client := dial(t, scope, config)
				for range requests - 2 {
					equal(t, client.do(t, "GET /1k HTTP/1.1\r\nHost: a\r\n\r\n"), "0")
				}
				upload := strings.Repeat("x", 2<<20)
				equal(t, client.do(t, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2097152\r\n\r\n"+upload), "2097152")
				equal(t, client.do(t, "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n200000\r\n"+upload+"\r\n0\r\n\r\n"), "2097152")
				for _, o := range origins {
					equal(t, o.requests.Load(), requests/2)
					equal(t, o.connections.Load(), 1)
				}
				if c.log {
					eventually(t, "a log line per request", func() bool {
						log, _ := os.ReadFile(scope.AccessLog)
						return strings.Count(string(log), "\n") == requests
					})
				}
				if config != nil {
					// The first connection has read replies, and so any session ticket.
					state := dial(t, scope, config).Conn.(*tls.Conn).ConnectionState()
					equal(t, tls.VersionName(state.Version), "TLS "+c.tls)
					equal(t, state.NegotiatedProtocol, "http/1.1")
					equal(t, state.DidResume, false)
					equal(t, strings.HasSuffix(tls.CipherSuiteName(state.CipherSuite), "AES_128_GCM_SHA256"), true)
				}
			})
		}
	}
}

// Each proxy has a default that drops connections as its descriptors fill up.
func TestRealProxiesKeepEveryConnection(t *testing.T) {
	s := load(t)
	for _, name := range []string{"haproxy", "nginx"} {
		t.Run(name, func(t *testing.T) {
			scope := newScope(t, name)
			scope.Profile.Connections = 600
			o := newOrigin(t, &scope)
			start(t, s.Targets[name].Process, scope)
			clients := make([]*client, scope.Profile.Connections)
			for i := range clients {
				clients[i] = dial(t, scope, nil)
			}
			for round := 1; round <= 3; round++ {
				// Holding back each body keeps every request in flight at once,
				// which only a proxy that streams lets the origin see.
				for _, c := range clients {
					c.send(t, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nx")
				}
				eventually(t, "every request at the origin", func() bool { return int(o.requests.Load()) == round*len(clients) })
				for _, c := range clients {
					equal(t, c.do(t, "y"), "2")
				}
			}
			equal(t, int(o.connections.Load()), len(clients))
		})
	}
}

func TestRealProxiesFitTwentyThousandFiles(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil || limit.Max < 20_000 {
		t.Skip("the hard limit on open files is under 20,000")
	}
	s := load(t)
	for _, name := range []string{"haproxy", "nginx"} {
		t.Run(name, func(t *testing.T) {
			scope := newScope(t, name)
			scope.Profile.Connections = 9000
			newOrigin(t, &scope)
			output := start(t, s.Targets[name].Process, scope, "sh", "-c", `ulimit -n 20000 && exec "$@"`, "sh")
			equal(t, dial(t, scope, nil).do(t, "GET / HTTP/1.1\r\nHost: a\r\n\r\n"), "0")
			equal(t, output(), "")
		})
	}
}

func TestRealNginxOrigin(t *testing.T) {
	scope := newScope(t, "nginx")
	writeFiles(t, scope.Workdir, files{"bodies/1k": "small", "bodies/upload": "stored"})
	start(t, load(t).Origins["nginx"].Process, scope)
	c := dial(t, scope, nil)
	for range 1100 {
		equal(t, c.do(t, "GET /1k HTTP/1.1\r\nHost: a\r\n\r\n"), "small")
	}
	equal(t, c.do(t, "POST /upload HTTP/1.1\r\nHost: a\r\nContent-Length: 2097152\r\n\r\n"+strings.Repeat("x", 2<<20)), "stored")
	equal(t, c.do(t, "PUT /upload HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"), "stored")

	c.send(t, "POST /upload HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nx")
	if err := c.Conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	if reply, _ := io.ReadAll(c.reader); strings.HasPrefix(string(reply), "HTTP/1.1 200") {
		t.Errorf("an incomplete upload got %q", reply)
	}
}
