package bench

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/fingerprint"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// shortestSpec leaves out every setting that it can, and spells out the zeros that can be meant.
const shortestSpec = `
profile "p" {
  connections  = 4
  timeout      = "1s"
  warmup       = 0
  cooldown     = 0
  stop_early   = false
  error_budget = 0
  ramp {
    from     = 200
    to       = 60000
    duration = "30s"
  }
}
limits "l" {
  cpus   = 2
  memory = "1GiB"
}
target "t" {
process { command = ["x"] }
}
suite "s" {
  idle = 0
  fixture "tree" {
    files {
      count = 1
      size  = 1
      path  = "a"
    }
  }
  fixture "packed" {
    archive {
      of     = "tree"
      format = "zip"
    }
  }
  scenario "load" {
    load {
      connections  = 2
      duration     = "1s"
      warmup       = 0
      error_budget = 0
    }
  }
  scenario "task" {
    request { body = "a" }
    task {}
  }
}
fleet "f" {
  size "generator" {
    cores  = 2
    memory = "1GiB"
  }
  host "a" {
    role    = "generator"
    address = "192.0.2.1"
  }
  host "b" {
    role    = "generator"
    address = "192.0.2.2"
  }
  host "c" {
    role    = "target"
    address = "192.0.2.3"
  }
}`

func profileByHand() Options {
	return Options{
		Targets: []spec.Target{{Name: "t", Process: spec.Program{Source: "process { command = [\"x\"] }\n"}}},
		Profile: spec.Profile{Name: "p", Connections: 4, Ramp: spec.Ramp{From: 200, To: 60_000, Duration: 30 * time.Second}},
		Dir:     "results",
	}
}

func suiteByHand() Options {
	o := profileByHand()
	o.Targets[0].Kind, o.Profile = spec.Service, spec.Profile{}
	o.Limits = []spec.Limits{{Name: "l", CPUs: 2, Memory: 1 << 30}}
	o.Suite = spec.Suite{
		Name: "s",
		Fixtures: map[string]spec.Fixture{
			"tree":   {Groups: []spec.FileGroup{{Count: 1, Content: spec.Content{Size: 1}, Path: "a"}}},
			"packed": {Archive: &spec.Archive{Of: "tree", Format: "zip"}},
		},
		Scenarios: []spec.Scenario{
			{Name: "load", Load: &spec.ScenarioLoad{Connections: 2, Ramp: spec.Ramp{Duration: time.Second}}},
			{Name: "task", Request: spec.Request{Body: []byte("a")}, Task: &spec.Task{}},
		},
	}
	o.Fleet = spec.Fleet{
		Name:  "f",
		Sizes: map[spec.Role]spec.MachineSize{spec.GeneratorRole: {Cores: 2, Memory: 1 << 30}},
		Hosts: []spec.Host{
			{Name: "a", Role: spec.GeneratorRole, Login: spec.Login{Address: "192.0.2.1"}},
			{Name: "b", Role: spec.GeneratorRole, Login: spec.Login{Address: "192.0.2.2"}},
			{Name: "c", Role: spec.TargetRole, Login: spec.Login{Address: "192.0.2.3"}},
		},
	}
	return o
}

func loadShortestSpec(t *testing.T) *spec.Spec {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.hcl")
	if err := os.WriteFile(path, []byte(shortestSpec), 0o644); err != nil {
		t.Fatal(err)
	}
	s, err := spec.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func resolved(t *testing.T, o Options) Options {
	t.Helper()
	o, err := o.resolve()
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func wantSame[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestValuesBuiltByHandGetTheDefaultsOfASpec(t *testing.T) {
	s := loadShortestSpec(t)
	o := resolved(t, profileByHand())
	wantSame(t, o, Options{
		Targets: []spec.Target{s.Targets["t"]}, Profiles: []spec.Profile{s.Profiles["p"]}, Limits: []spec.Limits{s.Limits["one_cpu"]}, Rounds: 1, Dir: "results",
	})
	wantSame(t, o.Profiles[0].Reference, spec.Reference{Rate: 5000, Band: 0.5})
	wantSame(t, fingerprint.Of(fingerprint.Conditions{Profile: o.Profiles[0], Limits: o.Limits[0]}),
		fingerprint.Of(fingerprint.Conditions{Profile: s.Profiles["p"], Limits: s.Limits["one_cpu"]}))

	given := suiteByHand()
	o = resolved(t, given)
	wantSame(t, o.Suite, s.Suites["s"])
	wantSame(t, o.Limits, []spec.Limits{s.Limits["l"]})
	wantSame(t, o.Fleet, s.Fleets["f"])
	wantSame(t, given, suiteByHand()) // the caller's values are not written to
}

func TestDefaultsChangeNoValueOfASpec(t *testing.T) {
	s := loadShortestSpec(t)
	var all []Options
	for _, p := range s.Profiles {
		all = append(all, Options{Profiles: []spec.Profile{p}})
	}
	for _, suite := range s.Suites {
		all = append(all, Options{Suite: suite})
	}
	for _, o := range all {
		o.Targets, o.Limits, o.Fleet, o.Rounds = []spec.Target{s.Targets["direct"]}, []spec.Limits{s.Limits["l"]}, s.Fleets["standard"], 2
		got, err := o.withDefaults()
		if err != nil {
			t.Fatal(err)
		}
		wantSame(t, got, o)
	}
}

func TestDefaultsKeepWhatIsGiven(t *testing.T) {
	for given, want := range map[spec.Reference]spec.Reference{
		{Rate: 3000}:             {Rate: 3000, Band: 0.5},
		{Rate: 30_000}:           {Rate: 30_000, Band: 0.2},
		{Band: 0.1}:              {Rate: 20_000, Band: 0.1},
		{Rate: 300, Band: 0.001}: {Rate: 300, Band: 0.001},
	} {
		o := profileByHand()
		o.Profile.Reference = given
		wantSame(t, resolved(t, o).Profiles[0].Reference, want)
	}
	o := profileByHand()
	o.Profile.Objective.P99, o.Profile.Origins.Count, o.Profile.Timeout = time.Second, 2, time.Minute
	p := resolved(t, o).Profiles[0]
	wantSame(t, p.Objective, spec.Objective{P99: time.Second})
	wantSame(t, p.Origins.Count, 2)
	wantSame(t, p.Timeout, time.Minute)
}

func TestErrorsNeedNoSpecFile(t *testing.T) {
	ofAFile := regexp.MustCompile(`block|attribute|the spec|command line|body_file|--\w|\w:\d+[:,]`)
	scenario := func(c spec.Scenario) func(*Options) {
		return func(o *Options) {
			*o = suiteByHand()
			o.Suite.Scenarios = []spec.Scenario{c}
		}
	}
	for want, spoil := range map[string]func(*Options){
		"set Options.Profile or Options.Suite": func(o *Options) { o.Profile = spec.Profile{} },
		"set Options.Targets":                  func(o *Options) { o.Targets = nil },
		"set Options.Dir":                      func(o *Options) { o.Dir = "" },
		"Options.Targets[1] is empty":          func(o *Options) { o.Targets = append(o.Targets, spec.Target{}) },
		"Options.Limits[0] are empty":          func(o *Options) { o.Limits = make([]spec.Limits, 1) },
		"clear Profile.Reference":              func(o *Options) { o.Profile.Reference.Rate = 100 },
		"ramp.to must be from 0":               func(o *Options) { o.Profile.Ramp.To = math.Inf(1) },
		"ramp.to must be more than zero":       func(o *Options) { o.Profile.Ramp = spec.Ramp{} },
		"Set poisson to true":                  func(o *Options) { o.Profile.Ramp.Seed = 1 },
		"Set body or body_size":                func(o *Options) { o.Profile.Request.Chunked = true },
		"Set request.body or":                  func(o *Options) { o.Profile.Expect.Echo = "crc32" },
		"must not contain a comma":             func(o *Options) { o.Profile.Name = "a,b" },
		"A plain number counts bytes":          func(o *Options) { o.Limits = []spec.Limits{{Name: "l", CPUs: 1, Memory: 512}} },
		"Set process.source to HCL text":       func(o *Options) { o.Targets[0].Process.Source = "" },
		"of the form process { ... }":          func(o *Options) { o.Targets[0].Process.Source = "nginx -c nginx.conf" },
		"process.source, line 2: Unknown":      func(o *Options) { o.Targets[0].Process.Source = "process {\ncommand = [listn]\n}" },
		"vars must be a JSON object":           func(o *Options) { o.Targets[0].Process.Vars = "a = 1" },
		"needs git and ref, releases":          func(o *Options) { o.Targets[0].Source.Ref = "main" },
		"host[0].role":                         func(o *Options) { o.Fleet.Hosts = make([]spec.Host, 1) },
		"Give scenarios at least one":          func(o *Options) { o.Profile, o.Suite = spec.Profile{}, spec.Suite{Name: "s"} },
		"Set ramp.duration or requests":        scenario(spec.Scenario{Name: "a", Load: &spec.ScenarioLoad{Connections: 2}}),
		"a fixture that sets file":             scenario(spec.Scenario{Name: "a", Task: &spec.Task{}, Reply: spec.Reply{Fixture: "tree"}}),
	} {
		o := profileByHand()
		spoil(&o)
		if err := o.Validate(); err == nil || !strings.Contains(err.Error(), want) || ofAFile.MatchString(err.Error()) {
			t.Errorf("got %v; want %q, and nothing about a file", err, want)
		}
	}
}
