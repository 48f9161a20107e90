package refproxy

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// serve starts an origin and returns its address. That of a nil handler refuses connections.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	if handler == nil {
		// The port of a connection's near end stays taken, and nothing listens on it.
		conn, err := net.Dial("tcp", serve(t, echo))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn.LocalAddr().String()
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func echo(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }
func hangUp(http.ResponseWriter, *http.Request)   { panic(http.ErrAbortHandler) }
func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func TestRetries(t *testing.T) {
	type origins = []http.HandlerFunc
	for name, c := range map[string]struct {
		origins origins
		retries int
		body    string
		want    int
	}{
		"none":                      {origins{nil, echo}, 0, "", http.StatusBadGateway},
		"refused":                   {origins{nil, echo}, 1, "", http.StatusOK},
		"refused with a body":       {origins{nil, echo}, 1, "body", http.StatusOK},
		"no reply":                  {origins{hangUp, echo}, 1, "", http.StatusOK},
		"no reply with a body":      {origins{hangUp, echo}, 1, "body", http.StatusBadGateway},
		"an error status":           {origins{unavailable, echo}, 1, "", http.StatusServiceUnavailable},
		"too few":                   {origins{nil, hangUp, echo}, 1, "", http.StatusBadGateway},
		"stops at the first reply":  {origins{nil, hangUp, echo, unavailable}, 3, "", http.StatusOK},
		"more retries than origins": {origins{nil, hangUp}, 5, "", http.StatusBadGateway},
	} {
		t.Run(name, func(t *testing.T) {
			var addresses []string
			for _, handler := range c.origins {
				addresses = append(addresses, serve(t, handler))
			}
			rotation := newRotation(addresses)
			rotation.turn.Store(uint64(len(addresses) - 1)) // the first origin is next
			front := serve(t, newProxy(rotation, new(http.Transport), c.retries).ServeHTTP)
			reply, err := http.Post("http://"+front, "text/plain", strings.NewReader(c.body))
			if err != nil {
				t.Fatal(err)
			}
			defer reply.Body.Close()
			body, err := io.ReadAll(reply.Body)
			if err != nil || reply.StatusCode != c.want || c.want == http.StatusOK && string(body) != c.body {
				t.Errorf("got %d %q, %v; want %d", reply.StatusCode, body, err, c.want)
			}
		})
	}
}
