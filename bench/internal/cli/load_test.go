package cli

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

type request struct {
	*http.Request
	body string
}

// server keeps every request that it gets.
type server struct {
	*httptest.Server
	mu   sync.Mutex
	seen []request
}

// unstarted makes a server whose reply, if any, is told each request's number from 1.
func unstarted(t *testing.T, reply func(w http.ResponseWriter, n int)) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.seen = append(s.seen, request{r, string(body)})
		n := len(s.seen)
		s.mu.Unlock()
		if reply != nil {
			reply(w, n)
		}
		_, _ = io.WriteString(w, "hello")
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func newServer(t *testing.T, reply func(w http.ResponseWriter, n int)) *server {
	s := unstarted(t, reply)
	s.Start()
	return s
}

func (s *server) requests() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

// printed spells out the public names, apart from the type that writes them.
type printed struct {
	Scheduled int64              `json:"scheduled"`
	OK        int64              `json:"ok"`
	Failed    map[string]int64   `json:"failed"`
	Sustained *float64           `json:"sustained_rps"`
	Latency   map[string]any     `json:"latency_us"`
	SendLag   map[string]any     `json:"send_lag_us"`
	Statuses  map[int]int64      `json:"statuses"`
	Threads   int                `json:"threads"`
	Hold      *analysis.Hold     `json:"hold"`
	TLS       []result.Handshake `json:"tls"`
	Status    analysis.Status    `json:"status"`
	Reasons   []analysis.Reason  `json:"reasons"`
	ErrorRate *float64           `json:"error_rate"`
	Notes     []string           `json:"notes"`
}

// loadJSON has a timeout that a busy machine does not reach.
func loadJSON(t *testing.T, status int, url string, flags ...string) (p printed) {
	t.Helper()
	stdout, _ := exits(t, status, append([]string{"load", url, "--json", "--timeout=20"}, flags...)...)
	if err := json.Unmarshal([]byte(stdout), &p); err != nil {
		t.Fatalf("%v in:\n%s", err, stdout)
	}
	ended := p.OK
	for _, n := range p.Failed {
		ended += n
	}
	if ended != p.Scheduled || p.Failed == nil {
		t.Errorf("%d ok and %v failed, of %d scheduled", p.OK, p.Failed, p.Scheduled)
	}
	return p
}

func TestLoadTakesWrk2FlagsAndKeepsItsJSONContract(t *testing.T) {
	t.Parallel()
	s := newServer(t, nil)
	p := loadJSON(t, exitFine, s.URL+"/a?b=c", "-t2", "-c10", "-d1", "-R2k", "-H", "Host: other:81", "-H", "x-a: 1", "-H", "X-A:2", "-H", "Cookie: a=1", "-H", "cookie: b=2")
	seen := s.requests()
	if p.Scheduled != 2000 || p.OK != int64(len(seen)) || p.OK+p.Failed["unfinished"] != 2000 || p.Threads != 2 || p.Sustained == nil || *p.Sustained > 2000 {
		t.Errorf("got %+v, and the server saw %d", p, len(seen))
	}
	for _, percentiles := range []map[string]any{p.Latency, p.SendLag} {
		var previous float64
		for _, name := range []string{"p50", "p90", "p99", "p999", "max"} {
			value, found := percentiles[name].(float64)
			if !found || value < previous {
				t.Errorf("%s is missing or out of order in %v", name, percentiles)
			}
			previous = value
		}
	}
	clients := map[string]bool{}
	for _, r := range seen {
		clients[r.RemoteAddr] = true
	}
	if r := seen[0]; len(clients) != 10 || r.Method != http.MethodGet || r.RequestURI != "/a?b=c" || r.Host != "other:81" || fmt.Sprint(r.Header["X-A"], r.Header["Cookie"]) != "[1 2] [a=1 b=2]" {
		t.Errorf("%d connections; the first request was %+v", len(clients), r.Request)
	}
}

func TestLoadCountsOnlyExpectedReplies(t *testing.T) {
	t.Parallel()
	oneInFour := func(w http.ResponseWriter, n int) {
		if n%4 != 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
	url := newServer(t, oneInFour).URL
	if p := loadJSON(t, exitFine, url, "-Rmax", "-n100"); p.OK != 25 || p.Failed["status"] != 75 || p.Statuses[503] != 75 {
		t.Errorf("got %+v", p)
	}
	if p := loadJSON(t, exitFine, url, "-Rmax", "-n100", "--expect-status=503", "--portable"); p.OK != 75 {
		t.Errorf("expecting 503: %+v", p)
	}
	stdout, _ := exits(t, exitFine, "load", url, "-Rmax", "-n100", "-L", "--timeout=20")
	says(t, stdout, "100-request test", "closed loop", "100 requests in", "25 ok", "Failed, status: 75", "200 x 25  503 x 75", "Latency Distribution", "Requests/sec:")
}

func TestLoadNamesTheLackOfConnections(t *testing.T) {
	t.Parallel()
	s := newServer(t, func(http.ResponseWriter, int) { time.Sleep(100 * time.Millisecond) })
	says(t, strings.Join(loadJSON(t, exitFine, s.URL, "-c2", "-R100", "-d500ms").Notes, "\n"), "no free connection")
}

func TestLoadWithoutASuccessExitsWith1(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	silent := newServer(t, func(http.ResponseWriter, int) { <-release })
	stdout, stderr := exits(t, exitFailed, "load", silent.URL, "-Rmax", "-n2", "-c1", "--timeout=300ms")
	says(t, stdout+stderr, ">=", "Failed, timeout", "no request succeeded")

	refusing := newServer(t, func(w http.ResponseWriter, _ int) { w.WriteHeader(http.StatusNotFound) })
	if p := loadJSON(t, exitFailed, refusing.URL, "-Rmax", "-n5"); p.Latency != nil {
		t.Errorf("latency without a good reply: %v", p.Latency)
	}
}

func TestLoadBodies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		flags        []string
		method, body string
		size         int
		chunked      bool
	}{
		{[]string{"--body", "text"}, "POST", "text", 4, false},
		{[]string{"--body-file", fileWith(t, "body", "a\x00b"), "-X", "PUT"}, "PUT", "a\x00b", 3, false},
		{[]string{"--body-size", "100KiB", "--chunked"}, "POST", "", 100 << 10, true},
		{[]string{"--method", "DELETE"}, "DELETE", "", 0, false},
	} {
		s := newServer(t, nil)
		if p := loadJSON(t, exitFine, s.URL, append(c.flags, "-Rmax", "-n3")...); p.OK != 3 {
			t.Errorf("%v: %+v", c.flags, p)
		}
		for _, r := range s.requests() {
			if r.Method != c.method || len(r.body) != c.size || !strings.HasPrefix(r.body, c.body) || (r.ContentLength < 0) != c.chunked {
				t.Errorf("%v: %s with %d bytes, declared as %d", c.flags, r.Method, len(r.body), r.ContentLength)
			}
		}
	}
}

func TestLoadTLS(t *testing.T) {
	t.Parallel()
	s := unstarted(t, nil)
	s.StartTLS()
	ca := fileWith(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
	for _, c := range []struct {
		flags        []string
		version, sni string
	}{
		{[]string{"--ca", ca}, "TLS 1.3", ""},
		{[]string{"--ca", ca, "--sni", "example.com", "--tls-version", "1.2"}, "TLS 1.2", "example.com"},
		{[]string{"-k", "--sni", "other.test"}, "TLS 1.3", "other.test"},
	} {
		p := loadJSON(t, exitFine, s.URL, append(c.flags, "-Rmax", "-n1", "-c1")...)
		seen := s.requests()
		if sni := seen[len(seen)-1].TLS.ServerName; len(p.TLS) != 1 || p.TLS[0].Version != c.version || sni != c.sni {
			t.Errorf("%v: negotiated %+v for %q", c.flags, p.TLS, sni)
		}
	}
	for _, flags := range [][]string{nil, {"--ca", ca, "--sni", "other.test"}} {
		if p := loadJSON(t, exitFailed, s.URL, append(flags, "-Rmax", "-n1", "-c1")...); p.Failed["connect"] != 1 {
			t.Errorf("%v: an unverified certificate gives %+v", flags, p)
		}
	}
}

func TestWarmUpIsSentAndNotCounted(t *testing.T) {
	t.Parallel()
	s := newServer(t, nil)
	if p := loadJSON(t, exitFine, s.URL, "-R20", "-d500ms", "--warmup=1"); p.Scheduled != 10 || len(s.requests()) != 30 {
		t.Errorf("%d scheduled and %d served, want 10 and 30", p.Scheduled, len(s.requests()))
	}
}

func TestLoadHoldsAndWritesARun(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t, nil), t.TempDir()
	p := loadJSON(t, exitFine, s.URL+"/a?token=sesame", "-R100:300", "-d2", "--hold=500ms", "-H", "X-Mine: sesame", "--body=sesame", "--out", dir)
	if p.Scheduled != 400 || p.Hold == nil || p.Hold.OfferedRPS != *p.Sustained {
		t.Fatalf("got %+v with hold %+v", p, p.Hold)
	}
	turns, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	turn := turns[0]
	var windows []result.Window
	for _, s := range turn.Stages {
		windows = append(windows, s.Windows...)
	}
	if ok := result.Merge(windows...).OK; ok != int64(len(s.requests())) || turn.Profile.Hold != 500*time.Millisecond {
		t.Errorf("stored %d successes of %d, under %+v", ok, len(s.requests()), turn.Profile)
	}
	var report analysis.Report
	if err := json.Unmarshal([]byte(contentOf(t, store.JSONPath(dir))), &report); err != nil {
		t.Fatal(err)
	}
	if r := report.Results[0]; *r.SustainedRPS != *p.Sustained || *r.Hold != *p.Hold {
		t.Errorf("the report has %g and %+v, and the summary %g and %+v", *r.SustainedRPS, *r.Hold, *p.Sustained, *p.Hold)
	}
	stored, _ := json.Marshal(turn)
	page := contentOf(t, store.HTMLPath(dir))
	says(t, page, "Local run", "100 to 300 req/s")
	if strings.Contains(page+string(stored), "sesame") {
		t.Error("a secret was written")
	}
	exits(t, exitFine, "report", dir)
}

func TestAnInterruptedLoadKeepsWhatItMeasured(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s := newServer(t, func(_ http.ResponseWriter, n int) {
		if n == 30 {
			interrupt()
		}
	})
	var c call
	dir := t.TempDir()
	c.run(ctx, t, exitFailed, "load", s.URL, "-R100", "-d1h", "--out", dir)
	says(t, c.stdout.String()+c.stderr.String(), "Requests/sec", "interrupted")
	stdout, _ := exits(t, exitFailed, "report", dir)
	says(t, stdout, "failed", "the load was stopped")
}
