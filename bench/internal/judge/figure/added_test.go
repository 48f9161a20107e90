package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
)

// This is all that it takes to add a figure. It exists only in this package's tests.
var _ = declare(Figure{
	Name: "connected", Title: "open connections", Order: 500, Unit: "conns", Better: Higher,
	Help: "The connections that were open when the load began.",
	For:  workload.Load, Charted: true,
	Columns: []Column{{In: workload.Load, Title: "Open", Hint: "conns", Short: "open"}},
	Derive:  func(m verdict.Measured) *analysis.Value { return exact(int64(m.Facts.Connected)) },
})
