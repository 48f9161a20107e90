package bench_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go/http3"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestCheatingProxiesInEveryProtocol(t *testing.T) {
	type cheat struct{ name, codes, evidence string }
	common := []cheat{
		{"one in ten cached", "proof cache", "wrong_proof"},
		{"altered reply", "proof", "wrong_content"},
		{"silent retry", "retry", "reached the origins again"},
		{"one origin", "origin_share", " / 0 / 0 / 0 "},
	}
	for _, c := range []struct {
		protocol, profile string
		connections       int
		cheats            []cheat
	}{
		{catalog.HTTP2, "streams = 3", 4, common},
		{catalog.HTTP3, "streams = 3\n" + tls13, 4, common},
		{catalog.GRPC, "streams = 3", 4, append([]cheat{{"error in trailers", "errors", "UNAVAILABLE"}}, common...)},
		{catalog.WebSocket, "", webSockets, common},
	} {
		t.Run(c.protocol, func(t *testing.T) {
			tr := trial{profile: fmt.Sprintf("protocol = %q\n%s", c.protocol, c.profile), ramp: briefLoad}
			var names []string
			for _, cheat := range c.cheats {
				tr.blocks += server(spec.Proxy, cheat.name, "-protocol", c.protocol)
				names = append(names, cheat.name)
			}
			o := tr.options(t, names...)
			o.Profile.Connections = c.connections
			results := run(t, o)
			for _, cheat := range c.cheats {
				wantCaught(t, results[cheat.name], cheat.evidence, strings.Fields(cheat.codes)...)
			}
		})
	}
}

func TestFallingBackToHTTP1(t *testing.T) {
	const name = "only HTTP1"
	tr := trial{profile: "protocol = \"http2\"\ntls = \"1.2\"", ramp: briefLoad, blocks: server(spec.Proxy, name)}
	wantCaught(t, run(t, tr.options(t, name))[name], "HTTP/2", "protocol")
}

// serveProtocol serves a protocol other than HTTP/1.1. Only HTTP/3 has TLS.
func serveProtocol(name, behaviour, address, origins, pem string) error {
	p, h2c := newProxy(origins, behaviours[behaviour]), new(http.Protocols)
	h2c.SetUnencryptedHTTP2(true)
	switch name {
	case catalog.HTTP3:
		return (&http3.Server{Addr: address, Handler: p}).ListenAndServeTLS(pem, pem)
	case catalog.WebSocket:
		if behaviour == "one origin" {
			p.origins = p.origins[:1] // an origin is chosen before any message
		}
		return http.ListenAndServe(address, &messageProxy{proxy: p})
	case catalog.GRPC:
		p.transport = &http.Transport{Protocols: h2c, DisableCompression: true}
	}
	return (&http.Server{Addr: address, Handler: p, Protocols: h2c}).ListenAndServe()
}

// messageProxy treats each WebSocket message as the body of a request, so that the behaviours apply to it.
type messageProxy struct {
	*proxy
	clients atomic.Int64
}

func (p *messageProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address := p.origins[p.clients.Add(1)%int64(len(p.origins))]
	origin, _, err := websocket.Dial(r.Context(), "ws://"+address, nil) //nolint:bodyclose // Dial closes it
	must(err)
	defer origin.CloseNow() //nolint:errcheck // nothing is left to deliver
	client, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer client.CloseNow() //nolint:errcheck // likewise
	tunnel := &proxy{origins: []string{address}, transport: messageTransport{origin}}
	for {
		kind, message, err := client.Read(r.Context())
		if err != nil {
			return
		}
		answer := httptest.NewRecorder()
		p.behave(exchange{proxy: tunnel, w: answer, r: httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(message)), n: p.requests.Add(1)})
		if client.Write(r.Context(), kind, answer.Body.Bytes()) != nil {
			return
		}
	}
}

// messageTransport sends a request's body to an origin as a message, and replies with the echo.
type messageTransport struct{ origin *websocket.Conn }

func (m messageTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	message, err := io.ReadAll(r.Body)
	must(err)
	if err := m.origin.Write(r.Context(), websocket.MessageBinary, message); err != nil {
		return nil, err
	}
	_, echo, err := m.origin.Read(r.Context())
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(echo))}, nil
}
