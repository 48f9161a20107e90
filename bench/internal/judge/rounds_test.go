package judge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func roundsAt(target string, capacities ...float64) (turns []store.Turn) {
	for i, capacity := range capacities {
		turns = append(turns, edited(target, capacity, func(turn *store.Turn) { turn.Round = i + 1 }))
	}
	return turns
}

func TestAnIntervalTakesSixRounds(t *testing.T) {
	rounds := []float64{9000, 12000, 8000, 10000, 11000, 15000}
	want := analysis.Spread{Rounds: rounds, Median: 10500, Min: 8000, Max: 15000, Low: new(8000.0), High: new(15000.0)}
	if diff := cmp.Diff(want, reportOn(roundsAt("a", rounds...)...)[0].Spread[analysis.SustainedRPS]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if five := stats.NewSpread(rounds[:5]); five.Low != nil || five.High != nil {
		t.Errorf("five rounds give %+v", five)
	}
	// By the binomial distribution, the second and ninth of ten hold the median in 97.9% of cases.
	if ten := stats.NewSpread([]float64{10, 9, 8, 7, 6, 5, 4, 3, 2, 1}); *ten.Low != 2 || *ten.High != 9 {
		t.Errorf("ten rounds give %g to %g", *ten.Low, *ten.High)
	}
}

func TestEachFigureIsItsOwnMedian(t *testing.T) {
	turns := roundsAt("a", 8000, 9000, 10000)
	for round, took := range []time.Duration{1500 * time.Microsecond, 2 * time.Millisecond, time.Millisecond} {
		for i := range turns[round].Stages[0].Windows {
			w := &turns[round].Stages[0].Windows[i]
			w.Latency = repeated(took, w.OK)
		}
	}
	if r := reportOn(turns...)[0]; *r.SustainedRPS != 9000 || r.Latency.P95 != 1500 {
		t.Errorf("got %g req/s and %+v", *r.SustainedRPS, r.Latency)
	}
	r := reportOn(roundsAt("a", 8000, 4000, 10000)...)[0]
	if _, found := r.Spread[analysis.LatencyP99]; found || r.Latency != nil {
		t.Errorf("the rounds that held the reference rate speak for all: %+v", r.Latency)
	}
	wantText(t, r.NoReference, "in 1 of 3 rounds")
}

func TestTies(t *testing.T) {
	results := reportOn(slices.Concat(
		roundsAt("a", 12000, 10000, 11000, 11500), roundsAt("b", 10500, 9000, 9800, 10200),
		roundsAt("c", 9500, 8500, 8800, 9200), roundsAt("d", 8000, 7000, 7400, 7700),
	)...)
	wantRanking(t, results, "p l a #1", "p l b #1", "p l c #1", "p l d #4")
	if !slices.Equal(results[1].Tied, []string{"a", "c"}) || results[3].Tied != nil {
		t.Errorf("b is tied with %v, and d with %v", results[1].Tied, results[3].Tied)
	}
	// With rounds enough for a test, one overlap is no tie.
	wantRanking(t, reportOn(slices.Concat(roundsAt("a", 9000, 9100, 9200, 9300, 8350), roundsAt("b", 8000, 8100, 8200, 8300, 8400))...), "p l a #1", "p l b #2")
}
