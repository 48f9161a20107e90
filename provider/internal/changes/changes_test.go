package changes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/changes"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

func benchmark() spec.Benchmark {
	target := func(name string) spec.Target {
		program := func(block string) spec.Program {
			return spec.Program{Source: block + " {}\n", Vars: `{"workers":1,"token":"old"}`, Templates: map[string]string{"x.conf": "one\n  two\nthree\n"}}
		}
		return spec.Target{Name: name, Process: program("process"), Container: program("container")}
	}
	return spec.Benchmark{
		Name: "b", Targets: []spec.Target{target("a"), target("b")},
		Profiles: []spec.Profile{{Name: "p", Connections: 10, Request: spec.Request{Method: "GET", Path: "/"}, Events: []spec.Event{{Name: "deploy", At: time.Second}}}},
	}
}

func TestBetween(t *testing.T) {
	programs := func(b *spec.Benchmark, targets int, edit func(*spec.Program)) {
		for i := range targets {
			edit(&b.Targets[i].Process)
			edit(&b.Targets[i].Container)
		}
	}
	for want, edit := range map[string]func(*spec.Benchmark){
		"":                                       func(*spec.Benchmark) {},
		`profile "p": connections = 10 -> 20`:    func(b *spec.Benchmark) { b.Profiles[0].Connections = 20 },
		`profile "p": reference_rate = 0 -> 0.5`: func(b *spec.Benchmark) { b.Profiles[0].Reference.Rate = 0.5 },
		`profile "p": ramp.arrivals = unset -> "poisson"`:   func(b *spec.Benchmark) { b.Profiles[0].Ramp.Poisson = true },
		`profile "p": event["deploy"].at = "1s" -> "1m30s"`: func(b *spec.Benchmark) { b.Profiles[0].Events[0].At = 90 * time.Second },
		`profile "p": request.headers["X"] changes`:         func(b *spec.Benchmark) { b.Profiles[0].Request.Headers = map[string]string{"X": "public"} },
		`profile "p": request.headers changes`:              func(b *spec.Benchmark) { b.Profiles[0].Request.Headers = map[string]string{"sensitive": "4711"} },
		`profile "p": event["deploy"] is removed`:           func(b *spec.Benchmark) { b.Profiles[0].Events = nil },
		`baselines["a"] is added`:                           func(b *spec.Benchmark) { b.Baselines = map[string]spec.Target{"a": b.Targets[1]} },
		"rounds = unset -> 3":                               func(b *spec.Benchmark) { b.Rounds = 3 },
		`targets = "a", "b" -> "b"`:                         func(b *spec.Benchmark) { b.Targets = b.Targets[1:] },
		`target "a": url changes`:                           func(b *spec.Benchmark) { b.Targets[0].URL = "public" },
		`target "a": description = unset -> "public"`:       func(b *spec.Benchmark) { b.Targets[0].Description = "public" },
		`target "a": description changes`:                   func(b *spec.Benchmark) { b.Targets[0].Description = "from a sensitive variable" },
		"target \"a\": vars.token changes\ntarget \"a\": vars.workers = 1 -> 2": func(b *spec.Benchmark) {
			programs(b, 1, func(p *spec.Program) { p.Vars = `{"workers":2,"token":"new"}` })
		},
		"target \"a\", target \"b\": x.conf\n  - two\n  + 2": func(b *spec.Benchmark) {
			programs(b, 2, func(p *spec.Program) { p.Templates["x.conf"] = "one\n  2\nthree\n" })
		},
		`target "a": x.conf changes`: func(b *spec.Benchmark) {
			programs(b, 1, func(p *spec.Program) { p.Templates["x.conf"] = "from a sensitive variable" })
		},
	} {
		arguments := func(b spec.Benchmark) changes.Arguments {
			value, err := convert.Measurement.Encode(b).ToTerraformValue(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			return changes.Arguments{"benchmark": value, "rounds": tftypes.NewValue(tftypes.Number, nil)}
		}
		after := benchmark()
		edit(&after)
		public := map[string]bool{"public": true, "one\n  2\nthree\n": true, `{"workers":2,"token":"new"}`: true}
		if diff := cmp.Diff(want, strings.Join(changes.Between(arguments(benchmark()), arguments(after), public), "\n")); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
