package page

import (
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestHeadlineClaimsOnlyWhatWasMeasured(t *testing.T) {
	target := func(name string, rate float64, bottleneck analysis.Bottleneck) analysis.Result {
		return analysis.Result{Target: name, Status: analysis.OK, Rounds: 4, Figures: analysis.Figures{SustainedRPS: &rate, Bottleneck: &bottleneck}}
	}
	// open gives two results one rank.
	open := func(rounds int, first, second analysis.Result) []analysis.Result {
		first.Rounds, first.Tied, second.Rounds, second.Tied = rounds, []string{second.Target}, rounds, []string{first.Target}
		return []analysis.Result{first, second}
	}
	a, b := target("a", 1200, analysis.AtTarget), target("b", 1000, analysis.AtTarget)
	once := a
	once.Rounds = 1
	const (
		ahead    = "The figures are medians of 4 rounds. The rounds show that the lead is more than noise."
		alone    = "The figures are medians of 4 rounds."
		noWinner = "No clear winner between a and b"
		both     = "a sustains 1,200 req/s and b 1,000 req/s."
	)
	wins := func(rate, detail, sure string) headline {
		return headline{Subject: "a", Verb: "sustains", Rest: rate + " req/s", Detail: detail, Sure: sure}
	}
	for _, c := range []struct {
		results []analysis.Result
		want    headline
	}{
		{[]analysis.Result{a, b}, wins("1,200", "That is 20% more than b.", ahead)},
		{[]analysis.Result{a, target("b", 400, analysis.AtTarget)}, wins("1,200", "That is 3.0 times as much as b.", ahead)},
		{[]analysis.Result{a, target("b", 1199, analysis.AtTarget)}, wins("1,200", "That is ahead of b by less than 1%.", ahead)},
		{[]analysis.Result{a, target("b", 0, analysis.AtTarget)}, wins("1,200", "That is more than b, which sustains 0 req/s.", ahead)},
		{[]analysis.Result{once}, wins("1,200", "", "There was one round, so the run does not show how much the figures vary.")},
		{[]analysis.Result{inRounds(a, 3)}, wins("1,200", "", "The figures are medians of 3 rounds, which ranged from 1,164 req/s to 1,224 req/s.")},
		{open(1, a, b), headline{Rest: noWinner, Detail: both, Sure: "After only 1 round, a gap may be chance. Ranking takes 4 rounds or more."}},
		{[]analysis.Result{once, b}, headline{Rest: noWinner, Detail: both, Sure: "After only 1 round, a gap may be chance. Ranking takes 4 rounds or more."}},
		{open(3, a, b), headline{Rest: noWinner, Detail: both, Sure: "After only 3 rounds, a gap may be chance. Ranking takes 4 rounds or more."}},
		{open(6, a, b), headline{Rest: noWinner, Detail: both, Sure: "The gap is within the noise of these 6 rounds. More rounds may settle it."}},
		{
			[]analysis.Result{once, b, target("c", 1500, analysis.AtTarget), target("d", 900, analysis.AtTarget)},
			headline{Rest: "No clear winner among 4 targets", Detail: "c has the highest figure, 1,500 req/s, and d the lowest, 900 req/s.", Sure: "After only 1 round, a gap may be chance. Ranking takes 4 rounds or more."},
		},
		{
			open(6, a, target("b", 1000, analysis.AtOrigin)),
			headline{Rest: noWinner, Detail: "a sustains 1,200 req/s and b at least 1,000 req/s.", Sure: "There is only a lower bound for b, so the true order may differ."},
		},
		{
			open(6, target("a", 1000, analysis.AtNone), target("b", 1000, analysis.AtNone)),
			headline{Rest: noWinner, Detail: "a sustains at least 1,000 req/s and b at least 1,000 req/s.", Sure: "Each kept up until the load ended. A higher load may tell them apart."},
		},
		{
			[]analysis.Result{target("a", 3000, analysis.AtGenerator), b},
			wins("at least 3,000", "That is more than b, which sustains 1,000 req/s.", "The generator reached its limit before a did. "+ahead),
		},
		{
			[]analysis.Result{target("a", 894, analysis.AtConnections)},
			wins("at least 894", "", "The connections ran out before a reached its limit. More of them would carry a higher rate. "+alone),
		},
		{
			[]analysis.Result{target("a", 894, analysis.AtUnknown)},
			wins("at least 894", "", "Nothing that was measured explains where a stopped, so that may not be its own limit. "+alone),
		},
		{[]analysis.Result{simulatedBaseline(95000, RampSettings(1)), a}, wins("1,200", "", alone)},
		{EveryStatus().Results[5:], headline{Rest: noFigures}},
	} {
		if got := (group{Results: c.results}).headline("req/s"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAnAnswerNamesWhatWentWrong(t *testing.T) {
	wantEqual(t, newPage(EveryStatus()).Answers[0].Problems, []string{
		"caddy failed.", "nginx-cache broke a fairness check.", "traefik could not be run.", "envoy got degraded figures.",
		"go-reference broke a fairness check that the profile relaxes.", "nginx did not keep up in the hold.",
	})
	wantEqual(t, len(newPage(closeRace(7)).Answers[0].Problems), 0)

	free := closeRace(7).Results[0]
	free.Status, free.Reasons = analysis.Degraded, []analysis.Reason{{Code: "limits_unenforced"}}
	wantEqual(t, problemsOf([]analysis.Result{free})[0], free.Target+" ran with no CPU or memory limit in force.")

	wantEqual(t, problemsOf(EveryStatus().Results[6:7]), []string{"caddy failed: exited with status 1 before it answered."})

	refusing := unmeasured("a", RampSettings(1), analysis.Invalid, "errors", "no request succeeded")
	wantEqual(t, problemsOf([]analysis.Result{refusing}), []string{"a had too many failed requests: no request succeeded."})

	stopped := closeRace(7)
	stopped.Incomplete = "3 of 21 turns are missing"
	wantEqual(t, newPage(stopped).Sections[0].Problems, []string{"The run is incomplete."})

	lossy := plainLoad(5000)
	lossy.Results[0].ErrorRate, lossy.Results[0].CollapsedToRPS = new(0.0004), new(900.0)
	wantEqual(t, newPage(lossy).Answers[0].Problems, []string{"http://localhost:8080/ delivered less under overload.", "http://localhost:8080/ had failed requests."})

	pair := simulatedPair("old", "new", -0.08, 0.01, 0.05, 8)
	pair.TargetSide.Status = analysis.Degraded
	wantEqual(t, newPairSection("", pair).Problems, []string{"new got degraded figures."})
}

func TestAnAnswerGivesTheProtocolOriginsAndRounds(t *testing.T) {
	wantEqual(t, newPage(twoLines()).Answers[0].Measured,
		[]string{"GET /1k", "HTTP/1.1", "1,000 connections", "a ramp from 200 to 60,000 req/s in 3 s", "4 origins", "1 CPU, 4 GiB", "1 round"})
}

func TestEveryClassOfFailureIsExplained(t *testing.T) {
	for _, class := range result.Classes() {
		g := group{Results: []analysis.Result{{Counts: result.Counts{Failed: map[result.Class]int64{class: 1}}}}}
		if len(g.outcomes()) != 1 || failureWords[class].with == "" {
			t.Errorf("%s has no words", class)
		}
	}
}
