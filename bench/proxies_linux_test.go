package bench_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	fairness "github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func wantOutcome(t *testing.T, r analysis.Result, want analysis.Outcome, checks ...spec.Check) {
	t.Helper()
	for _, name := range checks {
		if got := checkOf(r, name); got.Outcome != want {
			t.Errorf("%s: %s is %s (%s), want %s", r.Target, name, got.Outcome, got.Evidence, want)
		}
	}
}

// wantFair expects every request to have succeeded, and every check but the given ones to have passed.
func wantFair(t *testing.T, r analysis.Result, notChecked ...spec.Check) {
	t.Helper()
	wantFigure(t, r)
	if r.Counts.OK == 0 || r.Counts.OK != r.Counts.Scheduled {
		t.Errorf("%s: %d of %d requests succeeded: %v", r.Target, r.Counts.OK, r.Counts.Scheduled, r.Counts.Failed)
	}
	for _, declared := range fairness.All() {
		name := spec.Check(declared.Name)
		switch {
		case declared == fairness.Reloaded && !r.Settings.Profile.Has(spec.Reload):
		case slices.Contains(notChecked, name):
			wantOutcome(t, r, analysis.NotChecked, name)
		case name == "limits" && os.Geteuid() != 0:
		case strings.Contains(checkOf(r, name).Evidence, "overloaded from the first second"): // a busy machine
		default:
			wantOutcome(t, r, analysis.Passed, name)
		}
	}
}

func TestRealProxiesPassEveryCheck(t *testing.T) {
	need(t, "haproxy", "nginx", "traefik", "caddy")
	for _, c := range []struct {
		name, profile string
		notChecked    []spec.Check
	}{
		{"plain", "", []spec.Check{"upload", "access_log"}},
		{"TLS 1.3 with a log", "tls = \"1.3\"\naccess_log = true", []spec.Check{"upload"}},
		{"sized upload", sizedUpload, []spec.Check{"access_log"}},
		{"chunked upload over TLS 1.2 with a log", chunkedUpload + "tls = \"1.2\"\naccess_log = true", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := t.TempDir()
			for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
				t.Setenv(name, home)
			}
			o := trial{profile: c.profile}.options(t, "haproxy", "nginx", "traefik", "caddy", "reference")
			for name, r := range run(t, o) {
				wantFair(t, r, c.notChecked...)
				if !releaseNumber.MatchString(r.Version) {
					t.Errorf("%s has the version %q", name, r.Version)
				}
				if uploads := o.Profile.Request.BodySize > 0; (r.SustainedMBps != nil) != uploads {
					t.Errorf("%s: the upload rate is %v", name, r.SustainedMBps)
				}
			}
			if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
				t.Errorf("left in the user's home: %v, %v", left, err)
			}
		})
	}
}

func TestNginxOriginsProveNothing(t *testing.T) {
	need(t, "nginx")
	r := run(t, trial{profile: `origins = "nginx"`}.options(t, "reference"))["reference"]
	wantFair(t, r, "proof", "upload", "cache", "retry", "origin_share", "reuse", "access_log")
}

func TestDirect(t *testing.T) {
	r := run(t, trial{}.options(t, "direct"))["direct"]
	wantFair(t, r, "upload", "origin_share", "socket", "limits", "access_log")

	r = run(t, trial{profile: `tls = "1.3"`}.options(t, "direct"))["direct"]
	wantFair(t, r, "upload", "origin_share", "socket", "limits", "access_log")

	r = run(t, trial{profile: "tls = \"1.3\"\norigins = \"nginx\""}.options(t, "direct"))["direct"]
	wantNoFigure(t, r, analysis.Skipped, "without TLS", "skipped")
}

func TestHold(t *testing.T) {
	o := trial{profile: "hold = \"500ms\"\naccess_log = true"}.options(t, "reference")
	r := run(t, o)["reference"]
	wantFair(t, r, "upload")
	if r.Hold == nil || r.Hold.AchievedRPS == 0 {
		t.Fatalf("the hold is %+v", r.Hold)
	}
	turn := storedTurns(t, o.Dir)[0]
	hold := holdsOf(turn)[0]
	if rampEnd := turn.Stages[0].Start.Add(turn.Stages[0].Elapsed); len(hold.Windows) < 5 || !hold.Start.After(rampEnd) {
		t.Errorf("the hold has %d windows from %v, and the ramp ended at %v", len(hold.Windows), hold.Start, rampEnd)
	}
}

func TestTargetThatAnswersOnlyItsOwnName(t *testing.T) {
	tr := trial{profile: "request {\n headers = { Host = \"" + virtualHost + "\" }\n}", blocks: server(spec.Proxy, "one host only")}
	wantFigure(t, run(t, tr.options(t, "one host only"))["one host only"])
}

func holdsOf(turn store.Turn) []store.Stage {
	return slices.DeleteFunc(slices.Clone(turn.Stages), func(s store.Stage) bool { return s.Plan.Kind != stage.Hold })
}
