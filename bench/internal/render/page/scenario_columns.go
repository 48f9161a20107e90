package page

import (
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The titles of the columns to which side services add.
const (
	perRequest = "CPU/req"
	perRun     = "CPU/run"
	coresUsed  = "CPU"
	heapUsed   = "Heap"
)

// present leaves out the columns in which no result has a figure.
func (g group) present(columns []column) []column {
	return slices.DeleteFunc(columns, func(c column) bool {
		return !slices.ContainsFunc(g.Results, func(res analysis.Result) bool { return res.Measured() && c.read(res).Text != "" })
	})
}

func loadColumns(definition spec.Scenario) []column {
	var columns []column
	if load := definition.Load; load != nil && load.Ramp.From != load.Ramp.To {
		columns = append(columns, column{"In objective", "req/s", "in SLO", func(res analysis.Result) cell { return figure(res.SLORPS, textfmt.Trimmed, "") }})
	}
	return slices.Concat(columns, []column{
		{"Upload", "MB/s", "MB/s", func(res analysis.Result) cell { return figure(res.SustainedMBps, textfmt.Trimmed, "") }},
		errorsColumn(),
		{"p50", "", "p50", percentile("p50", func(p analysis.Percentiles) int64 { return p.P50 })},
		{"p90", "", "p90", percentile("p90", func(p analysis.Percentiles) int64 { return p.P90 })},
		{"p95", "", "p95", percentile("p95", func(p analysis.Percentiles) int64 { return p.P95 })},
		{"p99", "", "p99", percentile("p99", func(p analysis.Percentiles) int64 { return p.P99 })},
		{perRequest, "", perRequest, func(res analysis.Result) cell {
			return figure(res.CPUPerRequest, textfmt.Latency, orNotMeasured(res.NoReference))
		}},
	}, usageColumns(), []column{
		{"Reply", "", "reply", func(res analysis.Result) cell { return figure(res.ReplyBytes, textfmt.Size, "") }},
	})
}

func taskColumns() []column {
	ofTask := func(read func(analysis.Task) cell) func(analysis.Result) cell {
		return func(res analysis.Result) cell {
			if res.Task == nil {
				return cell{}
			}
			return read(*res.Task)
		}
	}
	return slices.Concat([]column{
		{"Runs", "least to most", "runs", ofTask(func(t analysis.Task) cell {
			return cell{Text: textfmt.Between(t.MinMillis, t.MaxMillis, textfmt.FromMillis)}
		})},
		{"MB/s", "", "MB/s", ofTask(func(t analysis.Task) cell { return figure(t.MBps, textfmt.Trimmed, "") })},
		{perRun, "", perRun, ofTask(func(t analysis.Task) cell { return figure(t.CPUMillis, textfmt.FromMillis, "") })},
	}, usageColumns(), []column{
		{"Output", "", "output", ofTask(func(t analysis.Task) cell { return figure(t.OutputSize, textfmt.Size, "") })},
		{"Reply", "", "reply", func(res analysis.Result) cell {
			if res.ReplyBytes == nil || *res.ReplyBytes == 0 {
				return cell{}
			}
			return figure(res.ReplyBytes, textfmt.Size, "")
		}},
	})
}

// usageColumns have no short title, since a terminal has no room for them.
func usageColumns() []column {
	services := func(res analysis.Result) analysis.Services {
		if res.Services == nil {
			return analysis.Services{}
		}
		return *res.Services
	}
	return []column{
		{coresUsed, "cores", "", func(res analysis.Result) cell { return figure(services(res).Target.CPU, textfmt.InCores, "") }},
		{heapUsed, "", "", func(res analysis.Result) cell {
			return figure(services(res).Target.Heap, textfmt.Size, "")
		}},
	}
}

func totalsIn(columns []column, total analysis.Use) []string {
	each := orDash(total.CPUPerRequest, textfmt.Latency)
	byTitle := map[string]string{perRequest: each, perRun: each, coresUsed: orDash(total.CPU, textfmt.InCores), heapUsed: orDash(total.Heap, textfmt.Size)}
	totals := make([]string, len(columns))
	for i, c := range columns {
		totals[i] = byTitle[c.Title]
	}
	return totals
}
