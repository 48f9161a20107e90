package site

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// pairedNights runs on two models of CPU in turn. Target a loses 5% in the last night, when the machine has a tenth of its speed.
func pairedNights(nights int) (runs []PastRun) {
	random := rand.New(rand.NewPCG(3, 1))
	for night := range nights {
		run := pastRun(night, pastResult("a", "1", 1000), pastResult("b", "1", 800))
		for i := range run.Results {
			r, change, finding := &run.Results[i], 0.004*random.NormFloat64(), analysis.Unchanged
			if night == nights-1 {
				r.Figures[analysis.SustainedRPS] = trend.DigestFigure{Median: 100}
				if i == 0 {
					change, finding = -0.05, analysis.Regressed
				}
			}
			r.CPUModels = compare.CPUModels{spec.TargetRole: fmt.Sprint("model ", night%2)}
			interval := analysis.Interval{Change: &change, Low: new(change - 0.01), High: new(change + 0.01)}
			r.Pair = &trend.DigestPair{Base: "<old>", Ratio: analysis.Ratio{Interval: interval, Finding: finding}}
		}
		runs = append(runs, run)
	}
	return runs
}

func TestRatiosAreChartedAcrossMachines(t *testing.T) {
	runs := pairedNights(20)
	front := newSite(runs).front()
	if got, want := firstScreen(runs), "Results: 2 ok. Some figures got worse.\n[worse] a: throughput −5.0% against <old>, between −6.0% and −4.0%."; got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
	c := front.Current[0].Ratios[0]
	if len(c.Links) != 20 || len(c.Marks) != 2 || strings.Count(c.Marks[0].Range, "M") != 20 || !strings.HasSuffix(c.Lines[1].Values, "|−5.0% (−6.0% to −4.0%)") {
		t.Errorf("got %+v", c)
	}
	for name, text := range siteOf(t, runs) {
		if strings.Contains(string(text), "<old>") {
			t.Errorf("a baseline's name is markup in %s", name)
		}
	}
}

func TestAViewHasTheRatiosOfItsOwnRuns(t *testing.T) {
	runs := pairedNights(crowdedRuns + 10)
	for night := range runs {
		for i := range runs[night].Results {
			r := &runs[night].Results[i]
			r.CPUModels = nil
			if night < 370 {
				r.Pair = nil
			}
		}
	}
	s := newSite(runs).series[0]
	for _, view := range s.views() {
		_, charts := s.ratioCharts(view, "")
		if (charts == nil) != (view.Label == "2026") || charts != nil && len(charts[0].Links) != 40 {
			t.Errorf("%s has %d charts", view.Label, len(charts))
		}
	}
}
