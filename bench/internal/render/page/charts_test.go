package page

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

func chartsOf(r analysis.Report) []chart.Chart { return newPage(r).Sections[0].Charts }

func withCurve(points ...analysis.Point) analysis.Report {
	res := unmeasured("a", RampSettings(10), analysis.OK, "", "")
	res.Curve = points
	return ReportOf(res)
}

func TestOnlyChartsWithDataAreDrawn(t *testing.T) {
	for name, c := range map[string]struct {
		report       analysis.Report
		want, xTitle string
	}{
		"ramp":        {EveryStatus(), "achieved p50 p99 cpu memory errors shed spectrum", "offered rate, req/s"},
		"constant":    {plainLoad(5000), "achieved p50 p99 spectrum", "time"},
		"closed loop": {plainLoad(0), "achieved p50 p99 spectrum", "time"},
		"one point":   {withCurve(analysis.Point{Offered: 10, Achieved: 10}), "achieved", "offered rate, req/s"},
		"all zero":    {withCurve(analysis.Point{}, analysis.Point{}), "", ""},
		"no point":    {withCurve(), "", ""},
		"not finite":  {withCurve(analysis.Point{Offered: math.Inf(1), Achieved: 1}, analysis.Point{Offered: 1, Achieved: math.NaN()}), "", ""},
	} {
		var ids []string
		for i, drawn := range chartsOf(c.report) {
			ids = append(ids, drawn.ID)
			if i == 0 && drawn.XTitle != c.xTitle {
				t.Errorf("%s: x axis is %q, want %q", name, drawn.XTitle, c.xTitle)
			}
		}
		if got := strings.Join(ids, " "); got != c.want {
			t.Errorf("%s: charts are %q, want %q", name, got, c.want)
		}
		if page := render(t, HTML, c.report); strings.Contains(page, "NaN") || strings.Contains(page, "Inf") {
			t.Errorf("%s: the page holds a number that is not finite", name)
		}
	}
}

func TestOnlyMeasuredTargetsAreDrawn(t *testing.T) {
	achieved := chartsOf(EveryStatus())[0]
	var lines, knees []string
	for _, l := range achieved.Lines {
		lines = append(lines, l.Name.Text)
	}
	for _, k := range achieved.Knees {
		knees = append(knees, k.Label)
	}
	if diff := cmp.Diff([]string{"direct", "go-reference", "envoy", "nginx", "haproxy"}, lines); diff != "" {
		t.Errorf("lines (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"go-reference", "envoy", "nginx", "haproxy"}, knees); diff != "" {
		t.Errorf("knees (-want +got):\n%s", diff)
	}
}

func TestAnAbsentReadingBreaksTheLine(t *testing.T) {
	f := chart.Frame{X: chart.FittedScale(0, 4, textfmt.Compact), Y: chart.FittedScale(0, 4, textfmt.Compact)}
	got := f.Path([]chart.Sample{{X: 0, Y: 0}, {X: 1, Y: 2}, {X: 2, Y: math.NaN()}, {X: 4, Y: 4}})
	if want := "M0 4000 1000 2000M4000 0z"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheAxisFitsTheTargetsAndNotTheBaseline(t *testing.T) {
	settings := RampSettings(120)
	achieved := chartsOf(ReportOf(Simulated("a", 1, 6000, settings), simulatedBaseline(95000, settings)))[0]
	if got := achieved.XTicks[len(achieved.XTicks)-1].Label; got != "10k" {
		t.Errorf("the last tick is %s, want 10k", got)
	}
	if !strings.Contains(achieved.Note, "past the edge") {
		t.Errorf("the note %q does not say that the baseline is cut", achieved.Note)
	}
}

func TestATargetKeepsItsPenAcrossSections(t *testing.T) {
	sections := newPage(ReportOf(append(uploads().Results, EveryStatus().Results...)...)).Sections
	if first, second := sections[0].Names[0], sections[1].Names[1]; first.Text != second.Text || first.Pen != second.Pen {
		t.Errorf("got %+v and %+v, want the same target and pen", first, second)
	}
}

func TestFiftyTargetsHaveFiftyPens(t *testing.T) {
	distinct := map[string]bool{}
	for _, pen := range NewPens(manyTargets(50, 1).Results) {
		distinct[pen] = true
		for class := range strings.FieldsSeq(pen) {
			if class != "d0" && !strings.Contains(ChartCSS, "."+class+" {") {
				t.Errorf("the style sheet has no class %s", class)
			}
		}
	}
	if len(distinct) != 50 {
		t.Errorf("got %d pens, want 50", len(distinct))
	}
}

func TestARingStandsAtTheSustainedRateAndNeverAboveTheDiagonal(t *testing.T) {
	at := func(offered float64) chart.Knee {
		res := Simulated("a", 1, 6000, RampSettings(120))
		res.KneeRPS, res.SustainedRPS = &offered, new(6000.0)
		return chartsOf(ReportOf(res))[0].Knees[0]
	}
	if above, on := at(3000), at(6000); above != on {
		t.Errorf("the ring is at %+v, want %+v", above, on)
	}
}
