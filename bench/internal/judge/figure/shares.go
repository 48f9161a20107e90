package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
)

var _ = declare(Figure{
	Name: analysis.ErrorRate, Title: "error rate", Order: 180, Unit: Share, Better: Lower, Path: "error_rate",
	Help: "The share of requests, from 0 to 1, that failed at rates which the target was asked to hold. An invalid result has it too.",
	For:  workload.Load, EvenIfInvalid: true, WorstRound: true, Floor: 0.001, Default: true, Charted: true, Benchstat: "failed/Mreq",
	Columns: []Column{{In: workload.Load, Title: "Errors", Short: "errors", Order: 65}},
	Derive: func(m verdict.Measured) *analysis.Value {
		hold, _ := m.LastHold()
		held, main := capacity.Sum(hold.Windows), m.Facts.Main
		asked, failed := m.Facts.Failures.Asked.Scheduled+held.Scheduled, m.Facts.Failures.Failed+held.Failures()
		switch {
		case main.OK == 0:
			return exact(1.0)
		case asked == 0 && check.Errors.Test(m.Facts).Outcome == check.Broken:
			asked, failed = main.Scheduled, main.Errors()
		case asked == 0:
			return nil
		}
		return exact(stats.Tidy(min(stats.Ratio(failed, asked), 1)))
	},
})

var _ = declare(Figure{
	Name: "steal", Title: "steal", Order: 250, Unit: Share, Better: Lower, Path: "steal",
	Help: "The share of the cores' time, from 0 to 1, that the hypervisor took around the knee.",
	For:  workload.Any, WorstRound: true, Floor: 0.02, WhyAbsent: because(notMeasured),
	Derive: func(m verdict.Measured) *analysis.Value { return ifRead(m.StealBetween(m.DecidingTime())) },
})
