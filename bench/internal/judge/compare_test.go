package judge_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func compared(t *testing.T, before, after analysis.Report) compare.Comparison {
	t.Helper()
	c, err := compare.Runs(before, after, compare.DefaultMinEffect)
	if err == nil {
		_, err = json.Marshal(c)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error says %q", text)
	}
	wantText(t, err.Error(), text)
}

func TestFindings(t *testing.T) {
	at := func(median float64) analysis.Result { return rated("a", around(median)...) }
	for name, test := range map[string]struct {
		old, now analysis.Result
		want     analysis.Finding
	}{
		"a loss":                         {at(100), at(90), analysis.Regressed},
		"a gain":                         {at(100), at(110), analysis.Improved},
		"significant but small":          {at(100), at(96), analysis.Unchanged},
		"exactly the minimum effect":     {at(100), at(95), analysis.Inconclusive},
		"large but not significant":      {rated("a", 60, 100, 110, 140), rated("a", 50, 80, 90, 150), analysis.Inconclusive},
		"equal medians of wild rounds":   {rated("a", 60, 90, 110, 140), rated("a", 50, 95, 105, 150), analysis.Inconclusive},
		"two equal lower bounds":         {with(at(100), heldBack), with(at(100), heldBack), analysis.LowerBound},
		"a lower bound at the old level": {at(100), with(at(101), keptUp), analysis.LowerBound},
		"a gain to a lower bound":        {at(100), with(at(150), heldBack), analysis.Improved},
		"all rounds equal":               {rated("a", 5, 5, 5, 5), rated("a", 5, 5, 5, 5), analysis.Unchanged},
		"equal within each side":         {rated("a", 5, 5, 5, 5), rated("a", 4, 4, 4, 4), analysis.Regressed},
		"zero on both sides":             {rated("a", 0, 0, 0, 0), rated("a", 0, 0, 0, 0), analysis.Unchanged},
		"four a side":                    {rated("a", 100, 101, 102, 103), rated("a", 50, 51, 52, 53), analysis.Regressed},
		"three a side":                   {rated("a", 100, 101, 102), rated("a", 50, 51, 52), analysis.TooFew},
		"one against six":                {at(100), rated("a", 50), analysis.TooFew},
		"a loss that the rig explains":   {at(100), with(at(50), heldBack), analysis.LowerBound},
		"a gain that the rig explains":   {with(at(50), heldBack), at(100), analysis.LowerBound},
		"a loss from a lower bound":      {with(at(100), heldBack), at(50), analysis.Regressed},
	} {
		c := compared(t, night(0, test.old), night(0, test.now))
		if got := c.Changes[0]; got.Finding != test.want || (got.P == nil) != (test.want == analysis.TooFew) || c.Passed() == (test.want == analysis.Regressed) {
			t.Errorf("%s: got %+v, want %s", name, got, test.want)
		}
	}
}

func TestTheChanceOfRoundsThatDoNotOverlap(t *testing.T) {
	c := compared(t, night(0, rated("a", around(100)...)), night(0, rated("a", around(80)...))).Changes[0]
	wantFigure(t, "p", c.P, 2.0/924, 1e-9) // two of the ways to choose six of twelve
	wantText(t, c.String(), "a (p, l): sustained rate fell 20%, from 100 req/s to 80 req/s (p = 0.0022)")
}

func TestComparingAnalysedRounds(t *testing.T) {
	run := func(capacity float64) analysis.Report {
		var turns []store.Turn
		for round := range 4 {
			turns = append(turns, honestTurn("a", capacity+100*float64(round)))
		}
		return night(0, reportOn(turns...)...)
	}
	got := map[analysis.Metric]analysis.Finding{}
	for _, c := range compared(t, run(12000), run(9000)).Changes {
		got[c.Metric] = c.Finding
	}
	delete(got, analysis.ErrorRate)
	if len(got) != 5 || got[analysis.SustainedRPS] != analysis.Regressed || got[analysis.LatencyP99] != analysis.Unchanged {
		t.Errorf("got %v", got)
	}
}

func TestWhatIsNotComparedIsNoted(t *testing.T) {
	timed := with(rated("slow", 1), func(r *analysis.Result) { r.Spread[analysis.LatencyP99] = stats.NewSpread([]float64{5}) })
	untimed := with(rated("slow", 1), func(r *analysis.Result) { r.NoReference = "did not hold" })
	c := compared(t,
		night(0, rated("gone", 1), rated("broke", 1), timed, rated("zero", 0)),
		night(3, rated("added", 1), with(rated("broke", 1), crashed), untimed, rated("zero", 2)))
	wantReasons(t, "notes", c.Notes,
		"unmatched: added (p, l) is not compared, since it is not in the old run", "failed: in the new run, broke (p, l) failed (it exited)",
		"no_figure: in the new run, slow (p, l) has no p99 latency (did not hold)", "from_zero: rose from 0 to 2 req/s",
		"unmatched: gone (p, l) is not compared, since it is not in the new run", "drift: 2026-01-02 and 2026-01-05")
	if c.Passed() || len(c.Changes) != 1 {
		t.Errorf("passed: %t, with %v", c.Passed(), c.Changes)
	}
}

func TestDifferentFingerprintsAreRefused(t *testing.T) {
	refusal := func(change edit) error {
		_, err := compare.Runs(night(0, resultOf(honestTurn("a", 9000))), night(0, resultOf(edited("a", 9000, change))), 0.05)
		return err
	}
	wantError(t, refusal(func(turn *store.Turn) { turn.Profile.Timeout *= 2; turn.Rig.Shared = true }), "profile.timeout (1s, then 2s), shared (false, then true)")
	wantError(t, refusal(func(turn *store.Turn) { turn.Profile.Name, turn.Profile.Connections = "q", 50 }), "profile.connections (100, then 50)")
	wantError(t, refusal(func(turn *store.Turn) { turn.Target = "b" }), "the old one has a, and the new one b")
	if err := refusal(func(turn *store.Turn) { turn.Profile.Name = "renamed" }); err != nil {
		t.Errorf("a new name alone is refused: %v", err)
	}
	withHeader := func(value string) analysis.Report {
		return night(0, resultOf(edited("a", 9000, func(turn *store.Turn) { turn.Profile.Request.Headers = map[string]string{"Accept": value} })))
	}
	_, err := compare.Runs(withHeader("x"), withHeader("y"), 0.05)
	wantError(t, err, "the request's header values or body")
	for _, effect := range []float64{-0.1, 5, math.NaN()} {
		_, err = compare.Runs(withHeader("x"), withHeader("x"), effect)
		wantError(t, err, "must be a share from 0 to 1")
	}
}

func TestTwoTargets(t *testing.T) {
	unlike := func(r *analysis.Result) {
		r.Scenario, r.Settings.Scenario = "s", &spec.Scenario{Unlike: "one also fsyncs"}
	}
	run := night(0, rated("a", around(100)...), rated("b", around(80)...), with(rated("a", 1), unlike), with(rated("b", 2), unlike), with(rated("c", 1), crashed))
	c, err := compare.Targets(run, run, "a", "b", 0.05)
	if err != nil || len(c.Changes) != 1 {
		t.Fatalf("got %+v, %v", c, err)
	}
	if got := c.Changes[0]; got.Target != "b" || got.Against != "a" || got.Delta != -0.2 || got.Finding != analysis.Regressed {
		t.Errorf("got %+v", got)
	}
	wantReasons(t, "notes", c.Notes, "unlike: one also fsyncs")
	_, err = compare.Targets(run, run, "a", "d", 0.05)
	wantError(t, err, `no target "d"; it has a, b, c`)
}

func TestDifferencesNeedNoRunAndShowNoSecret(t *testing.T) {
	before := analysis.Settings{Profile: *honestTurn("a", 1).Profile, Limits: spec.Limits{Name: "l", CPUs: 1}}
	after := before
	after.Limits, after.Profile.Name = spec.Limits{Name: "m", CPUs: 2}, "q"
	after.Profile.Request = spec.Request{Method: "GET", Path: "/1k?key=sesame", Headers: map[string]string{"X-Key": "sesame"}, Body: []byte("sesame")}
	got, _ := json.Marshal(analysis.Differences(before, after))
	want := `[{"field":"limits.cpus","old":"1","new":"2"},{"field":"profile.request.body"},{"field":"profile.request.headers.X-Key"},{"field":"profile.request.path"}]`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestAnInconclusiveChangeSaysHowManyRoundsWouldTell(t *testing.T) {
	needed := func(old, now analysis.Result) int {
		t.Helper()
		c := compared(t, night(0, old), night(0, now)).Changes[0]
		if c.Finding != analysis.Inconclusive {
			t.Errorf("got %s for %s", c.Finding, c)
		}
		return c.RoundsNeeded
	}
	scattered := func(median float64) analysis.Result { return rated("a", median-30, median-10, median+10, median+30) }
	// By Lehr's rule a t-test needs 16 times the variance, 667, over the square of the gap: 63, 24 and 8 rounds.
	for median, want := range map[float64]int{113: 67, 121: 27, 137: 11, 104: 0} {
		if got := needed(scattered(100), scattered(median)); got != want {
			t.Errorf("from 100 to %g: %d rounds, want %d", median, got, want)
		}
	}
	if got := needed(rated("a", 100, 100, 100, 100), rated("a", 100, 100, 150, 150)); got <= 4 {
		t.Errorf("%d rounds are no more than there were", got)
	}
}

func TestAChangeOfALowerBoundIsNoExactShare(t *testing.T) {
	at := func(median float64) analysis.Result { return rated("a", around(median)...) }
	wantText(t, compared(t, night(0, with(at(100), heldBack)), night(0, at(50))).Changes[0].String(), "fell at least 50%, from at least 100 req/s to 50")
	wantText(t, compared(t, night(0, at(100)), night(0, with(at(50), heldBack))).Changes[0].String(), "went from 100 req/s to at least 50")
}

func TestErrorRatesAreComparedInPoints(t *testing.T) {
	for _, test := range []struct {
		old, now, delta float64
		want            analysis.Finding
	}{
		{0, 0, 0, analysis.Unchanged},
		{0, 0.0005, 0.0005, analysis.Unchanged},
		{0.0001, 0.0009, 0.0008, analysis.Unchanged},
		{0, 0.004, 0.004, analysis.Regressed},
		{0.004, 0, -0.004, analysis.Improved},
		{0.2, 0.204, 0.004, analysis.Unchanged},
	} {
		c := compared(t, night(0, failing(test.old)), night(0, failing(test.now)))
		if got := c.Changes[1]; got.Metric != analysis.ErrorRate || got.Finding != test.want || got.Delta != test.delta || len(c.Notes) > 0 {
			t.Errorf("from %g to %g: got %s, %s, and %v", test.old, test.now, got.Finding, got, c.Notes)
		}
	}
	released := night(0, rated("a", around(100)...))
	wantReasons(t, "notes", compared(t, released, night(0, failing(0.001))).Notes)
	wantReasons(t, "notes", compared(t, released, night(0, failing(0.002))).Notes, "no_figure: in the old run, a (p, l) has no error rate")
}

func TestUnlikeMachinesAreInconclusive(t *testing.T) {
	c := compared(t,
		night(0, on("Xeon", rated("a", around(100)...)), on("Xeon", rated("b", around(100)...))),
		night(0, on("EPYC", rated("a", around(50)...)), on("EPYC", rated("b", around(100)...))))
	wantReasons(t, "notes", c.Notes, "unlike_machines: the old run ran on Xeon, and the new run on EPYC")
	if len(c.Changes) != 2 {
		t.Fatalf("got %v", c.Changes)
	}
	for _, got := range c.Changes {
		if got.Finding != analysis.Inconclusive || !got.UnlikeMachines || got.P != nil || got.RoundsNeeded != 0 {
			t.Errorf("got %#v", got)
		}
	}
}

func TestOfGatheredRunsTheLikeMachineIsCompared(t *testing.T) {
	old := night(0, on("EPYC", rated("a", around(200)...)), on("Xeon", rated("a", around(100)...)))
	if c := compared(t, old, night(0, on("Xeon", rated("a", around(100)...)))); c.Changes[0].Finding != analysis.Unchanged {
		t.Errorf("got %s, and %v", c.Changes[0], c.Notes)
	}
}
