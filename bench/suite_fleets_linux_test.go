package bench_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestSuiteOverSSH(t *testing.T) {
	f := testfleet.Start(t)
	o := on(f, suiteOptions(t, "sound"), testfleet.Generator, testfleet.Target)
	// Losing the link makes the whole instance run again.
	var restore func()
	o.Progress = func(p result.Progress) {
		if p.Phase == result.Reconnecting {
			restore()
		}
	}
	results := runSuite(t, during(o, "upload", func() { restore = f.Silence(testfleet.Target) }))
	wantEndings(t, o.Dir, "completed completed link_lost link_lost skipped completed completed completed completed skipped")
	wantSound(t, results, "sound")
	if r := results["sound/download"]; r.Rounds != 1 || !slices.Contains(codes(r), "repeated") {
		t.Errorf("%d rounds, with reasons %v", r.Rounds, r.Reasons)
	}
	wantNoSecret(t, o.Dir)
	wantNoAddressOrKey(t, f, o.Dir)

	left := func() []string {
		paths, _ := filepath.Glob(f.Path(testfleet.Target, "/tmp/bench-*")) // the pattern is valid
		return paths
	}
	if kept := left(); len(kept) != 1 || !strings.Contains(kept[0], "bench-fixtures-") {
		t.Errorf("the run left %v", kept)
	}
	if warnings, err := bench.Destroy(t.Context(), bench.Access{Fleet: o.Fleet}); err != nil || len(warnings) > 0 || len(left()) > 0 {
		t.Errorf("error %v, warnings %v, left %v", err, warnings, left())
	}

	t.Run("fixtures that do not fit are not built", func(t *testing.T) {
		defer f.LimitWork(testfleet.Target, 20<<20)()
		large := on(f, only(t, suiteOptions(t, "sound"), "download"), testfleet.Generator, testfleet.Target)
		large.Suite.Fixtures["small.bin"].File.Size = 12 << 20
		wantNoFigure(t, runSuite(t, large)["sound/download"], analysis.Failed, "not the target's fault: place the fixtures", "rig_failed")
		if built, _ := filepath.Glob(f.Path(testfleet.Target, "/tmp/bench-*/fixture-*")); len(built) > 0 {
			t.Errorf("it built %v", built)
		}
	})
}

func TestSuiteInContainers(t *testing.T) {
	testengine.Run(t, func(t *testing.T) {
		testengine.Import(t, testengine.Image{Reference: "box:test", Programs: []string{"docker"}})
		testengine.Docker(t, "network", "create", "--internal", "earlier")
		agents := map[string]func(*testing.T) string{
			"as root": func(*testing.T) string { return "" },
			// Such an agent can neither read nor remove what the container writes as root.
			"as an ordinary user": func(t *testing.T) string {
				socket := strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")
				check(t, os.Chmod(socket, 0o666))
				return unprivilegedAgent(t)
			},
		}
		for name, agent := range agents {
			t.Run(name, func(t *testing.T) {
				o := suiteOptions(t, "boxed")
				o.Fleet, o.Agent = spec.Fleet{Runtime: spec.ContainerRuntime, NoPull: true}, agent(t)
				results := runSuite(t, checkingTheKey(t, o))
				wantSound(t, results, "boxed")
				for _, scenario := range []string{"download", "upload"} {
					r := results["boxed/"+scenario]
					helper, measured := r.Services.Sides["helper"]
					if !measured || *helper.Heap == 0 || *r.Services.Total.Heap <= *r.Services.Target.Heap || *r.Instance.ImageSize == 0 {
						t.Errorf("%s has the services %+v", scenario, r.Services)
					}
				}
				networks := strings.Fields(testengine.Docker(t, "network", "ls", "--format", "{{.Name}}"))
				if slices.Contains(networks, "its-own") || !slices.Contains(networks, "earlier") {
					t.Errorf("the networks are %v", networks)
				}
				if left := testengine.Docker(t, "ps", "--all", "--quiet"); left != "" {
					t.Errorf("containers are left: %s", left)
				}
				wantNoWorkdir(t)
			})
		}
	})
}
