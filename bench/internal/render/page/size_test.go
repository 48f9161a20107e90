package page

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// rawTurn is the stored form of a ramp whose last tenth is more than the target can do.
func rawTurn(target, windows int) store.Turn {
	settings := RampSettings(windows / 10)
	ramp, start := settings.Profile.Ramp, ReportOf().Started
	turn := store.Turn{
		Target: fmt.Sprintf("service-%02d", target), Kind: spec.Service, Round: 1, Started: start, Ending: store.Completed,
		Profile: &settings.Profile, Limits: settings.Limits, Rig: settings.Rig,
		Stages: []store.Stage{{Load: result.Load{Start: start, Offered: stage.ScheduleOf(ramp), Connected: 1000}}},
	}
	var recorder result.Recorder
	for i := range windows {
		scheduled := int64(ramp.From+(ramp.To-ramp.From)*(float64(i)+0.5)/float64(windows)) / 10
		ok := min(scheduled, int64(5400-20*target))
		for j := range 40 {
			recorder.Record(time.Duration(200+i/10+(target+j)*j) * time.Microsecond)
		}
		latency := recorder.Take()
		turn.Stages[0].Windows = append(turn.Stages[0].Windows, result.Window{Index: i, Latency: latency, Service: latency, Counts: result.Counts{
			Scheduled: scheduled, Sent: ok, OK: ok, Statuses: map[int]int64{200: ok}, Failed: map[result.Class]int64{result.Shed: scheduled - ok},
		}})
		elapsed := time.Duration(i) * result.WindowLength
		if i%5 == 0 {
			usage := store.Usage{CPU: elapsed * 96 / 100, Memory: int64(20+target)<<20 + int64(i)<<10}
			turn.Samples = append(turn.Samples, store.Sample{Role: spec.TargetRole, Time: start.Add(elapsed), Usage: usage})
		}
	}
	return turn
}

// BenchmarkReport runs from windows in memory to the page.
func BenchmarkReport(b *testing.B) {
	for _, c := range []struct{ targets, windows int }{{10, 3000}, {50, 600}, {50, 3000}} {
		b.Run(fmt.Sprintf("targets=%d/windows=%d", c.targets, c.windows), func(b *testing.B) {
			var turns []store.Turn
			for target := range c.targets {
				turns = append(turns, rawTurn(target, c.windows))
			}
			b.ReportAllocs()
			var page string
			for b.Loop() {
				var builder judge.Builder
				for _, turn := range turns {
					builder.Add(turn)
				}
				page = render(b, HTML, builder.Report())
			}
			if lines := strings.Count(page, `data-name="service-`); lines < 6*c.targets {
				b.Fatalf("the page has only %d lines", lines)
			}
			b.ReportMetric(float64(len(page)), "page-bytes")
		})
	}
}

// BenchmarkHTML is the page alone. 3,000 windows make 300 points.
func BenchmarkHTML(b *testing.B) {
	for name, r := range map[string]analysis.Report{
		"points=300": manyTargets(50, 300), "points=3000": manyTargets(50, 3000), "scenarios=20": manyScenarios(50, 20),
	} {
		b.Run("targets=50/"+name, func(b *testing.B) {
			b.ReportAllocs()
			var page string
			for b.Loop() {
				page = render(b, HTML, r)
			}
			b.ReportMetric(float64(len(page)), "page-bytes")
		})
	}
}

func manyScenarios(targets, scenarios int) analysis.Report {
	r := ReportOf()
	for i := range scenarios {
		scenario := simulatedScenarios()[i%2*3]
		scenario.Name += fmt.Sprint(i)
		for target := range targets {
			res := scenarioResult(fmt.Sprint("service-", target), float64(9000-100*target), scenario, 1)
			res.Rank = new(target + 1)
			r.Results = append(r.Results, res)
		}
	}
	return r
}

func cost(t *testing.T, r analysis.Report) (page, allocated uint64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	page = uint64(len(render(t, HTML, r)))
	render(t, Table, r)
	runtime.ReadMemStats(&after)
	return page, after.TotalAlloc - before.TotalAlloc
}

func TestCostGrowsLinearly(t *testing.T) {
	for name, fivefold := range map[string][2]analysis.Report{
		"targets":       {manyTargets(10, 300), manyTargets(50, 300)},
		"points":        {manyTargets(10, 600), manyTargets(10, 3000)},
		"suite targets": {manyScenarios(10, 4), manyScenarios(50, 4)},
		"scenarios":     {manyScenarios(4, 10), manyScenarios(4, 50)},
	} {
		smallPage, smallAllocated := cost(t, fivefold[0])
		page, allocated := cost(t, fivefold[1])
		if page > 5*smallPage || page > 2_500_000 || allocated > 6*smallAllocated {
			t.Errorf("five times the %s: the page goes from %d to %d bytes, and allocation from %d to %d", name, smallPage, page, smallAllocated, allocated)
		}
	}
}

func TestThinningALineKeepsItsDipsAndSpikes(t *testing.T) {
	points := make([]analysis.Point, 3000)
	for i := range points {
		points[i] = analysis.Point{Offered: float64(1000 + i), Achieved: 1000, Errors: 1}
	}
	points[1234].Achieved, points[2345].Errors = 7, 555
	charts := chartsOf(withCurve(points...))
	for i, want := range []string{"7", "555"} {
		if values := strings.Split(charts[i].Lines[0].Values, chart.Separator); len(values) > mostPoints || !slices.Contains(values, want) {
			t.Errorf("%s: %d points, want %d at most with %s among them", charts[i].ID, len(values), mostPoints, want)
		}
	}
}
