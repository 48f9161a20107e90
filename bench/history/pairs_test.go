package history

import (
	"html"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// pairedNight is a night on which a lost 5% against its baseline.
func pairedNight(n int) Entry {
	e := night(n)
	r, side := e.Report.Results[0], analysis.Side{Status: analysis.OK}
	e.Report.Pairs = []analysis.Pair{{
		Base: "a@old", Target: r.Target, Profile: r.Profile, Limits: r.Limits, Fingerprint: r.Fingerprint, BaseSide: side, TargetSide: side,
		Ratio: analysis.Ratio{Interval: analysis.Interval{Change: new(-0.05), Low: new(-0.06), High: new(-0.04)}, Finding: analysis.Regressed},
	}}
	return e
}

func TestPairsAreKeptAndCleaned(t *testing.T) {
	e := pairedNight(1)
	p := &e.Report.Pairs[0]
	p.BaseSide.Version, p.BaseSide.Output = "91.2.3.4", "hunter2222"
	p.TargetSide.Checks = []analysis.CheckResult{{Evidence: "got API_KEY=hunter2222"}}
	p.Reasons, p.BaseSide.Reasons = []analysis.Reason{{Message: "no route to 192.0.2.7"}}, []analysis.Reason{{Message: "192.0.2.7 is slow"}}
	s := open(t, t.TempDir())
	publish(t, s, night(0), e)
	for name, text := range contents(t, s.location) {
		if strings.Contains(text, "192.0.2.7") || strings.Contains(text, "hunter2222") {
			t.Errorf("%s holds an address or a secret", name)
		}
	}
	if p.TargetSide.Checks[0].Evidence != "got API_KEY=hunter2222" || p.Reasons[0].Message != "no route to 192.0.2.7" {
		t.Error("the caller's report was changed")
	}
	if reports, err := s.Reports(t.Context(), 1); err != nil || *reports[0].Pairs[0].Change != -0.05 {
		t.Errorf("got %+v, %v", reports, err)
	}
	if front := html.UnescapeString(stored(t, s, frontPage)); !strings.Contains(front, "a: throughput −5.0% against a@old, between −6.0% and −4.0%.") {
		t.Error("the site lacks the loss")
	}
}

func TestOnlyAPairWithABaselineThatShowsSomethingIsCharted(t *testing.T) {
	for name, edit := range map[string]func(*analysis.Pair){
		"neighbours":  func(p *analysis.Pair) { p.Ranking = true },
		"no interval": func(p *analysis.Pair) { p.Low, p.High = nil, nil },
		"held back": func(p *analysis.Pair) {
			p.Finding, p.Reasons = analysis.Inconclusive, []analysis.Reason{{Code: analysis.HeldBack, Message: "why"}}
		},
	} {
		e := pairedNight(0)
		edit(&e.Report.Pairs[0])
		if strings.Contains(siteOf(t, e)[frontPage], `data-chart="ratio"`) {
			t.Errorf("a pair with %s is charted", name)
		}
	}
}

func TestAPairAloneIsRefused(t *testing.T) {
	e := pairedNight(0)
	e.Report.Results = nil
	_, err := open(t, t.TempDir()).Publish(t.Context(), e)
	wantError(t, err, "only a pair")
}
