package bench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestOptionsValidate(t *testing.T) {
	s, err := spec.Load("testdata/files.hcl")
	if err != nil {
		t.Fatal(err)
	}
	suite := s.Suites["files"]
	valid := func() bench.Options {
		return bench.Options{
			Targets: []spec.Target{s.Targets["reference"]}, Profile: s.Profiles["upload"],
			Limits: []spec.Limits{s.Limits[spec.DefaultLimits]}, Dir: filepath.Join(t.TempDir(), "results"),
		}
	}
	if err := valid().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*bench.Options){
		"there is no target":                func(o *bench.Options) { o.Targets = nil },
		`target "reference" is named twice`: func(o *bench.Options) { o.Targets = append(o.Targets, o.Targets...) },
		`limits "one_cpu" are named twice`:  func(o *bench.Options) { o.Limits = append(o.Limits, o.Limits...) },
		"not -1":                            func(o *bench.Options) { o.Rounds = -1 },
		"not 1001":                          func(o *bench.Options) { o.Rounds = 1001 },
		"such as 0.05":                      func(o *bench.Options) { o.MinEffect = 5 },
		"target of this run":                func(o *bench.Options) { o.Baselines = map[string]spec.Target{"nginx": s.Targets["haproxy"]} },
		"no earlier commit to search from":  func(o *bench.Options) { o.BisectTime = 1 },
		"cannot be taken under a suite":     func(o *bench.Options) { o.Profile, o.Suite, o.CPUProfile = spec.Profile{}, suite, true },
		"no folder":                         func(o *bench.Options) { o.Dir = "" },
		"host[0].role":                      func(o *bench.Options) { o.Fleet.Hosts = make([]spec.Host, 1) },
		"has sizes and no hosts":            func(o *bench.Options) { o.Fleet = s.Fleets["standard"] },
		"only a service":                    func(o *bench.Options) { o.Profile.Expect.Echo = "crc32" },
		"not both":                          func(o *bench.Options) { o.Suite = suite },
		"is for services":                   func(o *bench.Options) { o.Profile, o.Suite = spec.Profile{}, suite },
		"scenario":                          func(o *bench.Options) { o.Profile, o.Suite = spec.Profile{}, spec.Suite{Name: "empty"} },
		"connections":                       func(o *bench.Options) { o.Profile.Connections = 0 },
		"cpus":                              func(o *bench.Options) { o.Limits[0].CPUs = 0 },
		"kind":                              func(o *bench.Options) { o.Targets[0].Kind = "tunnel" },
	} {
		o := valid()
		spoil(&o)
		if err := o.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
			continue
		}
		_, err := bench.Run(t.Context(), o)
		if _, statErr := os.Stat(o.Dir); err == nil || statErr == nil {
			t.Errorf("%s: Run began all the same, and returned %v", want, err)
		}
	}
}
