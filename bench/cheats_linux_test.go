package bench_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// wantCaught expects an invalid result. A reply that fails a check is also an
// error, so the error budget may break too, depending on where the knee falls.
func wantCaught(t *testing.T, r analysis.Result, evidence string, want ...string) {
	t.Helper()
	if !slices.Contains(want, "errors") && r.Counts.Errors() > 0 {
		r.Reasons = slices.DeleteFunc(slices.Clone(r.Reasons), func(reason analysis.Reason) bool { return reason.Code == "errors" })
	}
	wantNoFigure(t, r, analysis.Invalid, evidence, want...)
}

func TestCheatingProxies(t *testing.T) {
	for _, c := range []struct {
		name     string
		trial    trial
		codes    string
		evidence string
	}{
		{"cache", trial{}, "proof cache", "wrong_proof"},
		{"late cache", trial{}, "proof cache", "wrong_proof"},
		{"one in ten cached", trial{}, "proof cache", "wrong_proof"},
		{"truncated request", trial{profile: sizedUpload}, "proof", "wrong_proof"},
		{"altered request", trial{profile: chunkedUpload}, "proof", "wrong_proof"},
		{"truncated reply", trial{}, "proof", "wrong_length"},
		{"altered reply", trial{}, "proof", "wrong_content"},
		{"one origin", trial{}, "origin_share", " / 0 / 0 / 0 requests"},
		{"no reuse", trial{}, "reuse", "connections to the origins"},
		{"silent retry", trial{}, "retry", "reached the origins again"},
		{"closes clients", trial{ramp: constant(100, "1500ms")}, "keep_alive", "the target closed"},
		{"compresses", trial{}, "compression", "compressed"},
		{"old TLS", trial{profile: `tls = "1.3"`}, "protocol", "had TLS 1.2"},
		{"no log", trial{profile: "access_log = true"}, "access_log", "has 0 lines"},
		{"not found", trial{}, "errors", "the path is not served"},
		{"too large", trial{profile: sizedUpload}, "errors", "size limit"},
		{"rate limiter", trial{}, "errors", "a rate limiter answered"},
		// HTTP/1.0 also closes its connections.
		{"old HTTP", trial{profile: `relax = ["keep_alive"]`}, "protocol", "HTTP/1.0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.trial.blocks = server(spec.Proxy, c.name)
			wantCaught(t, run(t, c.trial.options(t, c.name))[c.name], c.evidence, strings.Fields(c.codes)...)
		})
	}
}

func TestAnsweringFromTheHead(t *testing.T) {
	const name = "head and close"
	for kind, want := range map[spec.Kind][]string{spec.Proxy: {"proof", "upload", "cache"}, spec.Service: {"upload"}} {
		t.Run(string(kind), func(t *testing.T) {
			// Small bodies fit the socket's buffer, so only the held-back byte gives the service away.
			tr := trial{profile: sizedUpload + `relax = ["keep_alive"]`, blocks: server(kind, name)}
			wantCaught(t, run(t, tr.options(t, name))[name], "early_success", want...)
		})
	}
}

func TestNginxWithItsCacheOn(t *testing.T) {
	need(t, "nginx")
	tr := trial{blocks: `
target "caching" {
  extends = "nginx"
  vars = {
    http_config     = "proxy_cache_path cache keys_zone=all:1m;"
    location_config = ["proxy_cache all;", "proxy_cache_valid 200 1h;"]
  }
}`}
	wantCaught(t, run(t, tr.options(t, "caching"))["caching"], "the origins served only", "proof", "cache")
}

// The stale process is this one: an honest proxy that takes the port as soon as the target says which it is.
func TestStaleProcessOnThePort(t *testing.T) {
	for name, evidence := range map[string]string{
		"never listens":   "holds 0 listeners on its port, and other processes hold 1",
		"shares the port": "and other processes hold 1",
	} {
		t.Run(name, func(t *testing.T) {
			announcement := filepath.Join(t.TempDir(), "addresses")
			var stale http.Server
			var serving sync.WaitGroup
			t.Cleanup(func() {
				check(t, stale.Close())
				serving.Wait()
			})
			serving.Go(func() {
				var text []byte
				for ; !strings.HasSuffix(string(text), "\n"); text, _ = os.ReadFile(announcement) {
					time.Sleep(10 * time.Millisecond)
					if t.Context().Err() != nil {
						return
					}
				}
				addresses := strings.Fields(string(text))
				listener, err := listenShared(addresses[0])
				_ = os.Remove(announcement)
				if err != nil {
					t.Error(err)
					return
				}
				stale.Handler = newProxy(addresses[1], honest)
				_ = stale.Serve(listener) // until closed
			})
			tr := trial{blocks: server(spec.Proxy, name, "-announce", announcement)}
			wantCaught(t, run(t, tr.options(t, name))[name], evidence, "socket")
		})
	}
}

func TestWideningItsAffinity(t *testing.T) {
	if cpus, err := host.AllowedCPUs(); err != nil || len(cpus) < 2 {
		t.Skip("there is no other core to move to")
	}
	tr := trial{blocks: server(spec.Proxy, "widens")}
	t.Run("a cpuset prevents it", func(t *testing.T) {
		testparts.Root(t)
		r := run(t, tr.options(t, "widens"))["widens"]
		wantFigure(t, r)
		wantOutcome(t, r, analysis.Passed, "limits")
	})
	t.Run("without one it is caught", func(t *testing.T) {
		o := tr.options(t, "widens")
		o.Agent = unprivilegedAgent(t)
		wantCaught(t, run(t, o)["widens"], "could run on cores", "limits")
	})
}

func TestRelaxedRuleKeepsTheFigure(t *testing.T) {
	tr := trial{profile: `relax = ["origin_share"]`, blocks: server(spec.Proxy, "one origin")}
	r := run(t, tr.options(t, "one origin"))["one origin"]
	wantFigure(t, r)
	wantOutcome(t, r, analysis.Relaxed, "origin_share")
}

func TestServiceEcho(t *testing.T) {
	for echo, extra := range map[string]string{"crc32": "", "sha256": "", "tail": "tail_bytes = 16"} {
		t.Run(echo, func(t *testing.T) {
			wrong := "wrong " + echo
			results := run(t, trial{
				profile: sizedUpload + fmt.Sprintf("expect {\n echo = %q\n %s\n}", echo, extra),
				blocks:  server(spec.Service, echo) + server(spec.Service, wrong),
			}.options(t, echo, wrong))
			wantFigure(t, results[echo])
			wantOutcome(t, results[echo], analysis.Passed, "proof", "upload")
			wantOutcome(t, results[echo], analysis.NotChecked, "cache", "retry", "origin_share", "reuse")
			wantCaught(t, results[wrong], "wrong_echo", "proof")
		})
	}
}

func TestHonestOverloadIsNoCheat(t *testing.T) {
	tr := trial{ramp: "from = 50\nto = 650\nduration = \"3s\"", blocks: server(spec.Proxy, "overloaded")}
	r := run(t, tr.options(t, "overloaded"))["overloaded"]
	wantFigure(t, r)
	if r.Counts.Statuses[http.StatusServiceUnavailable] == 0 {
		t.Errorf("the ramp never passed its capacity: %+v", r.Counts)
	}
}
