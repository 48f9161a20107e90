package provider

import (
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestPairsValue(t *testing.T) {
	slower := analysis.Ratio{Interval: analysis.Interval{Change: new(-0.5), Low: new(-0.75), High: new(-0.25)}, Finding: analysis.Regressed}
	for _, c := range []struct {
		pairs []analysis.Pair
		want  string
	}{
		{nil, `[]`},
		{
			[]analysis.Pair{{
				Base: "a", Target: "b", Profile: "p", Limits: "l", Ranking: true, Ratio: slower, Description: "slower", MinEffect: 0.01, Rounds: 7,
				Costs:      map[analysis.Metric]analysis.Ratio{analysis.PeakMemory: {Interval: analysis.Interval{Change: new(1.0)}, Finding: analysis.Inconclusive}},
				BaseSide:   analysis.Side{Status: analysis.OK, Source: result.Source{Commit: "old"}},
				TargetSide: analysis.Side{Status: analysis.Degraded, Source: result.Source{Commit: "new"}},
			}},
			`[{"base":"a","base_commit":"old","change":-0.500000,` +
				`"costs":{"peak_memory_bytes":{"change":1.000000,"finding":"inconclusive","high":<null>,"low":<null>}},` +
				`"description":"slower","finding":"regressed","high":-0.250000,"limits":"l","low":-0.750000,"measured":true,"min_effect":0.010000,` +
				`"profile":"p","ranking":true,"reasons":[],"rounds":7,"seconds_needed":<null>,"target":"b","target_commit":"new"}]`,
		},
		{
			[]analysis.Pair{{SecondsNeeded: new(9.0), Reasons: []analysis.Reason{{Code: "c", Message: "cut \xc3"}}}},
			`[{"base":"","base_commit":<null>,"change":<null>,"costs":{},"description":"","finding":"","high":<null>,"limits":"","low":<null>,` +
				`"measured":false,"min_effect":0.000000,"profile":"","ranking":false,"reasons":[{"code":"c","message":"cut ` + "\uFFFD" + `"}],` +
				`"rounds":0,"seconds_needed":9.000000,"target":"","target_commit":<null>}]`,
		},
	} {
		value, err := pairsValue(t.Context(), c.pairs)
		if got := value.String(); got != c.want || err != nil {
			t.Errorf("got  %s\nwant %s\n%v", got, c.want, err)
		}
	}
}

func TestPairsWarn(t *testing.T) {
	pair := func(target string, finding analysis.Finding, status analysis.Status) analysis.Pair {
		return analysis.Pair{
			Base: "base", Target: target, Ratio: analysis.Ratio{Finding: finding}, Ranking: target == "neighbour",
			BaseSide: analysis.Side{Status: analysis.OK}, TargetSide: analysis.Side{Status: status},
		}
	}
	report := analysis.Report{
		Results: []analysis.Result{{Target: "with_result"}},
		Pairs: []analysis.Pair{
			pair("same", analysis.Unchanged, analysis.OK), pair("faster", analysis.Improved, analysis.OK),
			pair("neighbour", analysis.Regressed, analysis.OK), pair("slower", analysis.Regressed, analysis.OK),
			pair("broken", analysis.Inconclusive, analysis.Failed), pair("with_result", analysis.Inconclusive, analysis.Failed),
		},
	}
	var got []string
	for _, d := range pairWarnings(report, "dir").Warnings() {
		got = append(got, d.Summary())
	}
	want := []string{
		`Target "slower" against "base": regressed`, `Target "broken": failed`,
		`Target "broken" against "base": inconclusive`, `Target "with_result" against "base": inconclusive`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
