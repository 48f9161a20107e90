package cli

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
)

// reply has 149 bytes, of which 2 are its body.
var reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nX: " + strings.Repeat("x", 104) + "\r\n\r\nok"

// rawServer answers each request of one connection, and then gives all that it read.
func rawServer(t *testing.T) (address string, read <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	all := make(chan string, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		var text strings.Builder
		reader := bufio.NewReader(io.TeeReader(conn, &text))
		for _, err := http.ReadRequest(reader); err == nil; _, err = http.ReadRequest(reader) {
			fmt.Fprint(conn, reply)
		}
		all <- text.String()
	}()
	return listener.Addr().String(), all
}

func TestWhatIsTypedGoesOnTheWire(t *testing.T) {
	t.Parallel()
	address, read := rawServer(t)
	exits(t, exitFine, "load", "http://"+address+"/a%2Fb/é?city=münchen&q={1}", "-Rmax", "-n1", "-c1", "-T20",
		"-H", "X-Dup: 1", "-H", "SOAPAction: x", "-H", "X-Dup: 2")
	want := "GET /a%2Fb/%C3%A9?city=m%C3%BCnchen&q={1} HTTP/1.1\r\nHost: " + address + "\r\nX-Dup: 1\r\nSOAPAction: x\r\nX-Dup: 2\r\n\r\n"
	if got := <-read; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSummaryClaimsOnlyWhatThreeRepliesShow(t *testing.T) {
	t.Parallel()
	address, _ := rawServer(t)
	stdout, _ := exits(t, exitFine, "load", "http://"+address, "-Rmax", "-n3", "-c1", "-T20", "-U")
	says(t, strings.Join(strings.Fields(stdout), " "), "- - -", "Latency Distribution 50.000%", "Uncorrected Latency", "447.00B read")
	if strings.Contains(stdout, "75.000%") || strings.Contains(stdout, "99.999%") {
		t.Errorf("it has percentiles that three samples do not support:\n%s", stdout)
	}
	address, _ = rawServer(t)
	if got := loadJSON(t, exitFine, "http://"+address, "-Rmax", "-n100", "-c1").Latency["too_few"]; fmt.Sprint(got) != "[p999]" {
		t.Errorf("100 samples are too few for %v", got)
	}
}

func TestTransferIsAllThatWasRead(t *testing.T) {
	var text strings.Builder
	summary{Seconds: 2, perSecond: 0.5, OK: 200, BytesRead: 200 * int64(len(reply)), BytesIn: 400}.writeRates(&text)
	says(t, text.String(), "Transfer/sec:    14.55KB\n")
}

func TestTheSummaryNamesTheAddressOfAName(t *testing.T) {
	t.Parallel()
	s := newServer(t, nil)
	stdout, _ := exits(t, exitFine, "load", strings.Replace(s.URL, "127.0.0.1", "localhost", 1), "-Rmax", "-n1", "-T20")
	says(t, stdout, " ("+s.Listener.Addr().String()+")\n")
}

func TestAnInterruptedLoadSaysSo(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"--latency", "--json"} {
		ctx, interrupt := context.WithCancel(t.Context())
		s := newServer(t, func(_ http.ResponseWriter, n int) {
			if n == 30 {
				interrupt()
			}
		})
		var c call
		c.run(ctx, t, exitFailed, "load", s.URL, "-R100", "-d10m", "-T20", format)
		var p struct{ Interrupted bool }
		out := c.stdout.String()
		if format != "--json" {
			says(t, out, "Interrupted after ", "s of a 10m0s test")
		} else if err := json.Unmarshal([]byte(out), &p); err != nil || !p.Interrupted {
			t.Errorf("%v in %s", err, out)
		}
		interrupt()
	}
}

func TestAScriptIsRefusedWithWhatToUse(t *testing.T) {
	_, stderr := exits(t, exitUsage, "load", "http://127.0.0.1:1", "-R1", "-s", "x.lua")
	says(t, stderr, "no Lua", "--header")
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	identity, err := agent.NewCertificate()
	if err != nil {
		t.Fatal(err)
	}
	s := unstarted(t, nil)
	s.EnableHTTP2, s.TLS = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert, ClientCAs: x509.NewCertPool()}
	s.StartTLS()
	cert, key, both := fileWith(t, "c.pem", string(identity.Cert)), fileWith(t, "k.pem", string(identity.Key)), fileWith(t, "b.pem", string(identity.Cert)+string(identity.Key))
	load := []string{"load", s.URL, "-k", "-Rmax", "-n6", "-c1", "-T20", "--protocol=http2", "--streams=2", "--requests-per-connection=2", "--tls-resumption"}
	exits(t, exitFine, append(load, "--cert", both)...)
	stdout, _ := exits(t, exitFine, append(load, "--cert", cert, "--key", key)...)
	says(t, stdout, "6 ok", "of 2 streams for 2 requests each", "HTTP/2 (up to 250 streams", "\n    Connect ", "New connections: 2, 2 of them resumed")
	if r := s.requests()[0]; r.Proto != "HTTP/2.0" || r.TLS.PeerCertificates[0].Subject.CommonName != agent.ServerName {
		t.Errorf("the request was %+v", r.Request)
	}
	stdout, _ = exits(t, exitFailed, load...)
	says(t, stdout, "certificate required")
	_, stderr := exits(t, exitUsage, append(load, "--cert", cert)...)
	says(t, stderr, "--cert and --key must be")
}
