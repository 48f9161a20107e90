package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const benchmarkParts = `
target "site" { url = "http://127.0.0.1:1" }
fleet "lab" {
  host "load" {
    role    = "generator"
    address = "192.0.2.1"
  }
  host "proxy" {
    role    = "target"
    address = "192.0.2.2"
  }
}
`

func benchmarkOf(t *testing.T, body string, blocks ...string) spec.Benchmark {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.hcl")
	if err := os.WriteFile(path, []byte("benchmark \"b\" {\n"+body+"\n}\n"+benchmarkParts+strings.Join(blocks, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := spec.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return s.Benchmarks["b"]
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func TestAGateThatCanNeverPassIsRefused(t *testing.T) {
	for _, c := range []struct{ workload, targets, threshold, want string }{
		{`profile = "c1k"`, `"nginx"`, `metric = "p98_us"`, "no metric is named"},
		{`profile = "c1k"`, `"nginx"`, `metric = "startup_ms"`, "has no such figure. It has sustained_rps,"},
		{`profile = "c1k"`, `"nginx"`, `metric = "event_failed"`, "has no such figure"},
		{`profile = "c1k"`, `"nginx"`, `metric = "sustained_mb_per_s"`, "has no such figure"},
		{`profile = "c1k"`, `"nginx"`, `metric = "connect_p99_us"`, "has no such figure"},
		{`profile = "c1k"`, `"nginx"`, `metric = "error_rate.api"`, `"api" in error_rate.api is not the name of an entry`},
		{`profile = "c1k"`, `"direct"`, `metric = "p99_us"`, "matches no result"},
		{`profile = "c1k"`, `"nginx", "site"`, `metric = "cpu_per_request_us"`, "can never be met by site"},
		{`profile = "reload"`, `"nginx"`, `metric = "knee_rps"`, "has no such figure"},
		{`profile = ["c1k", "reload"]`, `"nginx"`, "metric = \"reload_ms\"\nprofile = \"c1k\"", "has no such figure"},
		{`profile = ["c1k", "reload"]`, `"nginx"`, `metric = "reload_ms"`, ""},
		{`profile = "upload"`, `"nginx"`, `metric = "sustained_mb_per_s"`, ""},
		{`profile = "c1k"`, `"nginx", "site"`, "metric = \"cpu_per_request_us\"\ntarget = \"nginx\"", ""},
		{`suite = "daemons"`, `"featherwings"`, `metric = "task_mb_per_s"`, ""},
		{`suite = "panels"`, `"pelican"`, `metric = "task_mb_per_s"`, "has no such figure"},
	} {
		b := benchmarkOf(t, c.workload+"\ntargets = ["+c.targets+"]\ngate {\nthreshold {\nmax = 0.5\n"+c.threshold+"\n}\n}")
		wantRefusal(t, ValidateBenchmark(b), c.want)
	}
	b := benchmarkOf(t, "profile = \"c1k\"\ntargets = [\"nginx\"]\ngate { metrics = [\"reload_ms\"] }")
	wantRefusal(t, ValidateBenchmark(b), "which no result of this workload can have")

	b.Gate = spec.Gate{}
	misspelt := Gate{Gate: analysis.Gate{Thresholds: []analysis.Threshold{{Target: "ngnix", Metric: analysis.ErrorRate, Max: new(0.0)}}}}
	wantRefusal(t, misspelt.Foresee(Options{Benchmark: b, Dir: "."}), `names the target "ngnix", and the run has nginx`)
}

func TestABenchmarkRunsOnlyOnItsFleet(t *testing.T) {
	on := func(fleet string) spec.Benchmark {
		return benchmarkOf(t, "profile = \"c1k\"\ntargets = [\"nginx\"]\nfleet = "+fleet)
	}
	lab, local, standard, anywhere := on(`"lab"`), on(`"local"`), on(`"standard"`), on("null")
	moved, keyed, made, contained := lab.Fleet, lab.Fleet, lab.Fleet, lab
	moved.Hosts = []spec.Host{lab.Fleet.Hosts[0], {Name: "proxy", Role: spec.TargetRole, Login: spec.Login{Address: "192.0.2.3:22"}}}
	keyed.Name, keyed.BootTimeout = "ssh", 1e9
	standard.Fleet.Sizes = map[spec.Role]spec.MachineSize{spec.TargetRole: standard.Fleet.Sizes[spec.TargetRole], spec.GeneratorRole: standard.Fleet.Sizes[spec.GeneratorRole]}
	made.Sizes, contained.Fleet.Runtime = standard.Fleet.Sizes, spec.ContainerRuntime
	for _, c := range []struct {
		benchmark spec.Benchmark
		given     spec.Fleet
		hosts     int
		refusal   string
	}{
		{lab, spec.Fleet{}, 2, ""},
		{lab, keyed, 2, ""},
		{anywhere, lab.Fleet, 2, ""},
		{anywhere, spec.Fleet{}, 0, ""},
		{standard, made, 2, ""},
		{lab, local.Fleet, 0, "is this machine"},
		{lab, moved, 0, "has other hosts"},
		{local, lab.Fleet, 0, "has other hosts"},
		{contained, lab.Fleet, 0, "another runtime"},
		{standard, spec.Fleet{}, 0, "has sizes and no hosts"},
		{standard, local.Fleet, 0, "is this machine"},
		{standard, lab.Fleet, 0, "has other sizes"},
	} {
		plan, err := Options{Benchmark: c.benchmark, Fleet: c.given, Dir: "."}.Plan()
		wantRefusal(t, err, c.refusal)
		wantSame(t, len(plan.Fleet.Hosts), c.hosts)
	}
	wantRefusal(t, ValidateBenchmark(standard), "")
	wantRefusal(t, Options{Benchmark: lab, Rounds: 2, Dir: "."}.Validate(), "change the fields of Options.Benchmark")
}

func planOf(t *testing.T, body string, blocks ...string) Plan {
	t.Helper()
	plan, err := Options{Benchmark: benchmarkOf(t, body, blocks...), Dir: "."}.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestAPlanCountsTurnsAndTime(t *testing.T) {
	// A turn of c1k has 2 s of warm-up, 300 of ramp and 8 of cooldown. One of quick has 32 s. Each takes a second more to start and stop.
	for body, want := range map[string]string{
		"targets = [\"haproxy\", \"nginx\"]\nprofile = \"c1k\"\nrounds = 3":                                                            "6 turns, about 31 min; then 1 pair, up to 2 min",
		"targets = [\"nginx\", \"site\", \"direct\"]\nprofile = [\"c1k\", \"c100\"]\nlimits = [\"one_cpu\", \"two_cpus\"]\nrounds = 2": "20 turns, about 1 h 44 min",
		"targets = [\"nginx\"]\nprofile = \"quick\"\nbaselines = { nginx = \"haproxy\" }\nmax_time = \"30s\"\nbisect_time = \"20m\"":   "1 turn, about 33 s; then 1 pair, up to 30 s; and after a regression, up to 20 min to bisect",
		// A CPU profile is a turn of 12 s, and for a pair eight of 3 s.
		"targets = [\"nginx\"]\nprofile = \"quick\"\nbaselines = { nginx = \"haproxy\" }\nmax_time = \"30s\"\ncpu_profile = true": "2 turns, about 46 s; then 1 pair, up to 54 s",
	} {
		wantSame(t, planOf(t, body).String(), want)
	}
}

func TestWhichChangesBreakATrend(t *testing.T) {
	const usual = "targets = [\"haproxy\", \"nginx\"]\nprofile = \"p\"\n"
	profile := func(settings string) string { return "profile \"p\" {\nextends = \"c1k\"\n" + settings + "\n}" }
	token := func(value string) string {
		return profile("request { headers = { Authorization = \"" + value + "\" } }")
	}
	before := planOf(t, usual, token("old"))
	for _, c := range []struct {
		after Plan
		want  string
	}{
		{planOf(t, usual+"rounds = 5", token("new"), "target \"nginx\" {\nextends = \"nginx\"\nvars = { workers = 2 }\n}"), ""},
		{planOf(t, usual, profile("")), "It breaks the trends of haproxy and nginx under p (one_cpu): new results"},
		{planOf(t, usual, token("old"), "limits \"one_cpu\" {\ncpus = 1\nmemory = \"1GiB\"\n}"), "It breaks the trends of haproxy and nginx"},
		{planOf(t, "targets = [\"caddy\", \"nginx\"]\nprofile = \"p\"", token("old")), "It ends the trends of haproxy under p (one_cpu), which"},
		{planOf(t, usual+`fleet = "lab"`, token("old")), "the fleet has other roles or machines"},
	} {
		if got := strings.Join(c.after.BrokenTrends(before), "|"); !strings.Contains(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "|") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAGateNeedsItsBenchmarksRunAndDoubtsWithoutAPast(t *testing.T) {
	b := benchmarkOf(t, "targets = [\"nginx\"]\nprofile = \"c1k\"\ngate { max_regression = 0.05 }")
	run, err := ReadReport("testdata/format1")
	if err != nil {
		t.Fatal(err)
	}
	gate := Gate{Benchmark: b}
	_, err = gate.Judge(t.Context(), run)
	wantRefusal(t, err, `this is not a run of benchmark "b": it lacks 1 result, such as that of nginx (c1k, one_cpu)`)

	run.Results = run.Results[:1]
	run.Results[0].Target, run.Results[0].Profile, run.Results[0].Suite, run.Results[0].Scenario, run.Results[0].Limits = "nginx", "c1k", "", "", "one_cpu"
	ruling, err := gate.Judge(t.Context(), run)
	if err != nil || len(ruling.Doubts) == 0 || !strings.Contains(ruling.Doubts[0].Message, "no baseline and no history") {
		t.Errorf("got %+v, %v", ruling.Doubts, err)
	}
	if len(gate.Warnings(Options{Benchmark: b, Dir: "."})) != 1 {
		t.Error("nothing warns of it beforehand")
	}
}
