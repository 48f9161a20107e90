package figure

import (
	"cmp"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var percentiles = []percentile{
	declarePercentile("p50", 0.5, workload.Load, Figure{Order: 70, Help: "The median.", Default: true, Charted: true}),
	declarePercentile("p90", 0.9, workload.Scenario, Figure{Order: 80, Help: "The 90th percentile."}),
	declarePercentile("p95", 0.95, workload.Scenario, Figure{Order: 90, Help: "The 95th percentile.", Erratic: true}),
	declarePercentile("p99", 0.99, workload.Load, Figure{Order: 100, Help: "The 99th percentile.", Erratic: true, Default: true, Charted: true}),
	declarePercentile("p999", 0.999, 0, Figure{Order: 110, Help: "The 99.9th percentile.", Erratic: true}),
	declarePercentile("max", 1, 0, Figure{Order: 120, Help: "The slowest reply.", Erratic: true}),
}

// percentile is a field of analysis.Percentiles.
type percentile struct {
	*Figure
	read func(result.Histogram) *analysis.Value
}

// declarePercentile fills in what all percentiles share. The tables of some workloads get a column.
func declarePercentile(level string, quantile float64, tables workload.Kind, f Figure) percentile {
	read := func(h result.Histogram) *analysis.Value { return quantileOf(h, quantile) }
	f.Name, f.Title, f.Path = analysis.Metric(level+"_us"), level+" latency", latencyBlock+level
	f.Unit, f.Better, f.For, f.WhyAbsent = Micros, Lower, workload.Load, noReference
	f.Part, f.PartPath = OfEntry, f.Path
	f.Columns = []Column{{In: tables, Title: level, Short: level, AtReference: true}}
	f.Derive = func(m verdict.Measured) *analysis.Value { return read(m.Latency) }
	return percentile{declare(f), read}
}

// quantileOf returns a percentile in microseconds, or nil for an empty histogram.
func quantileOf(h result.Histogram, quantile float64) *analysis.Value {
	if h.IsZero() {
		return nil
	}
	latency, atLeast := h.Quantile(quantile)
	return &analysis.Value{Value: float64(latency.Microseconds()), AtLeast: atLeast}
}

func noReference(r analysis.Result) string {
	return cmp.Or(strings.TrimSpace(r.NoReference), notMeasured)
}

// Summarize returns the usual percentiles, or nil for an empty histogram.
func Summarize(h result.Histogram) *analysis.Percentiles {
	if h.IsZero() {
		return nil
	}
	r := analysis.Result{Figures: analysis.Figures{Latency: &analysis.Percentiles{Clamped: h.Clamped()}}}
	for _, p := range percentiles {
		p.set(&r, p.read(h))
	}
	return r.Latency
}
