package figure_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/comparison"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/site"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// runWith repeats a stored turn of HAProxy, with the given number of open connections in each round.
func runWith(t *testing.T, day int, connected ...int) analysis.Report {
	var b judge.Builder
	err := store.Each("../../../testdata/format1", func(turn store.Turn) {
		if turn.Target != "haproxy" {
			return
		}
		turn.Started = turn.Started.Add(time.Duration(day) * time.Hour)
		for _, n := range connected {
			turn.Stages[0].Connected = n
			b.Add(turn)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return b.Report()
}

func TestAFigureOfOneFileAppearsEverywhere(t *testing.T) {
	old, now := runWith(t, 0, 931, 939, 935, 937, 933), runWith(t, 1, 701, 702, 703, 704, 705)
	var data, table, html, changes, benchmark strings.Builder
	err := errors.Join(page.JSON(&data, old), page.Table(&table, old), page.HTML(&html, old))
	var stored analysis.Report
	err = errors.Join(err, json.Unmarshal([]byte(data.String()), &stored))
	c, compareErr := compare.Runs(stored, now, 0.05, "connected")
	pages, siteErr := site.Render([]site.PastRun{{Digest: trend.DigestOf(stored)}})
	if err = errors.Join(err, compareErr, siteErr, comparison.WriteTable(&changes, c), comparison.WriteBenchmark(&benchmark, c)); err != nil {
		t.Fatal(err)
	}
	ruling := compare.Gate(analysis.Gate{MaxRegression: 0.05, Metrics: []analysis.Metric{"connected"}}, now, &stored, nil)
	for _, shown := range [][2]string{
		{data.String(), `"other_figures": { "connected": { "value": 935 } }`},
		{table.String(), "memory open bottleneck"},
		{table.String(), "open connections haproxy 935 931–939"},
		{html.String(), `data-label="Open">935<`},
		{html.String(), `data-rounds="connected"`},
		{string(pages["index.html"]), "Open connections"},
		{changes.String(), "open connections 935 conns ±0% 703 conns ±0% -24.8% 0.008 regressed"},
		{benchmark.String(), "Unit connected better=higher"},
		{fmt.Sprint(ruling.Changes), "open connections fell 24.8%, from 935 conns to 703 conns"},
		{fmt.Sprint(ruling.Failures), "more than the 5% allowed"},
	} {
		if got := strings.Join(strings.Fields(shown[0]), " "); !strings.Contains(got, shown[1]) {
			t.Errorf("%q is not in %.1500s", shown[1], got)
		}
	}
}
