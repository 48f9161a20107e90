package bench_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestRealProxiesTakeEveryVar(t *testing.T) {
	need(t, "haproxy", "nginx", "traefik", "caddy")
	var blocks string
	for name, vars := range map[string]string{
		"nginx": `buffer_size = "16k", backlog = 511, main_config = "timer_resolution 100ms;", http_config = ["tcp_nodelay on;", "sendfile on;"],
			upstream_config = "zone origins 64k;", server_config = "server_tokens off;", location_config = "add_header Tuned yes;"`,
		"haproxy": `buffer_size = "32KiB", backlog = 511, global_config = "tune.maxaccept 50", defaults_config = "option dontlognull",
			frontend_config = "http-response set-header Tuned yes", backend_config = "option forwardfor"`,
		"caddy":     `buffer_size = 8192, server_config = "\"max_header_bytes\": 65536", proxy_config = "\"flush_interval\": -1"`,
		"traefik":   `static_config = "core:\n  defaultRuleSyntax: v3", entrypoint_config = "asDefault: true", service_config = "passHostHeader: true"`,
		"reference": "",
	} {
		blocks += "target \"tuned-" + name + "\" {\nextends = \"" + name + "\"\nvars = { workers = 2, pool = 64\n" + vars + " }\n}\n"
	}
	for _, r := range run(t, trial{blocks: blocks}.options(t, "tuned-nginx", "tuned-haproxy", "tuned-caddy", "tuned-traefik", "tuned-reference")) {
		wantFair(t, r, "upload", "access_log")
		if r.Vars["workers"] != "2" || r.Vars["pool"] != "64" {
			t.Errorf("%s recorded %v", r.Target, r.Vars)
		}
	}
}

func TestHAProxyChoosesItsOwnThreads(t *testing.T) {
	need(t, "haproxy")
	tr := trial{blocks: "target \"auto\" {\nextends = \"haproxy\"\nvars = { workers = \"auto\" }\n}"}
	wantFair(t, run(t, tr.options(t, "auto"))["auto"], "upload", "access_log")
}

func TestASweepOfTargetsAndProfilesSharesItsRounds(t *testing.T) {
	need(t, "nginx")
	o := trial{blocks: `target "n" {
	  extends  = "nginx"
	  for_each = ["8k", "4k"]
	  vars     = { buffer_size = each.value }
	}`}.options(t, "n-8k", "n-4k")
	secure := o.Profile
	secure.Name, secure.TLS = "secure", "1.3"
	b := spec.Benchmark{
		Name: "b", Targets: o.Targets, Profiles: []spec.Profile{o.Profile, secure}, Limits: o.Limits, Rounds: 2, NoPairs: true,
		Gate: spec.Gate{Thresholds: []spec.Threshold{{Target: "n-4k", Profile: "secure", Metric: "sustained_rps", Min: new(1e6)}}},
	}
	report, err := bench.Run(t.Context(), bench.Options{Benchmark: b, Dir: o.Dir})
	check(t, err)
	if len(report.Results) != 4 || report.Incomplete != "" || report.Results[0].Profile != "test" {
		t.Fatalf("got %d results, and %q", len(report.Results), report.Incomplete)
	}
	for _, r := range report.Results {
		wantFigure(t, r)
		if r.Rounds != 2 || r.Order[0].Turn > 4 || r.Order[1].Turn <= 4 || "n-"+r.Vars["buffer_size"] != r.Target || (len(r.Settings.TLS) > 0) != (r.Profile == "secure") {
			t.Errorf("%s has the order %v, the vars %v and the handshakes %v", r.Subject(), r.Order, r.Vars, r.Settings.TLS)
		}
	}
	configs, _ := filepath.Glob(filepath.Join(o.Dir, "turns/*n-8k/config/nginx.conf"))
	if len(configs) != 4 || slices.ContainsFunc(configs, func(path string) bool {
		text, _ := os.ReadFile(path)
		return !strings.Contains(string(text), "proxy_buffer_size 8192;")
	}) {
		t.Errorf("one of %v lacks its size", configs)
	}
	ruling, err := bench.Gate{Benchmark: b}.Judge(t.Context(), report)
	check(t, err)
	if f := ruling.Failures; len(f) != 1 || !strings.HasPrefix(f[0].Message, "n-4k (secure, test)") {
		t.Errorf("the gate failed on %v", f)
	}
}
