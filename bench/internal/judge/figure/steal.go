package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
)

var _ = declare(Figure{
	Name: "steal", Title: "steal", Order: 250, Unit: Share, Better: Lower, Path: "steal",
	Help: "The share of the cores' time, from 0 to 1, that the hypervisor took around the knee.",
	For:  workload.Any, WorstRound: true, Floor: 0.02, WhyAbsent: because(notMeasured),
	Derive: func(m verdict.Measured) *analysis.Value { return ifRead(m.StealBetween(m.DecidingTime())) },
})
