package bench_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/history"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func readReport(t *testing.T, dir string) analysis.Report {
	t.Helper()
	report, err := bench.ReadReport(dir)
	check(t, err)
	return report
}

// staging returns a target that is a server of the test's, which wants its password, its path and its token, and all that must not be published of it.
func staging(t *testing.T) (spec.Target, []string) {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case user != "deploybot" || password != "open/sesame" || r.URL.Query().Get("token") != "quiet-token":
			http.Error(w, "who is that at "+r.Host, http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/login"):
			http.Error(w, "no "+strings.ReplaceAll(r.RequestURI, "-", "%2D"), http.StatusNotFound)
		case strings.HasSuffix(r.URL.Path, "/moved"):
			http.Redirect(w, r, "/elsewhere/hidden-wing2", http.StatusFound)
		case !strings.HasPrefix(r.URL.Path, "/hidden-wing/") || strings.HasSuffix(r.URL.Path, "/gone"):
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, "welcome")
		}
	}))
	s.EnableHTTP2, s.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	address := s.Listener.Addr().String()
	return spec.Target{
		Name: "staging", URL: "https://deploybot:open%2Fsesame@" + address + "/hidden-wing?token=quiet-token",
		CA: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})),
	}, []string{address, "deploybot", "sesame", "hidden-wing", "quiet-token"}
}

func TestATargetThatIsOnlyAURL(t *testing.T) {
	o := trial{profile: callsAndAssets + "protocol = \"http2\"\n"}.options(t)
	good, secrets := staging(t)
	untrusted, refused, closed := good, good, spec.Target{Name: "closed", URL: "http://deploybot:sesame@127.0.0.1:1/hidden-wing"}
	untrusted.Name, untrusted.CA = "untrusted", ""
	refused.Name, refused.URL = "refused", strings.Replace(good.URL, "open", "shut", 1)
	o.Targets, o.NoPairs = []spec.Target{good, untrusted, refused, closed}, false
	results := run(t, o)

	r := results["staging"]
	wantFigure(t, r)
	wantOutcome(t, r, analysis.NotChecked, "proof", "cache", "retry", "origin_share", "reuse", "socket", "limits")
	if r.Counts.OK != 120 || r.Mix[1].Counts.OK != 12 || r.CPUPerRequest != nil || r.PeakMemory != nil {
		t.Errorf("got %+v, with %+v", r.Counts, r.Figures)
	}
	wantNoFigure(t, results["untrusted"], analysis.Failed, "ca_file", "start_failed")
	wantNoFigure(t, results["closed"], analysis.Failed, "refused", "start_failed")
	wantNoFigure(t, results["refused"], analysis.Invalid, "401", "errors")

	site := t.TempDir()
	past, err := history.Open(t.Context(), site)
	check(t, err)
	_, err = past.Publish(t.Context(), history.Entry{Report: readReport(t, o.Dir), Shared: true})
	check(t, err)
	for _, dir := range []string{o.Dir, site} {
		wantNowhere(t, dir, append(secrets, "127.0.0.1")...)
	}
}

func TestASuiteOnAURL(t *testing.T) {
	o := suiteOptions(t)
	o.Suite = spec.Suite{Name: "pages"}
	for _, path := range []string{"/home", "/gone"} {
		o.Suite.Scenarios = append(o.Suite.Scenarios, spec.Scenario{
			Name: path[1:], Request: spec.Request{Path: path}, Reply: spec.Reply{Contains: "welcome"}, Load: &spec.ScenarioLoad{Connections: 2, Requests: 50},
		})
	}
	target, secrets := staging(t)
	o.Suite.Scenarios = append(o.Suite.Scenarios, spec.Scenario{Name: "moved", Request: spec.Request{Path: "/moved"}, Task: &spec.Task{Runs: 1}})
	locked := target
	locked.Name, locked.Application.Source = "locked", "application {\nstep \"login\" {\nrequest {\npath = \"/login\"\n}\n}\n}"
	o.Targets = []spec.Target{target, locked}
	results := runSuite(t, o)
	wantFigure(t, results["staging/home"])
	wantNoFigure(t, results["staging/gone"], analysis.Invalid, "404", "errors")
	wantNoFigure(t, results["staging/moved"], analysis.Failed, "302", "task_failed")
	wantNoFigure(t, results["locked/home"], analysis.Failed, "404", "start_failed")
	_, err := bench.Report(o.Dir)
	check(t, err)
	wantNowhere(t, o.Dir, append(secrets, "%2Dtoken", "elsewhere/")...)
}

func TestWhatAURLCannotDoIsRefused(t *testing.T) {
	for want, profile := range map[string]string{"neither reload it": oneReload, "asks for TLS": tls13} {
		o := trial{profile: profile}.options(t)
		o.Targets = []spec.Target{{Name: "staging", URL: "http://user:sesame@127.0.0.1:1"}}
		if err := o.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// testURLFrom measures an nginx on another host, which is no part of the fleet.
func testURLFrom(t *testing.T, f *testfleet.Fleet) {
	o := on(f, trial{}.options(t), testfleet.Generator)
	dir, err := f.Exec(testfleet.Target, "mktemp", "-d")
	check(t, err)
	dir = strings.TrimSpace(dir)
	const config = `pid pid; events {} http { access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
		server { listen 8099; return 200 up; } }`
	nginx := func(script string) {
		output, err := f.Exec(testfleet.Target, "sh", "-c", `cd "$1" && echo "$2" >conf && "$3" -p ./ -c conf -e log `+script+" >log 2>&1 || cat log", "sh", dir, config, testparts.Program(t, "nginx"))
		if err != nil || output != "" {
			t.Fatal(output, err)
		}
	}
	nginx("")
	defer func() {
		nginx("-s stop")
		// It removes its pid file last.
		_, err := f.Exec(testfleet.Target, "sh", "-c", `while [ -e "$1/pid" ]; do sleep 0.05; done; rm -r "$1"`, "sh", dir)
		check(t, err)
	}()
	host, _, _ := strings.Cut(on(f, o, testfleet.Target).Fleet.Hosts[0].Address, ":")
	o.Targets = []spec.Target{{Name: "balancer", URL: "http://" + host + ":8099"}}
	r := run(t, o)["balancer"]
	wantFigure(t, r)
	if rig := r.Settings.Rig; r.Counts.OK != 120 || len(rig.Hosts) != 1 || rig.Shared {
		t.Errorf("%d successes, on %+v", r.Counts.OK, rig)
	}
	wantNoAddressOrKey(t, f, o.Dir)
}
