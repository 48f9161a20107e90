package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The latency that a proxy adds to the delay of its origins.
var (
	AddedP50 = declare(addedLatency("p50", 0.5, Figure{Order: 122, Help: "The median latency that the proxy adds to its origin's delay, in microseconds."}))
	AddedP99 = declare(addedLatency("p99", 0.99, Figure{Order: 123, Help: "The 99th percentile of the latency that the proxy adds to its origin's delay, in microseconds.", Erratic: true}))
)

// addedLatency fills in what the percentiles of the added latency share.
func addedLatency(level string, quantile float64, f Figure) Figure {
	f.Name, f.Title = analysis.Metric("added_"+level+"_us"), "added "+level+" latency"
	f.Help += " Null unless the origins have a `delay`."
	f.Unit, f.Better, f.For, f.WhyAbsent, f.Part, f.PartPath = Micros, Lower, workload.Profile, noReference, OfEntry, string(f.Name)
	f.When = func(r analysis.Result) bool { return r.Settings.Profile.Origins.Delay > 0 && r.Kind != spec.Service }
	f.Columns = []Column{{In: workload.Profile, Title: "Added " + level, Short: "added " + level, AtReference: true}}
	f.Derive = func(m verdict.Measured) *analysis.Value { return quantileOf(m.Added, quantile) }
	return f
}
