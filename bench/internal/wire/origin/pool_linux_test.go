package origin

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestPipelinedRequestsAreAnsweredInOrderAndCounted(t *testing.T) {
	pool, err := Start(Config{Address: netip.MustParseAddr("127.0.0.1"), Count: 2, Threads: 2, Key: make([]byte, 16), Bodies: map[string]int64{"/64": 64, "/big": 9 << 20}})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	conn, err := net.Dial("tcp", pool.Addresses()[1].String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const nonce = "Bench-Nonce: 00000000000000aa\r\n"
	fmt.Fprint(conn,
		"GET /big HTTP/1.1\r\n\r\n",
		"POST /64?x HTTP/1.1\r\n"+nonce+"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
		"GET /missing HTTP/1.1\r\nBench-Nonce: 00000000000000ab\r\n\r\n",
		"GET /healthz HTTP/1.1\r\n\r\n",
		"GET /64 HTTP/1.0\r\n"+nonce+"Connection: keep-alive\r\n\r\n",
		"nonsense\r\n",
	)
	var got []string
	for reader := bufio.NewReader(conn); ; {
		response, err := http.ReadResponse(reader, nil)
		if err != nil {
			break
		}
		n, _ := io.Copy(io.Discard, response.Body)
		response.Body.Close()
		got = append(got, fmt.Sprint(response.StatusCode, n, len(response.Header.Get("Bench-Proof"))))
	}
	if want := []string{"200 9437184 0", "200 64 16", "404 0 16", "200 2 0", "200 64 16", "400 0 0"}; !slices.Equal(got, want) {
		t.Errorf("status, length and proof length: %q, want %q", got, want)
	}
	if want := []store.OriginCounts{{}, {Requests: 3, Connections: 1, Repeats: 1, HTTP10: 1}}; !slices.Equal(pool.Counts(), want) {
		t.Errorf("counts: %+v", pool.Counts())
	}
}
