package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
)

var _ = declare(Figure{
	Name: analysis.ErrorRate, Title: "error rate", Order: 180, Unit: Share, Better: Lower, Path: "error_rate",
	Help: "The share of requests that failed, from 0 to 1. It includes failures that an event caused, and leaves out those that overload explains on a ramp. An invalid result has it too.",
	For:  workload.Load, EvenIfInvalid: true, WorstRound: true, Floor: 0.001, Default: true, Charted: true, Benchstat: "failed/Mreq",
	Columns: []Column{{In: workload.Load, Title: "Errors", Short: "errors", Order: 65}},
	Part:    OfEntry, PartPath: "error_rate",
	Derive: func(m verdict.Measured) *analysis.Value { return ifRead(m.ErrorRate()) },
})

var _ = declare(Figure{
	Name: "steal", Title: "steal", Order: 250, Unit: Share, Better: Lower, Path: "steal",
	Help: "The share of the cores' time, from 0 to 1, that the hypervisor took around the knee.",
	For:  workload.Any, WorstRound: true, Floor: 0.02, WhyAbsent: because(notMeasured),
	Derive: func(m verdict.Measured) *analysis.Value { return ifRead(m.StealBetween(m.DecidingTime())) },
})
