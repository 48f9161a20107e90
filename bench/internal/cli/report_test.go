package cli

import (
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

func TestOnlyAPairThatWasAskedForBearsOnTheExitStatus(t *testing.T) {
	measured := analysis.Ratio{Interval: analysis.Interval{Change: new(0.0)}}
	pair := func(ranking bool, target analysis.Status) []analysis.Pair {
		return []analysis.Pair{{Ranking: ranking, Ratio: measured, BaseSide: analysis.Side{Status: analysis.OK}, TargetSide: analysis.Side{Status: target}}}
	}
	results := []analysis.Result{{Status: analysis.OK}}
	for name, c := range map[string]struct {
		report          analysis.Report
		fails, markdown bool
	}{
		"versus":                       {analysis.Report{Pairs: pair(false, analysis.Degraded)}, false, true},
		"versus with an invalid side":  {analysis.Report{Pairs: pair(false, analysis.Invalid)}, true, true},
		"a run with a skipped side":    {analysis.Report{Results: results, Pairs: pair(false, analysis.Skipped)}, true, true},
		"a ranking with a failed side": {analysis.Report{Results: results, Pairs: pair(true, analysis.Failed)}, false, false},
	} {
		if err := verdict(c.report); (err != nil) != c.fails {
			t.Errorf("%s: got %v", name, err)
		}
		var out strings.Builder
		if err := printReport(&out, c.report, "out"); err != nil {
			t.Fatal(err)
		}
		if text := out.String(); strings.Contains(text, "report.md") != c.markdown || strings.Contains(text, "No results") {
			t.Errorf("%s: got:\n%s", name, text)
		}
	}
}
