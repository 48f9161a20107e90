package comparison_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/comparison"
	"github.com/rampbench/terraform-provider-bench/bench/report"
)

func comparisonOf(target string) compare.Comparison {
	subject, spread := analysis.Subject{Target: target, Profile: "c1k", Limits: "cpus-2"}, stats.NewSpread
	return compare.Comparison{
		MinEffect: 0.05, Notes: []analysis.Reason{{Code: "degraded", Message: target + " is degraded"}},
		Changes: []analysis.Change{
			{Subject: subject, Metric: analysis.SustainedRPS, Old: spread([]float64{9900, 10100}), New: spread([]float64{8000, 8000}), OldAtLeast: true, Delta: -0.2, P: new(0.0002), Finding: analysis.Regressed},
			{Subject: subject, Metric: analysis.LatencyP99, Old: spread([]float64{1000, 1000}), New: spread([]float64{1000, 2000}), Delta: 0.5, Finding: analysis.TooFew},
		},
	}
}

func writtenComparison(t *testing.T, format func(io.Writer, compare.Comparison) error, c compare.Comparison) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, c); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestComparisonTable(t *testing.T) {
	const want = `mine · c1k · cpus-2 · 2 rounds a side
                           old               new          change       p
sustained rate  ≥ 10,000 req/s  ±1%  8,000 req/s   ±0%  ≤ -20.0%  <0.001  regressed
p99 latency            1.00 ms  ±0%      1.50 ms  ±33%    +50.0%       –  too few rounds to tell

- mine is degraded

Of 2 figures: 1 regressed, 1 with too few rounds to tell. A change counts if it is over 5% and p is 0.05 or
less. Unchanged means that any change is shown to be under 5%. ± is how far the furthest round lies from the
median.
`
	if diff := cmp.Diff(want, writtenComparison(t, comparison.WriteTable, comparisonOf("mine"))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

const unrulyName = "@all a|b/c\x1b[2J\nBenchmarkX 1 2 B"

func TestNamesStayTextInAComparison(t *testing.T) {
	c := comparisonOf(unrulyName)
	c.Changes[0].Against = unrulyName
	markdown := writtenComparison(t, comparison.WriteMarkdown, c)
	if strings.Contains(markdown, "@all") || strings.Contains(markdown, "a|b") || !strings.Contains(markdown, "| sustained rate | ≥ 10,000 req/s | ±1% |") {
		t.Errorf("got\n%s", markdown)
	}
	if text := markdown + writtenComparison(t, comparison.WriteTable, c); strings.Contains(text, "\x1b") || strings.Contains(text, "\nBenchmarkX") {
		t.Errorf("got\n%q", text)
	}
}

func TestGoToolsReadAComparison(t *testing.T) {
	var got []string
	reader := benchfmt.NewReader(strings.NewReader(writtenComparison(t, comparison.WriteBenchmark, comparisonOf(unrulyName))), "")
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			rate, _ := record.Value("req/s")
			p99, _ := record.Value("p99-sec")
			_, parts := record.Name.Parts()
			got = append(got, fmt.Sprintf("%s %s %g %.3g", record.GetConfig("side"), parts[1:], rate, p99))
		}
	}
	const name = " [/profile=c1k /limits=cpus-2 -1] "
	want := []string{"old" + name + "9900 0.001", "old" + name + "10100 0.001", "new" + name + "8000 0.001", "new" + name + "8000 0.002"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestComparisonJSON(t *testing.T) {
	var got struct {
		Schema int
		Passed bool
		compare.Comparison
	}
	want := comparisonOf("mine")
	if err := json.Unmarshal([]byte(writtenComparison(t, comparison.WriteJSON, want)), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.Comparison); diff != "" || got.Schema != 1 || got.Passed {
		t.Errorf("schema %d, passed %t; (-want +got):\n%s", got.Schema, got.Passed, diff)
	}
}

func TestAComparisonCountsWhatIsOpenApart(t *testing.T) {
	change := func(metric analysis.Metric, old, now float64, finding analysis.Finding, rounds int) analysis.Change {
		spread := func(v float64) analysis.Spread { return stats.NewSpread([]float64{v, v}) }
		return analysis.Change{Metric: metric, Old: spread(old), New: spread(now), Delta: now/old - 1, Finding: finding, RoundsNeeded: rounds}
	}
	c := compare.Comparison{MinEffect: 0.05, Changes: []analysis.Change{
		change(analysis.SustainedRPS, 100, 120, analysis.LowerBound, 0), change(analysis.LatencyP50, 100, 113, analysis.Inconclusive, 12),
		change(analysis.LatencyP99, 100, 137, analysis.Inconclusive, 7), change(analysis.CPUPerRequest, 100, 104, analysis.Inconclusive, 0),
		change(analysis.PeakMemory, 100, 100, analysis.Unchanged, 0), change(analysis.ErrorRate, 0, 0.004, analysis.Regressed, 0),
	}}
	c.Changes[0].OldAtLeast, c.Changes[0].NewAtLeast, c.Changes[5].Delta = true, true, 0.004
	text := strings.Join(strings.Fields(writtenComparison(t, comparison.WriteTable, c)), " ")
	for _, want := range []string{
		"≥ 120 req/s ±0% – – only a lower bound", "+13.0% – inconclusive: needs about 12 rounds", "inconclusive: needs over 100 rounds", "0% 0.4% ±0% +0.40 points",
		"Of 6 figures: 1 regressed, 1 unchanged, 3 inconclusive, 1 with only a lower bound. About 12 rounds a side would settle 2 of the inconclusive figures.",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %s", want, text)
		}
	}
	summary := report.Summary{Ruling: analysis.Ruling{Changes: c.Changes}}.Sections(nil)[0].Text
	if want := "limit in 1 other figure.\nNot settled: 3 inconclusive, 1 with only a lower bound. About 12 rounds"; !strings.Contains(summary, want) {
		t.Errorf("%q is not in %s", want, summary)
	}
	if rounds := writtenComparison(t, comparison.WriteBenchmark, c); !strings.Contains(rounds, " 4000 failed/Mreq") {
		t.Errorf("no error rate is in %s", rounds)
	}
}

func TestAComparisonOfNothingHasNotPassed(t *testing.T) {
	if text := writtenComparison(t, comparison.WriteJSON, compare.Comparison{}); !strings.Contains(text, `"passed": false`) {
		t.Errorf("got %s", text)
	}
}
