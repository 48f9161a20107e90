package trend

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// nightsOf has a run of target a for each rate. 0 is a failed one, and -1 a night without a run.
func nightsOf(rates ...float64) []Digest {
	var runs []Digest
	for night, rate := range rates {
		r := DigestResult{Subject: analysis.Subject{Target: "a"}, Fingerprint: "v1-a", Status: analysis.Failed, Version: "1"}
		if rate > 0 {
			r.Status, r.Figures = analysis.OK, map[analysis.Metric]DigestFigure{analysis.SustainedRPS: {Median: rate}}
		}
		if rate >= 0 {
			runs = append(runs, Digest{Started: time.Date(2026, 1, 1+night, 2, 0, 0, 0, time.UTC), Results: []DigestResult{r}})
		}
	}
	return runs
}

func rateLine(runs []Digest) Line {
	return Group(runs)[0].Targets[0].Lines[analysis.SustainedRPS]
}

func TestOnlyAMeasuredResultHasFiguresInADigest(t *testing.T) {
	for status, want := range map[analysis.Status]int{analysis.OK: 1, analysis.Degraded: 1, analysis.Invalid: 0, analysis.Failed: 0, analysis.Skipped: 0} {
		r := analysis.Report{Results: []analysis.Result{{Status: status, Spread: map[analysis.Metric]analysis.Spread{analysis.SustainedRPS: stats.NewSpread([]float64{1})}}}}
		if digest := DigestOf(r); len(digest.Results[0].Figures) != want || len(Group([]Digest{digest})) != want {
			t.Errorf("%s: %+v", status, digest)
		}
	}
}

func TestALineBreaksAtGaps(t *testing.T) {
	extra := nightsOf(9, 9, 9)
	extra = slices.Insert(extra, 1, Digest{Started: extra[0].Started.Add(time.Hour), Results: []DigestResult{{Subject: analysis.Subject{Target: "b"}, Fingerprint: "v1-a"}}})
	weekly := nightsOf(9, 9, 9, 9, 9)
	for i, week := range []int{0, 1, 2, 4, 5} {
		weekly[i].Started = time.Date(2026, 1, 1+7*week, 0, 0, 0, 0, time.UTC)
	}
	for name, c := range map[string]struct {
		runs []Digest
		want []int
	}{
		"a failed night":          {nightsOf(9, 9, 0, 9, 9), []int{3}},
		"a missed night":          {nightsOf(9, 9, -1, 9, 9), []int{2}},
		"a missed week":           {weekly, []int{3}},
		"a run of another target": {extra, nil},
	} {
		var got []int
		for _, p := range rateLine(c.runs).Points {
			if p.AfterGap {
				got = append(got, p.Step)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the line breaks before %v, want %v", name, got, c.want)
		}
	}
}

func TestTrendsKeepFingerprintsAndSharedMachinesApart(t *testing.T) {
	runs := nightsOf(1, 2, 3, 4)
	runs[1].Results[0].Fingerprint, runs[2].Results[0].Shared = "v1-b", true
	got := seq.Map(Group(runs), func(t Series) []int { return seq.Map(t.Steps, func(s Step) int { return s.Run }) })
	if diff := cmp.Diff([][]int{{0, 3}, {1}, {2}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestUpgradesSkipResultsWithoutFigures(t *testing.T) {
	runs := nightsOf(9, 0, 9, 9, 9)
	for i, version := range []string{"1", "broken", "1", "2", "2"} {
		runs[i].Results[0].Version = version
	}
	runs[4].Results[0].Build = "abc"
	if got := Group(runs)[0].Targets[0].Upgrades; !slices.Equal(got, []Upgrade{{2, 3}, {3, 4}}) {
		t.Errorf("got %v", got)
	}
}

func TestChangePointsOnSimulatedNights(t *testing.T) {
	const trials = 500
	for name, c := range map[string]struct {
		level  func(night int) float64
		want   []int
		enough int
	}{
		"no change":      {func(int) float64 { return 1 }, nil, 490},
		"two bad nights": {func(n int) float64 { return map[bool]float64{false: 1, true: 0.5}[n/2 == 20] }, nil, 490},
		"a loss of 10%":  {func(n int) float64 { return map[bool]float64{false: 1, true: 0.9}[n >= 60] }, []int{60}, 475},
		"a bad week":     {func(n int) float64 { return map[bool]float64{false: 1, true: 0.8}[n/7 == 5] }, []int{35, 42}, 475},
	} {
		random, right := rand.New(rand.NewPCG(1, 2)), 0
		for range trials {
			rates := make([]float64, 90)
			for n := range rates {
				rates[n] = 1000 * c.level(n) * (1 + 0.03*random.NormFloat64())
			}
			near := func(s Shift, night int) bool { return math.Abs(float64(s.Step-night)) <= 2 }
			if slices.EqualFunc(rateLine(nightsOf(rates...)).Shifts, c.want, near) {
				right++
			}
		}
		t.Logf("%s: right in %d of %d", name, right, trials)
		if right < c.enough {
			t.Errorf("%s: want %d", name, c.enough)
		}
	}
}

func TestTheLastMove(t *testing.T) {
	for name, c := range map[string]struct {
		rates []float64
		want  Move
	}{
		"the third night is slow":  {[]float64{99, 101, 20}, Move{Delta: -0.8, Finding: analysis.Regressed}},
		"one night is no spread":   {[]float64{100, 50}, Move{Delta: -0.5, Finding: analysis.TooFew}},
		"noisy nights":             {[]float64{80, 120, 100, 90, 110, 85}, Move{Delta: -0.15, Finding: analysis.Unchanged}},
		"clear but small":          {append(slices.Repeat([]float64{100}, 14), 96), Move{Delta: -0.04, Finding: analysis.Unchanged}},
		"after a change point too": {append(slices.Repeat([]float64{200}, 10), 100, 100, 100, 100), Move{Delta: 0, Finding: analysis.Unchanged}},
	} {
		got, ok := rateLine(nightsOf(c.rates...)).LastMove(figure.Sustained)
		got.Delta = stats.Tidy(got.Delta)
		if !ok || got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	bounded := rateLine(nightsOf(99, 101, 20))
	bounded.Points[2].AtLeast = true
	if got, _ := bounded.LastMove(figure.Sustained); got.Finding != analysis.Unchanged {
		t.Errorf("a lower bound that fell: got %+v", got)
	}
	if _, ok := rateLine(nightsOf(100)).LastMove(figure.Sustained); ok {
		t.Error("one point has a move")
	}
}
