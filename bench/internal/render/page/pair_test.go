package page

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestGoldenPairs(t *testing.T) {
	r := PairInEachState()
	Golden(t, "pairs.txt", render(t, Table, r)+"\n"+render(t, Table, Overturned()))
	Golden(t, "pairs.md", render(t, Markdown, r))
	Golden(t, "pairs.html", ownParts(t, r))
}

// ownParts leaves out the parts of a page that the golden page has.
func ownParts(t *testing.T, r analysis.Report) string {
	shared := regexp.MustCompile(`(?s)<head>.*?</head>\n|<script>.*?</script>\n|<section class="part">\n<h3>(Fairness|Settings)</h3>.*?</section>\n`)
	return shared.ReplaceAllString(render(t, HTML, r), "")
}

func TestAHeadlineComesFromThePairs(t *testing.T) {
	const (
		apart    = "Measured one at a time, which is less exact, haproxy sustains 32,400 req/s and nginx 20,000 req/s."
		sure     = "The range is a 95% interval from 8 paired rounds."
		noWinner = "No clear winner between haproxy and nginx"
	)
	near := func(change, radius float64, reasons ...analysis.Reason) analysis.Report {
		return rankedBy(simulatedPair("nginx", "haproxy", change, radius, 0.01, 8, reasons...), simulatedPair("caddy", "nginx", 1.4, 0.2, 0.01, 5))
	}
	for name, c := range map[string]struct {
		report analysis.Report
		want   headline
	}{
		"as the ramps say": {near(0.04, 0.02), headline{Rest: "haproxy is 4% faster than nginx, between 2% and 6%", Detail: apart, Sure: sure}},
		"against the ramps": {Overturned(), headline{
			Rest:   "nginx is 4.2% faster than haproxy, between 2% and 6.4%",
			Detail: "Measured one at a time, which is less exact, nginx sustains 20,000 req/s and haproxy 32,400 req/s.", Sure: sure,
		}},
		"alike": {near(0.002, 0.005), headline{
			Rest: noWinner, Detail: "haproxy is between 0.3% slower and 0.7% faster than nginx. " + apart + " They rank above caddy.",
			Sure: sure + " Paired rounds show haproxy and nginx to be within 1% of each other.",
		}},
		"out of time": {near(0.01, 0.03, outOfTime), headline{
			Rest: noWinner, Detail: "haproxy is between 2% slower and 4% faster than nginx. " + apart + " They rank above caddy.",
			Sure: sure + " The paired rounds of haproxy and nginx ended before they settled the order.",
		}},
		"held back": {near(0.002, 0.005, rigBound), headline{
			Rest: "No clear winner among 3 targets", Detail: "haproxy sustains 32,400 req/s, nginx 20,000 req/s and caddy 9,000 req/s.",
			Sure: "In the paired rounds of haproxy and nginx, something other than the targets may have set the pace.",
		}},
		"by way of a third": {rankedBy(caddyIsLast(), simulatedPair("caddy", "nginx", 2.4, 0.2, 0.01, 5)), headline{
			Subject: "nginx", Verb: "sustains", Rest: "20,000 req/s", Detail: "It is ahead of haproxy.",
			Sure: "Their order is shown by the run's rounds, but they have no paired interval against each other.",
		}},
	} {
		if got := newPage(c.report).Sections[0].Headline; got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestOnlyAnOrderThatDiffersFromTheRatesIsExplained(t *testing.T) {
	for _, write := range []renderer{HTML, Table} {
		agreeing, overturned := render(t, write, rankedBy(caddyIsLast(), simulatedPair("nginx", "haproxy", 0.04, 0.02, 0.01, 8))), render(t, write, Overturned())
		const why = "The order is"
		if strings.Contains(agreeing, why) || !strings.Contains(overturned, why) || !strings.Contains(agreeing, "within 28%") {
			t.Errorf("got:\n%s\n%s", render(t, Table, Overturned()), agreeing[:min(len(agreeing), 2000)])
		}
	}
}

// Unlimited is a run on a machine that enforced no limits, and that was busy during one ramp and one side of a pair.
func Unlimited() analysis.Report {
	r := Overturned()
	unenforced := analysis.Reason{Code: "limits_unenforced", Message: "its limits were not enforced"}
	for i := range r.Results {
		r.Results[i].Status, r.Results[i].Reasons = analysis.Degraded, []analysis.Reason{unenforced}
	}
	for i := range r.Pairs {
		r.Pairs[i].BaseSide.Reasons, r.Pairs[i].TargetSide.Reasons = []analysis.Reason{unenforced}, []analysis.Reason{unenforced}
	}
	r.Results[1].Reasons = append(r.Results[1].Reasons, analysis.Reason{Code: "cores_busy", Message: "others took 17% of the ramp"})
	r.Pairs[0].BaseSide.Reasons = append(r.Pairs[0].BaseSide.Reasons, analysis.Reason{Code: "cores_busy", Message: "others took 23% of the rounds"})
	return r
}

func TestWhatHoldsForEveryTargetIsSaidOnce(t *testing.T) {
	for _, write := range []renderer{HTML, Table} {
		text := render(t, write, Unlimited())
		for _, once := range []string{"nginx, haproxy and caddy: limits_unenforced:", "its limits were not enforced", "17% of the ramp", "23% of the rounds"} {
			if n := strings.Count(text, once); n != 1 {
				t.Errorf("%q stands %d times in the like of:\n%s", once, n, render(t, Table, Unlimited()))
			}
		}
	}
	// One target that is spared leaves the reason with each of the others.
	r := Unlimited()
	r.Results[2].Reasons, r.Pairs = nil, nil
	if text := render(t, Table, r); strings.Count(text, "its limits were not enforced") != 2 || strings.Contains(text, "caddy: limits_unenforced") {
		t.Errorf("got:\n%s", text)
	}
}

func TestATieBelowTheWinnerIsExplainedOnce(t *testing.T) {
	r := rankedBy(simulatedPair("nginx", "haproxy", 0.6, 0.1, 0.01, 8), caddyIsLast(), simulatedPair("caddy", "nginx", 0.002, 0.005, 0.01, 8))
	for _, write := range []renderer{HTML, Table} {
		if text := render(t, write, r); strings.Count(text, "Rank 2 is shared by nginx and caddy. Paired rounds show") != 1 {
			t.Errorf("got the like of:\n%s", render(t, Table, r))
		}
	}
}

func TestPairsStayWithTheirOwnLimits(t *testing.T) {
	r := rankedBy(caddyIsLast())
	r.Pairs[0].Limits = "other"
	if s := newPage(r).Sections[0]; len(s.Neighbours.Rows) > 0 || s.RatesNote != "" {
		t.Errorf("got %+v and %q", s.Neighbours, s.RatesNote)
	}
}

func TestAPairThatWasHeldBackShowsNoThroughput(t *testing.T) {
	held := simulatedPair("nginx", "haproxy", 0.0077, 0.002, 0.01, 8, rigBound)
	for _, r := range []analysis.Report{{Pairs: []analysis.Pair{held}}, rankedBy(held)} {
		for _, write := range []renderer{HTML, Table, Markdown} {
			if text := render(t, write, r); strings.Contains(text, "+0.8%") || strings.Contains(text, "0.8% faster") || strings.Contains(text, "within 28%") {
				t.Errorf("got:\n%s", render(t, Table, r))
			}
		}
	}
}

func TestEveryIntervalLiesOnItsAxis(t *testing.T) {
	charts := []intervalChart{newPage(Overturned()).Sections[0].Neighbours.intervalChart}
	for _, s := range newPage(PairInEachState()).Pairs {
		charts = append(charts, s.Intervals)
	}
	for _, c := range charts {
		for _, r := range c.Rows {
			if r.IntervalAt == nil {
				continue
			}
			if !slices.IsSorted([]float64{1, r.IntervalAt.From, *r.ChangeAt, r.IntervalAt.To, 99}) || !slices.IsSorted([]float64{1, r.Band.From, 50, r.Band.To, 99}) ||
				math.Signbit(*r.ChangeAt-50) != math.Signbit(*r.interval.Change) {
				t.Errorf("%s of %s lies at %g in %+v, with the band at %+v", r.Title, r.Change, *r.ChangeAt, r.IntervalAt, r.Band)
			}
		}
	}
}

func TestMarkdownHoldsNothingThatATargetPrinted(t *testing.T) {
	const printed = "bad directive"
	if r := PairInEachState(); strings.Contains(render(t, Markdown, r), printed) || !strings.Contains(render(t, HTML, r), printed) {
		t.Error("what caddy printed belongs on the page alone")
	}
}

// awkwardPairs has awkward text in every string that a pair adds.
func awkwardPairs() analysis.Report {
	r := Overturned()
	r.Pairs = append(r.Pairs, PairInEachState().Pairs...)
	for i := range r.Results {
		r.Results[i].Target += awkward
		r.Results[i].Order = []analysis.Place{{Round: 1, Turn: i}}
	}
	for i := range r.Pairs {
		p, reasons := &r.Pairs[i], []analysis.Reason{{Code: awkward, Message: awkward}}
		p.Base, p.Target, p.Description, p.Reasons = p.Base+awkward, p.Target+awkward, awkward, append(p.Reasons, reasons...)
		p.TargetSide.Version, p.TargetSide.Output, p.TargetSide.Reasons = awkward, awkward, reasons
		p.TargetSide.Source, p.TargetSide.Images = result.Source{Ref: awkward, Commit: awkward}, []result.Image{{Reference: awkward}}
	}
	return r
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	text := strings.ReplaceAll(render(t, Markdown, awkwardPairs())+render(t, Markdown, awkwardCPU()), `\<`, "")
	for _, live := range []string{"<img", "@main", "\x1b"} {
		if strings.Contains(text, live) {
			t.Errorf("%q reached the Markdown", live)
		}
	}
}

func TestTheOrderOfTheTurnsIsShown(t *testing.T) {
	r, began := closeRace(2), time.Unix(1, 0)
	for i, turns := range [][2]int{{2, 6}, {3, 4}, {1, 5}} {
		r.Results[i].Order = []analysis.Place{{Run: began, Round: 1, Turn: turns[0]}, {Run: began, Round: 2, Turn: turns[1]}}
	}
	for _, write := range []renderer{HTML, Table} {
		if text := render(t, write, r); !strings.Contains(text, "round 1: caddy, haproxy, nginx") || !strings.Contains(text, "round 2: nginx, caddy, haproxy") {
			t.Errorf("got:\n%s", render(t, Table, r))
		}
	}
}
