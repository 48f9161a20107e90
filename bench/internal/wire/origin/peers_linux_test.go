package origin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// These tests hold the origins to clients that others have written.

// large is beyond the windows of those clients.
const large = 5 << 20

var key = make([]byte, proof.KeySize)

func startSpeaking(t *testing.T, name string) (pool *Pool, address string) {
	pool, err := Start(Config{Protocol: name, Address: netip.MustParseAddr("127.0.0.1"), Count: 1, Key: key, Bodies: map[string]int64{"/large": large, "/none": 0}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := pool.Close(); err != nil {
			t.Error(err)
		}
	})
	return pool, pool.Addresses()[0].String()
}

// honest returns the tag and the content that a request must be answered with.
func honest(nonce uint64, body []byte, length int64) (tag string, content []byte) {
	prover, _ := proof.New(key, large)
	var digest proof.Digest
	digest.Add(body)
	secret := prover.Secret(nonce)
	return tagOf(prover.Proof(secret, digest, length)), prover.Content(secret, length)
}

func tagOf(n uint64) string { return string(protocol.AppendTag(nil, n)) }

func TestGosHTTP2Client(t *testing.T) {
	for name, others := range map[string]int64{"http2": 1, "http1": 4} {
		t.Run(name, func(t *testing.T) { askInBoth(t, name, others) })
	}
}

// askInBoth sends four requests in HTTP/2 and one in HTTP/1.1, of which the origin must count some as in another protocol.
func askInBoth(t *testing.T, name string, others int64) {
	pool, address := startSpeaking(t, name)
	ask := func(transport *http.Transport, nonce uint64, body []byte) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, "http://"+address+"/large?q", bytes.NewReader(body))
		request.Header = http.Header{protocol.NonceHeader: {tagOf(nonce)}, "Long": {strings.Repeat("~", 40_000)}}
		reply, err := transport.RoundTrip(request)
		if err != nil {
			t.Error(err)
			return
		}
		defer reply.Body.Close()
		got, err := io.ReadAll(reply.Body)
		if tag, content := honest(nonce, body, large); err != nil || reply.Header.Get(protocol.ProofHeader) != tag || !bytes.Equal(got, content) {
			t.Errorf("request %d got %v and %d bytes, %v", nonce, reply.Header, len(got), err)
		}
	}
	h1, h2 := &http.Transport{}, &http.Transport{Protocols: new(http.Protocols), MaxConnsPerHost: 1}
	h2.Protocols.SetUnencryptedHTTP2(true)
	defer h1.CloseIdleConnections()
	defer h2.CloseIdleConnections()
	var asking sync.WaitGroup
	for nonce, size := range []int{0, 1, 100_000, 17 << 20} {
		asking.Go(func() { ask(h2, uint64(nonce+1), make([]byte, size)) })
	}
	asking.Wait()
	ask(h1, 9, nil)
	if got := pool.Counts()[0]; got.Requests != 5 || got.Connections != 2 || got.OtherProtocol != others {
		t.Errorf("it counted %+v", got)
	}
}

// rawBytes is a codec for messages that are bytes.
type rawBytes struct{}

func (rawBytes) Name() string                  { return "proto" }
func (rawBytes) Marshal(v any) ([]byte, error) { return v.([]byte), nil }

func (rawBytes) Unmarshal(data []byte, v any) error {
	*v.(*[]byte) = bytes.Clone(data)
	return nil
}

func TestGRPCGosClient(t *testing.T) {
	pool, address := startSpeaking(t, "grpc")
	client, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(rawBytes{}), grpc.MaxCallRecvMsgSize(2*large)))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var got []byte
	for nonce, c := range []struct {
		method  string
		message []byte
		length  int64
	}{{"none", nil, 0}, {"large", []byte("hi"), large}, {"none", make([]byte, 100_000), 0}} {
		var header metadata.MD
		ctx := metadata.AppendToOutgoingContext(t.Context(), protocol.NonceHeader, tagOf(uint64(nonce+1)))
		err := client.Invoke(ctx, "/bench.Origin/"+c.method, c.message, &got, grpc.Header(&header))
		if tag, content := honest(uint64(nonce+1), c.message, c.length); err != nil || fmt.Sprint(header.Get(protocol.ProofHeader)) != "["+tag+"]" || !bytes.Equal(got, content) {
			t.Errorf("call %d got %v and %d bytes, %v", nonce, header, len(got), err)
		}
	}
	if err := client.Invoke(t.Context(), "/bench.Origin/other", []byte{}, &got); status.Code(err) != codes.Unimplemented {
		t.Errorf("an unknown method got %v", err)
	}
	if got := pool.Counts()[0]; got.Requests != 3 || got.OtherProtocol != 0 {
		t.Errorf("it counted %+v", got)
	}
}

func TestAnotherWebSocketLibrarysClient(t *testing.T) {
	pool, address := startSpeaking(t, "websocket")
	// As in a proxy's pool, the connection has carried a plain request before its upgrade.
	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 1}}
	plain, err := client.Post("http://"+address+"/none", "", strings.NewReader("a body"))
	if err != nil || plain.Body.Close() != nil || plain.StatusCode != http.StatusOK {
		t.Fatal(plain, err)
	}
	conn, _, err := websocket.Dial(t.Context(), "ws://"+address+"/any", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // the connection has taken it over
	if err != nil {
		t.Fatal(err)
	}
	conn.SetReadLimit(-1)
	for nonce, size := range []int{0, 95, 96, 70_000, 1 << 20} {
		body := bytes.Repeat([]byte{'x'}, size)
		tag, _ := honest(uint64(nonce+1), body, int64(size))
		for sent, want := range map[string]string{"": "", "Bench-Nonce: " + tagOf(uint64(nonce+1)) + "\n": "Bench-Proof: " + tag + "\n"} {
			// Each write is a fragment.
			w, _ := conn.Writer(t.Context(), websocket.MessageText)
			_, _ = io.WriteString(w, sent)
			_, _ = w.Write(body)
			closeErr := w.Close()
			if kind, got, err := conn.Read(t.Context()); closeErr != nil || err != nil || kind != websocket.MessageText || string(got) != want+string(body) {
				t.Fatalf("%d bytes after %q came back as %.50q, %v", size, sent, got, err)
			}
		}
	}
	conn.CloseRead(t.Context())
	if err := errors.Join(conn.Ping(t.Context()), conn.Close(websocket.StatusNormalClosure, "")); err != nil || pool.Counts()[0].Requests != 5 {
		t.Errorf("it counted %+v, and closing gave %v", pool.Counts(), err)
	}
}
