package page

import (
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Production is two proxies and the baseline at a constant rate, under a mix, reloads and an outage.
func Production() analysis.Report {
	settings := RampSettings(20)
	p := &settings.Profile
	p.Ramp.From, p.Ramp.To, p.Reference.Rate, p.Request, p.Origins.Delay, p.Retries = 500, 500, 500, spec.Request{}, 20*time.Millisecond, 2
	p.Mix = []spec.MixEntry{{Name: "<calls>", Weight: 9, Request: spec.Request{Method: "GET", Path: "/1k"}}}
	p.Events = []spec.Event{
		{Name: "deploy", Action: spec.Reload, At: 2 * time.Second, Every: 3 * time.Second, Times: 3},
		{Name: "<outage>", Action: spec.StopOrigin, At: 14 * time.Second, Duration: 3 * time.Second},
	}
	measured := func(target string, rank int, cost float64, lost int64) analysis.Result {
		res := unmeasured(target, settings, analysis.OK, "", "")
		latency := &analysis.Percentiles{P50: 20400, P99: 23000 + int64(cost)}
		res.Rank, res.Rounds, res.SustainedRPS, res.Bottleneck, res.CPUPerRequest, res.Latency = &rank, 4, new(500.0), new(analysis.AtNone), &cost, latency
		res.Other = map[analysis.Metric]analysis.Value{"added_p50_us": {Value: 400}, analysis.EventFailed: {Value: float64(lost)}, "event_idle_races": {Value: 2}}
		res.Mix = []analysis.Entry{{Name: "<calls>", Counts: result.Counts{Scheduled: 10000, OK: 10000 - lost}, Latency: latency, AddedP50: new(int64(400))}}
		res.Events = []analysis.Event{
			{Name: "deploy", Action: spec.Reload, Fired: 3, IdleRaces: 2, Closed: 150, Peak: new(int64(61000)), Recovery: new(0.0)},
			{
				Name: "<outage>", Action: spec.StopOrigin, Fired: 1, Failed: lost, Recovery: new(3000.0), AtLeast: []string{"recovery_ms"},
				FailedBy: map[result.Class]int64{result.Status: lost}, Statuses: map[int]int64{502: lost},
			},
		}
		res.Checks = []analysis.CheckResult{{Check: "reload", Outcome: analysis.NotChecked, Evidence: "no reply had a Bench-Generation header"}}
		if lost == 0 {
			res.Events[1].FailedBy, res.Events[1].Statuses = nil, nil
		}
		for second := range 20 {
			res.Curve = append(res.Curve, analysis.Point{Seconds: float64(second) + 0.5, Offered: 500, Achieved: 500, P99: &latency.P99})
		}
		return res
	}
	direct := measured("direct", 0, 0, 0)
	direct.Kind, direct.Rank, direct.CPUPerRequest, direct.Events, direct.Other = spec.Direct, nil, nil, nil, nil
	return analysis.Report{Results: []analysis.Result{measured("thrifty", 1, 160, 12), measured("dear", 2, 420, 0), direct}}
}

func TestGoldenProduction(t *testing.T) {
	Golden(t, "production.txt", render(t, Table, Production()))
}

func TestThePageOfAConstantRateWithEvents(t *testing.T) {
	page := render(t, HTML, Production())
	for _, want := range []string{
		"<bdi>thrifty</bdi> <span>uses</span> <b>160 µs of CPU per request</b>", "The next, dear, uses 420 µs. The p99 latency is 23.2 ms for thrifty and 23.4 ms for dear.",
		"dear lost no requests and thrifty lost 12 requests, not counting idle races.", "12 requests failed with status 502", "&lt;outage&gt;</text>", `data-label="New config">not checked`,
		"Nothing shows that dear and thrifty applied every reload.",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(page, "<outage>") || strings.Contains(page, "<calls>") {
		t.Error("a name became markup")
	}
	g := groupsOf(Production())[0]
	if spans := g.charts(Pens{}.names(g))[0].Spans; len(spans) != 4 || spans[0].Width != 0 || spans[1].Label != "" || spans[3].At < 65 || spans[3].Width < 14 {
		t.Errorf("the firings are marked as %+v", spans)
	}
}

func TestAConstantRateWithoutFiguresHasNoColumnsOfARamp(t *testing.T) {
	broken := ReportOf(unmeasured("broken", Production().Results[0].Settings, analysis.Invalid, "errors", "it lost too many"))
	if table := render(t, Table, broken); !strings.Contains(table, "CPU/req") || strings.Contains(table, "sustained") {
		t.Error(table)
	}
}

func TestAPairByCostGivesTheHeadline(t *testing.T) {
	r := Production()
	pair := simulatedPair("thrifty", "dear", 0, 0.01, 0.01, 8)
	pair.Ranking, pair.ByCost = true, true
	pair.Costs = map[analysis.Metric]analysis.Ratio{analysis.CPUPerRequest: {Finding: analysis.Regressed, Interval: analysis.Interval{Change: new(1.0), Low: new(0.25), High: new(3.0)}}}
	g := group{Results: r.Results, settings: r.Results[0].Settings, pairs: []analysis.Pair{pair}}
	if h := g.headline(costUnit); h.Rest != "thrifty uses 50% less CPU per request than dear, between 20% and 75%" || g.neighbours().Rows[0].Said != "less CPU" {
		t.Errorf("got %+v", h)
	}
	g.pairs[0].ByCost = false
	if h := g.headline(costUnit); h.Subject != "thrifty" {
		t.Errorf("a pair of throughputs gives %+v", h)
	}
}
