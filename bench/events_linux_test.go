package bench_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	generationHeader = "Bench-Generation"
	// What the proxy with a known loss does to the first requests after each reload.
	refusedAtReload, droppedAtReload = 7, 3
)

// reloading takes SIGHUP for a reload, if it heeds that. It then refuses some requests, and drops some that it has forwarded.
func reloading(heeds bool, refused, dropped int, otherwise func(exchange)) func(exchange) {
	var (
		mu                sync.Mutex
		generation, since = 1, refused + dropped
		hangUps           = make(chan os.Signal, 16)
		listen            = sync.OnceFunc(func() { signal.Notify(hangUps, syscall.SIGHUP) })
	)
	return func(e exchange) {
		listen()
		mu.Lock()
		for ; heeds && len(hangUps) > 0; <-hangUps {
			generation, since = generation+1, 0
		}
		since++
		nth := since
		e.w.Header().Set(generationHeader, strconv.Itoa(generation))
		mu.Unlock()
		switch {
		case nth <= refused:
			refusing(http.StatusServiceUnavailable)(e)
		case nth <= refused+dropped:
			e.forward()
			panic(http.ErrAbortHandler)
		default:
			otherwise(e)
		}
	}
}

// reloadable declares a test server with a reload block.
func reloadable(behaviour, how string) string {
	return strings.Replace(server(spec.Proxy, behaviour), "process {", "process {\nreload {\n"+how+"\n}", 1)
}

func event(name, action, at string, more ...string) string {
	return fmt.Sprintf("event %q {\naction = %q\nat = %q\n%s\n}\n", name, action, at, strings.Join(more, "\n"))
}

const bySignal = `signal = "SIGHUP"`

var (
	oneReload = event("deploy", "reload", "300ms")
	outage    = event("outage", "stop_origin", "300ms", `duration = "500ms"`)
)

func eventOf(t *testing.T, r analysis.Result, name string) analysis.Event {
	t.Helper()
	wantFigure(t, r)
	for _, e := range r.Events {
		if e.Name == name {
			return e
		}
	}
	t.Fatalf("%s has no event %s: %+v", r.Target, name, r.Events)
	return analysis.Event{}
}

func TestKnownLossIsCountedExactly(t *testing.T) {
	o := trial{
		profile: event("deploy", "reload", "500ms", `every = "1500ms"`), ramp: constant(200, "3500ms"), blocks: reloadable("known loss", bySignal),
	}.options(t, "known loss")
	r := run(t, o)["known loss"]
	e := eventOf(t, r, "deploy")
	want := map[result.Class]int64{result.Status: 2 * refusedAtReload, result.Reset: 2 * droppedAtReload}
	if e.Fired != 2 || e.Failed != 20 || e.IdleRaces != 0 || e.Closed != 2*droppedAtReload || !maps.Equal(e.FailedBy, want) ||
		e.Statuses[http.StatusServiceUnavailable] != 14 || e.Firings[0].Failed != 10 || e.Reload == nil || r.Counts.OK != 700-20 {
		t.Errorf("got %+v, with %d successes", e, r.Counts.OK)
	}
	wantOutcome(t, r, analysis.Passed, "reload", "proof", "keep_alive")

	report := readReport(t, o.Dir)
	for most, passes := range map[float64]bool{0: false, 19: false, 20: true} {
		ruling, err := bench.Gate{Gate: analysis.Gate{Thresholds: []analysis.Threshold{{Metric: "event_failed.deploy", Max: &most}}}}.Judge(t.Context(), report)
		if err != nil || ruling.Passed() != passes {
			t.Errorf("allowing %v gives %+v, %v", most, ruling, err)
		}
	}
}

func TestAReloadExcusesOnlyWhatItExplains(t *testing.T) {
	tr := trial{profile: oneReload, ramp: constant(200, "3s")}
	for _, name := range []string{"deaf", "half reloaded", "always lossy", "forges at a reload", "no header"} {
		tr.blocks += reloadable(name, bySignal)
	}
	tr.blocks += reloadable("bad command", `command = ["sh", "-c", "echo no such key; exit 3"]`) + server(spec.Proxy, "cannot reload")
	results := run(t, tr.options(t, "deaf", "half reloaded", "always lossy", "forges at a reload", "no header", "bad command", "cannot reload"))
	wantNoFigure(t, results["deaf"], analysis.Invalid, "still came from generation 1", "reload")
	wantNoFigure(t, results["half reloaded"], analysis.Invalid, "still came from generation 1", "reload")
	wantNoFigure(t, results["bad command"], analysis.Invalid, "no such key", "reload")
	wantNoFigure(t, results["cannot reload"], analysis.Skipped, "add a block such as reload", "skipped")
	wantOutcome(t, results["forges at a reload"], analysis.Broken, "proof")
	wantOutcome(t, results["always lossy"], analysis.Broken, "errors")
	wantOutcome(t, results["no header"], analysis.NotChecked, "reload")
	if e := eventOf(t, results["no header"], "deploy"); e.Reload != nil {
		t.Errorf("without the header, the new config took %v ms", *e.Reload)
	}
}

func TestAnOutageCostsAProxyWithoutRetriesItsShare(t *testing.T) {
	slowdown := event("slowdown", "slow_origin", "3s", `duration = "300ms"`, `delay = "200ms"`, "origin = 2")
	o := trial{profile: outage + slowdown, ramp: constant(200, "5s"), blocks: server(spec.Proxy, "honest")}.options(t, "honest", "direct")
	o.Profile.Connections = 40
	results := run(t, o)
	r := results["honest"]
	// It answers 502 for each request that the origin does not take, and for no other.
	if e := eventOf(t, r, "outage"); e.Failed == 0 || e.Failed != r.Counts.Failures() || e.Statuses[http.StatusBadGateway] != e.Failed || *e.Recovery == 0 {
		t.Errorf("got %+v, of the failures %v", e, r.Counts.Failed)
	}
	if e := eventOf(t, r, "slowdown"); e.Failed != 0 || *e.Peak < 200_000 {
		t.Errorf("it lost %d, and the slowest reply took %d µs", e.Failed, *e.Peak)
	}
	if direct := results["direct"]; direct.Events != nil || direct.Counts.Failures() > 0 {
		t.Errorf("the baseline had %+v, and lost %v", direct.Events, direct.Counts.Failed)
	}
}

func TestAnOutageIsNoReasonToStopEarly(t *testing.T) {
	long := event("outage", "stop_origin", "300ms", `duration = "5s"`)
	o := trial{profile: long, ramp: constant(100, "7s"), blocks: server(spec.Proxy, "honest")}.options(t, "honest")
	o.Profile.StopEarly, o.Profile.Origins.Count = true, 2
	r := run(t, o)["honest"]
	if e := eventOf(t, r, "outage"); r.Counts.Scheduled != 700 || e.Failed != r.Counts.Failures() {
		t.Errorf("it lost %d, of %+v", e.Failed, r.Counts)
	}
}

func TestRealProxiesRunTheBuiltInProfilesWithEvents(t *testing.T) {
	need(t, "haproxy", "nginx", "traefik", "caddy")
	s, err := spec.Load()
	check(t, err)
	for profile, firings := range map[string]map[string]int{"reload": {"deploy": 10}, "failover": {"outage": 1, "slowdown": 1}} {
		t.Run(profile, func(t *testing.T) {
			o := trial{}.options(t, "haproxy", "nginx", "traefik", "caddy")
			o.Profile = s.Profiles[profile]
			for target, r := range run(t, o) {
				for name, fired := range firings {
					e := eventOf(t, r, name)
					t.Logf("%s: %s lost %d and %d to races, closed %d, and recovered in %v ms", target, name, e.Failed, e.IdleRaces, e.Closed, *e.Recovery)
					// Without failover, the outage would cost a quarter of 5,000 requests.
					if e.Fired != fired || e.Peak == nil || name == "outage" && e.Failed > 400 {
						t.Errorf("%s: got %+v", target, e)
					}
				}
				wantOutcome(t, r, analysis.Passed, "proof")
				// Traefik takes a config every 2 s, so on a machine that stalls it merges two reloads.
				merged := target == "traefik" && strings.HasPrefix(figure.UnprovenReload(r), "the last config serves")
				if profile == "reload" && !merged {
					wantOutcome(t, r, analysis.Passed, "reload")
				}
			}
		})
	}
}

func TestContainersReload(t *testing.T) {
	testengine.Run(t, func(t *testing.T) {
		testengine.Import(t, testengine.Image{Reference: "haproxy:lts", Programs: []string{"haproxy"}})
		testengine.Import(t, testengine.Image{Reference: "nginx:stable", Programs: []string{"nginx"}})
		testengine.Import(t, testengine.Image{Reference: "traefik:v3", Programs: []string{"traefik"}})
		testengine.Import(t, testengine.Image{Reference: "caddy:2", Programs: []string{"caddy"}})
		// This nginx starts only if the copied folder reaches its container.
		copied := t.TempDir()
		check(t, os.WriteFile(filepath.Join(copied, "main.conf"), []byte("daemon off; user root; # ${NOT_A_TEMPLATE}\n"), 0o644))
		byCommand := `
target "by command" {
  container {
    image       = "nginx:stable"
    working_dir = workdir
    entrypoint  = ["nginx", "-p", "./", "-c", "nginx.conf", "-e", "stderr"]
    folder "etc" { copy = ` + strconv.Quote(copied) + ` }
    file "nginx.conf" {
      content = <<-EOT
        include etc/main.conf; pid nginx.pid; events {}
        http {
          access_log off; client_body_temp_path b; proxy_temp_path p; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
          upstream o { %{for o in origins}server ${o.address}; %{endfor}keepalive 16; }
          server {
            listen ${listen.address}; add_header Bench-Generation ${generation};
            location / { proxy_pass http://o; proxy_http_version 1.1; proxy_set_header Connection ""; }
          }
        }
      EOT
    }
    reload {
      command = ["nginx", "-p", workdir, "-c", "nginx.conf", "-e", "stderr", "-s", "reload"]
    }
  }
}`
		o := trial{profile: oneReload + "retries = 1\n" + strings.Replace(outage, "300ms", "2s", 1), ramp: constant(200, "4s"), blocks: byCommand}.
			options(t, "haproxy", "nginx", "traefik", "caddy", "by command")
		o.Fleet = spec.Fleet{Runtime: spec.ContainerRuntime, NoPull: true}
		for name, r := range run(t, o) {
			if eventOf(t, r, "deploy").Fired != 1 || eventOf(t, r, "outage").Fired != 1 || r.Runtime != spec.ContainerRuntime {
				t.Errorf("%s ran as a %s, with %+v", name, r.Runtime, r.Events)
			}
			wantOutcome(t, r, analysis.Passed, "reload", "proof")
		}
	})
}

// testEventsOn has two generators, and stops an origin of the second origin host.
func testEventsOn(t *testing.T, f *testfleet.Fleet) {
	stop := event("outage", "stop_origin", "2500ms", `duration = "400ms"`, "origin = 2")
	o := on(f, trial{profile: oneReload + stop + callsAndAssets + slowOrigins, ramp: constant(180, "5s"), blocks: reloadable("known loss", bySignal)}.options(t, "known loss"))
	o.Profile.Connections = 20
	for i, h := range o.Fleet.Hosts {
		if h.Name == testfleet.Origin3 {
			o.Fleet.Hosts[i].Role = spec.GeneratorRole
		}
	}
	r := run(t, o)["known loss"]
	deploy, stopped := eventOf(t, r, "deploy"), eventOf(t, r, "outage")
	if deploy.Failed != refusedAtReload+droppedAtReload || stopped.Failed == 0 || deploy.Failed+stopped.Failed != r.Counts.Failures() {
		t.Errorf("got %+v and %+v, of the failures %v", deploy, stopped, r.Counts.Failed)
	}
	if calls := r.Mix[0].Counts.Scheduled; calls != 810 {
		t.Errorf("%d of the 900 requests were calls", calls)
	}
	wantOutcome(t, r, analysis.Passed, "reload", "proof")
	wantNoAddressOrKey(t, f, o.Dir)
}
