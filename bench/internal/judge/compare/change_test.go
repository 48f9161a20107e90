package compare

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var firstNight = time.Date(2026, 1, 1, 2, 0, 0, 0, time.UTC)

// inRounds is a result of a run that began on a day, with a rate for each round.
func inRounds(target string, day int, rates ...float64) analysis.Result {
	r := analysis.Result{
		Target: target, Kind: spec.Proxy, Profile: "p", Limits: "l", Fingerprint: "f", Status: analysis.OK, Rounds: len(rates),
		Spread: map[analysis.Metric]analysis.Spread{analysis.SustainedRPS: stats.NewSpread(rates)},
	}
	for i := range rates {
		r.Order = append(r.Order, analysis.Place{Run: firstNight.AddDate(0, 0, day), Round: i + 1})
	}
	return r
}

func TestSameRounds(t *testing.T) {
	a, unordered := inRounds("a", 0, 1, 2), inRounds("b", 0, 1, 2)
	unordered.Order = nil
	for name, c := range map[string]struct {
		a, b analysis.Result
		want bool
	}{
		"two targets of a run":  {a, inRounds("b", 0, 3, 4), true},
		"one target":            {a, a, false},
		"two runs":              {a, inRounds("b", 1, 3, 4), false},
		"one round":             {inRounds("a", 0, 1), inRounds("b", 0, 1), false},
		"a round more":          {a, inRounds("b", 0, 3, 4, 5), false},
		"an order not recorded": {a, unordered, false},
	} {
		if got := SameRounds(c.a, c.b); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestTheSameRoundsShowALossThatDriftHides(t *testing.T) {
	change := func(day int, rates ...float64) analysis.Change {
		run := analysis.Report{Results: []analysis.Result{inRounds("a", 0, 100, 200, 140, 90, 180, 120), inRounds("b", day, rates...)}}
		c, err := Targets(run, run, "a", "b", DefaultMinEffect)
		if err != nil {
			t.Fatal(err)
		}
		return c.Changes[0]
	}
	slower := []float64{90, 181, 125, 81, 163, 108}
	if c := change(0, slower...); !c.Paired || c.Finding != analysis.Regressed || math.Abs(c.Delta+0.1) > 0.005 || !strings.Contains(c.Description, "round by round") {
		t.Errorf("in the same rounds: %+v", c)
	}
	if c := change(1, slower...); c.Paired || c.Finding != analysis.Inconclusive {
		t.Errorf("in other rounds: %+v", c)
	}
	if c := change(0, 101, 199, 140, 90, 181, 119); c.Finding != analysis.Unchanged {
		t.Errorf("with equal rates: %+v", c)
	}
	if c := change(0, 0, 181, 125, 81, 163, 108); c.Paired {
		t.Errorf("a rate of 0 has no ratio: %+v", c)
	}
}
