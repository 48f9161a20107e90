package judge_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func edited(target string, capacity float64, change edit) store.Turn {
	turn := honestTurn(target, capacity)
	change(&turn)
	return turn
}

func crash(turn *store.Turn) { turn.Ending = store.Crashed }

func wantRanking(t *testing.T, results []analysis.Result, want ...string) {
	t.Helper()
	var got []string
	for _, r := range results {
		line := r.Profile + " " + r.Limits + " " + r.Target
		if r.Rank != nil {
			line += fmt.Sprint(" #", *r.Rank)
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRanks(t *testing.T) {
	wantRanking(t, reportOn(
		edited("crash", 15000, crash), honestTurn("slow", 7000), baseline(unlimited), honestTurn("tie2", 9000),
		edited("cheat", 15000, breach(result.NoProof)), honestTurn("fast", 12000), honestTurn("tie1", 9000),
	), "p l fast #1", "p l tie1 #1", "p l tie2 #1", "p l slow #1", "p l direct", "p l cheat", "p l crash")
}

func TestOnlyEqualSettingsUnderEqualNamesRankTogether(t *testing.T) {
	wantRanking(t, reportOn(
		honestTurn("a", 7000),
		edited("a", 8000, func(turn *store.Turn) { turn.Profile.Name = "twin" }),
		edited("a", 9000, func(turn *store.Turn) { turn.Limits.Name = "twin" }),
		edited("c", 9000, func(turn *store.Turn) { turn.Profile.Timeout *= 2 }),
		honestTurn("b", 10000),
	), "p l b #1", "p l a #1", "twin l a #1", "p twin a #1", "p l c #1")
}

func TestRounds(t *testing.T) {
	fast, slow := honestTurn("a", 12000), honestTurn("a", 8000)
	r := reportOn(fast, edited("a", 7000, noCgroup), slow)[0]
	wantVerdict(t, r, analysis.Degraded, "limits_unenforced")
	wantFigure(t, "the median of three", r.SustainedRPS, 8000, 0)
	if r.Rounds != 3 || r.Counts.Scheduled != 3*200000 {
		t.Errorf("%d rounds with %d requests", r.Rounds, r.Counts.Scheduled)
	}
	wantFigure(t, "the median of two", reportOn(fast, slow)[0].SustainedRPS, 10000, 0)
	wantVerdict(t, reportOn(fast, edited("a", 9000, crash), slow)[0], analysis.Failed, "crashed")

	cheat := edited("a", 9000, breach(result.NoProof))
	r = reportOn(fast, edited("a", 9000, crash), cheat, cheat)[0]
	wantVerdict(t, r, analysis.Invalid, "proof", "crashed")
	if cell(r, "proof").Outcome != analysis.Broken {
		t.Errorf("the checks hide the round that cheated: %+v", r.Checks)
	}
}

func TestReportChangesNothing(t *testing.T) {
	var b judge.Builder
	late := honestTurn("a", 10000)
	late.Started = rampStart.Add(time.Hour)
	for _, turn := range []store.Turn{late, honestTurn("a", 10000), baseline(10500)} {
		b.Add(turn)
	}
	first := b.Report()
	if diff := cmp.Diff(first, b.Report()); diff != "" || !first.Started.Equal(rampStart) {
		t.Errorf("started %v; (-first +second):\n%s", first.Started, diff)
	}
}

func TestAReportHoldsNoHeaderValueOrBody(t *testing.T) {
	turn := honestTurn("a", 10000)
	turn.Profile.Request.Headers, turn.Profile.Request.Body = map[string]string{"X-Mine": "sesame"}, []byte("sesame")
	want := spec.Request{Method: "GET", Path: "/1k", Headers: map[string]string{"X-Mine": scrub.Hidden}, BodySize: 6}
	if diff := cmp.Diff(want, resultOf(turn).Settings.Profile.Request); diff != "" || turn.Profile.Request.Headers["X-Mine"] != "sesame" {
		t.Errorf("the turn now has %v; (-want +got):\n%s", turn.Profile.Request.Headers, diff)
	}
}

func TestAbsentFiguresAreNull(t *testing.T) {
	data, err := json.Marshal(resultOf(edited("a", 10000, crash)))
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq("rank sustained_rps best_window_rps slo_rps bottleneck latency_us cpu_per_request_us") {
		wantText(t, string(data), fmt.Sprintf("%q:null", name))
	}
}

func TestFingerprints(t *testing.T) {
	of := func(change edit) string { return resultOf(edited("a", 10000, change)).Fingerprint }
	// Stored results are compared by it. If a new field moves it, give that field omitzero.
	const golden = "v1-fbe187019d2be536"
	for name, change := range map[string]edit{
		"nothing": unchanged,
		"names": func(turn *store.Turn) {
			turn.Target, turn.Profile.Name, turn.Limits.Name, turn.Profile.Origins.Name = "w", "x", "y", "z"
		},
		"the outcome": crash,
		"which cores": func(turn *store.Turn) { turn.Rig.Hosts[0].CPUs = []int{7} },
		"empty for unset": func(turn *store.Turn) {
			p := turn.Profile
			p.Relax, p.Request.Headers, p.Request.Body, p.Origins.Process.Templates = []spec.Check{}, map[string]string{}, []byte{}, map[string]string{}
		},
	} {
		if got := of(change); got != golden {
			t.Errorf("changing %s gives %s, want %s", name, got, golden)
		}
	}
	seen := map[string]string{golden: "nothing"}
	for name, change := range map[string]edit{
		"connections":  func(turn *store.Turn) { turn.Profile.Connections++ },
		"ramp":         func(turn *store.Turn) { turn.Profile.Ramp.To++ },
		"reference":    func(turn *store.Turn) { turn.Profile.Reference.Rate++ },
		"header":       func(turn *store.Turn) { turn.Profile.Request.Headers = map[string]string{"Accept": "a"} },
		"header value": func(turn *store.Turn) { turn.Profile.Request.Headers = map[string]string{"Accept": "b"} },
		"body":         func(turn *store.Turn) { turn.Profile.Request.Body = []byte("a") },
		"body content": func(turn *store.Turn) { turn.Profile.Request.Body = []byte("b") },
		"relax":        func(turn *store.Turn) { turn.Profile.Relax = []spec.Check{"reuse"} },
		"origins":      func(turn *store.Turn) { turn.Profile.Origins.Count++ },
		"limits":       func(turn *store.Turn) { turn.Limits.CPUPeriod++ },
		"shared":       func(turn *store.Turn) { turn.Rig.Shared = true },
		"core count":   func(turn *store.Turn) { turn.Rig.Hosts[0].CPUs = []int{0, 3} },
		"architecture": func(turn *store.Turn) { turn.Rig.Hosts[1].Machine.Arch = "arm64" },
	} {
		got := of(change)
		if other, found := seen[got]; found {
			t.Errorf("changing %s and changing %s give one fingerprint", name, other)
		}
		seen[got] = name
	}
	bare := func(reference float64) string {
		return of(func(turn *store.Turn) {
			turn.External, turn.Limits, turn.Profile.Reference.Rate = true, spec.Limits{}, reference
		})
	}
	if bare(4000) != bare(5000) {
		t.Error("a bare load's fingerprint depends on what it measured")
	}
}

func TestARunThatStoppedBetweenTurnsFailsTheGate(t *testing.T) {
	placed := func(target string, run, turn int, later ...string) store.Turn {
		placed := honestTurn(target, 10000)
		placed.Place = store.Place{Run: rampStart.AddDate(0, 0, run), Turn: turn, Turns: 2, Later: later}
		return placed
	}
	var b judge.Builder
	b.Add(placed("a", 0, 1, "b"))
	b.Add(placed("b", 0, 2))
	whole := b.Report()
	wantRuling(t, compare.Gate(analysis.Gate{}, whole, nil, nil))
	b.Add(placed("c", 1, 1, "d"))
	wantRuling(t, compare.Gate(analysis.Gate{}, b.Report(), nil, nil), "incomplete: only 1 of 2 turns were begun, so turns are missing for d")
	if c, err := compare.Runs(whole, b.Report(), 0.05); err != nil || c.Passed() {
		t.Errorf("the comparison passed, or %v", err)
	}
}
