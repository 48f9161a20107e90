package judge

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// NextStage returns the light load or the hold that must follow the stages of a turn that is
// under way, until its verdict needs none. It takes their requests from main, which the turn holds only masked.
func NextStage(turn store.Turn, main stage.Stage) (next stage.Stage, due bool) {
	return verdict.Measure(turn).NextStage(main)
}

// Hung says why a target that no longer answers at all is of no further use, or returns "".
func Hung(turn store.Turn) string { return verdict.Measure(turn).Hung() }

// Collapsed reports whether a ramp that is under way has been far behind for so long that the rest of it would show nothing.
func Collapsed(l result.Load) bool { return capacity.Collapsed(l) }

// Sustained finds the capacity that a load showed, without a verdict. There is none without a complete window.
func Sustained(l result.Load) (capacity.Estimate, bool) { return capacity.Sustained(l) }

// Summarize returns the usual percentiles, or nil for an empty histogram.
func Summarize(h result.Histogram) *analysis.Percentiles { return figure.Summarize(h) }
