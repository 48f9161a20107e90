package spec_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestABenchmarkHoldsWhatItNames(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), files{"a.hcl": tunable + `
target "n" {
  extends  = "base"
  for_each = [2, 1]
  vars     = { workers = each.value }
}
benchmark "b" {
  targets    = ["n", "nginx"]
  profile    = ["quick", "c1k"]
  limits     = "half_cpu"
  fleet      = "standard"
  rounds     = 3
  baselines  = { n = "base" }
  history    = "site"
  min_effect = 0.02
  max_time   = "90s"
  gate {
    require = ["n", "base"]
    threshold {
      target = "n"
      metric = "error_rate"
      max    = 0
    }
  }
}
benchmark "fewer" {
  extends = "b"
  rounds  = null
  gate {
    controls = "nginx"
    threshold {
      metric = "p99_us"
      min    = 1
    }
  }
}
benchmark "suite" {
  suite     = "daemons"
  scenarios = "list-5000"
  task_runs = 2
  history   = "s3://bucket/prefix"
}`})
	s := load(t, dir)
	base, site := s.Targets["base"], filepath.Join(dir, "site")
	want := spec.Benchmark{
		Name: "b", Targets: []spec.Target{s.Targets["n-2"], s.Targets["n-1"], s.Targets["nginx"]},
		Profiles: []spec.Profile{s.Profiles["quick"], s.Profiles["c1k"]}, Limits: []spec.Limits{s.Limits["half_cpu"]}, Fleet: s.Fleets["standard"], Rounds: 3,
		Baselines: map[string]spec.Target{"n-1": base, "n-2": base}, History: site, MinEffect: 0.02, MaxTime: 90 * time.Second,
		Gate: spec.Gate{Require: []string{"n-2", "n-1", "base"}, History: site, Thresholds: []spec.Threshold{
			{Target: "n-2", Metric: "error_rate", Max: new(0.0)}, {Target: "n-1", Metric: "error_rate", Max: new(0.0)},
		}},
	}
	equal(t, s.Benchmarks["b"], want)
	want.Name, want.Rounds, want.Gate.Controls, want.Gate.Thresholds = "fewer", 0, []string{"nginx"}, []spec.Threshold{{Metric: "p99_us", Min: new(1.0)}}
	equal(t, s.Benchmarks["fewer"], want)

	suite := s.Benchmarks["suite"]
	equal(t, len(suite.Targets), len(s.Suites["daemons"].Targets))
	equal(t, [2]string{suite.History, suite.Gate.History}, [2]string{"", "s3://bucket/prefix"})
	chosen, _ := s.Suites["daemons"].Select([]string{"list-5000"}, nil)
	equal(t, len(suite.Suite.Scenarios), len(chosen.Scenarios))
	equal(t, suite.Suite.Scenarios[0].Task.Runs, 2)
	equal(t, s.Suites["daemons"], load(t).Suites["daemons"])
}

func TestBenchmarkMistakes(t *testing.T) {
	with := func(body string) string {
		return "benchmark \"b\" {\n" + body + "\ntargets = [\"base\"]\nprofile = \"p\"\n}\n" + tunable + profileWith("")
	}
	threshold := func(body string) string {
		return with("gate {\nthreshold {\n" + body + "\nmetric = \"p99_us\"\nmax = 1\n}\n}")
	}
	wantOneMessageEach(t, nil, []mistake{
		{text: threshold(`taget = "base"`), line: "4", want: `Did you mean "target"?`},
		{text: threshold(`target = "bsae"`), line: "4", want: `no target of that name. Did you mean "base"?`},
		{text: threshold(`profile = "q"`), line: "4", want: "no profile of that name"},
		{text: threshold(`scenario = "q"`), line: "4", want: "has no scenario"},
		{text: threshold(`limits = "half_cpu"`) + "limits \"one_cpu\" {\ncpus = 1\nmemory = \"1GiB\"\n}", line: "4", want: `Choose from "one_cpu"`},
		{text: with(`gate { require = ["nginx"] }`), line: "2", want: `gate.require names "nginx"`},
		{text: with(`gate { max_regression = 5 }`), line: "2", want: "such as 0.05 for 5%, not 5"},
		{text: with(`fleet = "lab"`), line: "2", want: `unknown fleet "lab"`},
		{text: with(`rounds = 0`), line: "2", want: "at least 1"},
		{text: with(`rounds = 1001`), line: "2", want: "from 1 to 1000"},
		{text: with(`limits = []`), line: "2", want: "must not be empty"},
		{text: with(`min_effect = 0`), line: "2", want: "share above 0"},
		{text: with(`task_runs = 2`), line: "2", want: "only for a suite"},
		{text: with(`baselines = { other = "base" }`), line: "2", want: `baselines names "other"`},
		{text: with(`baselines = { base = "other" }`), line: "2", want: `unknown target "other"`},
		{text: "benchmark \"b\" {\ntargets = [\"base\", \"base\"]\nprofile = \"p\"\n}" + tunable + profileWith(""), line: "2", want: `names "base" twice`},
		{text: `benchmark "b" { targets = ["base"] }` + tunable, line: "1", want: "profile is missing"},
		{text: `benchmark "b" { profile = "p" }` + "\n" + profileWith(""), line: "1", want: "targets is missing"},
	})
}
