package page

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// duel is two targets in a closed loop, the first ahead until edit says otherwise.
func duel(edit func(first, second *analysis.Result)) suiteSection {
	first, second := scenarioResult("a", 2000, simulatedScenarios()[0], 1), scenarioResult("b", 1000, simulatedScenarios()[0], 1)
	first.Rank, second.Rank, first.Rounds, second.Rounds = new(1), new(2), 4, 4
	edit(&first, &second)
	return newPage(ReportOf(first, second)).Suites[0]
}

func TestAStandingClaimsOnlyWhatIsProved(t *testing.T) {
	const medians, open = "The figures are medians of 4 rounds.", "No clear winner in 1 comparison"
	for name, c := range map[string]struct {
		edit func(first, second *analysis.Result)
		want string
		// firsts counts the cells of the overview that are marked.
		firsts int
	}{
		"ahead": {func(_, _ *analysis.Result) {}, "a is first in 1 of 1 comparison. There it beats the next target by a factor of 2.00. " + medians + " A target counts as first only where its rounds show it.", 1},
		"a shared rank": {func(a, b *analysis.Result) {
			a.Tied, b.Tied, b.Rank = []string{"b"}, []string{"a"}, a.Rank
		}, open + ". As measured, a has the best figure in 1 of them. The gap is within the noise of these 4 rounds. More rounds may settle it.", 0},
		"one round": {func(a, b *analysis.Result) {
			a.Rounds, b.Rounds = 1, 1
		}, open + ". As measured, a has the best figure in 1 of them. After only 1 round, a gap may be chance. Ranking takes 4 rounds or more.", 0},
		"second is a lower bound": {func(_, b *analysis.Result) {
			b.Bottleneck = new(analysis.AtGenerator)
		}, open + ". The order is open in 1 comparison where a figure is only a lower bound.", 0},
		"unlike": {func(a, b *analysis.Result) { a.Rank, b.Rank = nil, nil }, "2 results for a and b. " + medians, 0},
		"alone":  {func(_, b *analysis.Result) { b.Status = analysis.Failed }, "1 result for a. " + medians + " b failed.", 0},
		"none": {func(a, b *analysis.Result) {
			a.Status, b.Status = analysis.Invalid, analysis.Skipped
		}, "No target has a figure. a broke a fairness check. b could not be run.", 0},
	} {
		s := duel(c.edit)
		firsts := slices.DeleteFunc(s.Overview[0].Bands[0].Rows[0].Cells[0], func(c overviewCell) bool { return !c.First })
		if got := s.paragraph(); got != c.want || len(firsts) != c.firsts {
			t.Errorf("%s: got %q and %d marked first, want %q and %d", name, got, len(firsts), c.want, c.firsts)
		}
	}
}

func TestATieInAScenarioIsExplainedBesideIt(t *testing.T) {
	s := duel(func(a, b *analysis.Result) {
		a.Tied, b.Tied, b.Rank, a.Rounds, b.Rounds = []string{"b"}, []string{"a"}, a.Rank, 1, 1
	})
	wantEqual(t, s.Scenarios[0].Ties, []string{"Rank 1 is shared by a and b. After only 1 round, a gap may be chance. Ranking takes 4 rounds or more."})
}

func TestRepliesThatAreNoThroughputAreNamed(t *testing.T) {
	counts := result.Counts{
		Failed:   map[result.Class]int64{result.Status: 1207, result.Reset: 3, result.Unfinished: 32},
		Statuses: map[int]int64{200: 9000, 302: 1200, 404: 2, 429: 5},
	}
	s := duel(func(a, b *analysis.Result) { a.Counts, b.Counts, b.Status = counts, counts, analysis.Invalid })
	want := []note{{"not in the rate", "1,200 requests failed with status 302 (a redirect), 5 with status 429, 2 with status 404 and 3 with a closed connection"}}
	if diff := cmp.Diff(want, s.Scenarios[0].Variants[0].Rows[0].Notes); diff != "" {
		t.Errorf("notes (-want +got):\n%s", diff)
	}
	if got := s.Overview[0].Bands[0].Rows[0].Cells[0][1].Text; got != "HTTP 302" {
		t.Errorf("the invalid target's cell says %q, want HTTP 302", got)
	}
}

func TestSideServicesAddToTheirOwnColumns(t *testing.T) {
	s := newPage(everyScenario(1)).Suites[0].Scenarios[0]
	r, got := s.Variants[0].Rows[2], map[string]string{}
	for i, c := range s.Columns {
		if r.Totals[i] != "" {
			got[c.Title] = r.Cells[i].Text + " to " + r.Totals[i]
		}
	}
	want := map[string]string{"CPU/req": "1.00 ms to 1.50 ms", "CPU": "0.970 to 1.455", "Memory": "191 MiB to 286 MiB"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("totals (-want +got):\n%s", diff)
	}
}

func TestScalingDrawsOnlyFigures(t *testing.T) {
	var got []string
	for _, l := range newPage(everyScenario(1)).Suites[0].Scaling[3].Lines {
		got = append(got, l.Name.Text+": "+l.Values)
	}
	if diff := cmp.Diff([]string{"birch: 952 ms|510 ms", "ash: 4.00 s"}, got); diff != "" {
		t.Errorf("lines (-want +got):\n%s", diff)
	}
	if charts := duel(func(_, _ *analysis.Result) {}).Scaling; charts != nil {
		t.Errorf("one set of limits has %d charts across limits", len(charts))
	}
}

func TestResultsOfAnotherFingerprintGetTheirOwnSection(t *testing.T) {
	a, b := scenarioResult("a", 2000, simulatedScenarios()[0], 1), scenarioResult("b", 1000, simulatedScenarios()[0], 1)
	b.Fingerprint = "other"
	if suites := newPage(ReportOf(a, b)).Suites; len(suites) != 2 {
		t.Errorf("got %d sections, want 2", len(suites))
	}
}

func TestAWhollySkippedSuiteSaysWhy(t *testing.T) {
	r := everyScenario(1)
	r.Results = slices.DeleteFunc(r.Results, func(res analysis.Result) bool { return res.Limits != "cpu4" })
	for _, write := range []renderer{HTML, Table} {
		if n := strings.Count(render(t, write, r), "4 CPUs need 5 cores"); n != 2 {
			t.Errorf("the reason is given %d times, want once in the answer and once below it", n)
		}
	}
}

func TestASkippedVariantAddsNoTargetToTheSettings(t *testing.T) {
	r := everyScenario(1)
	for i, res := range r.Results {
		r.Results[i].Runtime, r.Results[i].Version = "process", textfmt.When(ran(res), res.Version)
	}
	lists := newPage(r).Suites[0].Facts
	if targets := lists[len(lists)-1].Facts; len(targets) != 3 {
		t.Errorf("got %v, want each of three targets once", targets)
	}
}
