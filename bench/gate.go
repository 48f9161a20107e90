package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/history"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// historyDepth leaves a series enough runs to judge by where other series share its history.
const historyDepth = 120

// ReadReport returns the figures of a results folder or of a report.json. It writes nothing.
func ReadReport(path string) (analysis.Report, error) {
	info, err := os.Stat(path)
	if err != nil {
		return analysis.Report{}, fmt.Errorf("no results: %w; give a results folder or a report.json", err)
	}
	if info.IsDir() {
		var builder judge.Builder
		if err := store.Each(path, builder.Add); err != nil {
			return analysis.Report{}, err
		}
		return builder.Report(), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return analysis.Report{}, err
	}
	defer file.Close()
	var r analysis.Report
	switch err := json.NewDecoder(file).Decode(&r); {
	case err != nil:
		return analysis.Report{}, fmt.Errorf("%s is not a report.json: %w", path, err)
	case r.Schema < 1:
		return analysis.Report{}, fmt.Errorf("%s is not a report.json: it names no schema", path)
	case r.Schema > analysis.Schema:
		return analysis.Report{}, fmt.Errorf("%s has schema %d, and this bench reads up to %d: upgrade bench", path, r.Schema, analysis.Schema)
	}
	for i := range r.Results {
		r.Results[i].Settings = verdict.PublishableSettings(r.Results[i].Settings)
	}
	return r, nil
}

// Gate is what a run must meet, and where the earlier runs are that it is judged against.
type Gate struct {
	// Benchmark gives the rules of its gate block. The other fields add to its lists, and where they are not zero take the place of its other values.
	Benchmark spec.Benchmark
	analysis.Gate
	// Baseline is a path for ReadReport, and History a place for history.Open. A target that was paired needs neither.
	Baseline, History string
}

// Validate returns every reason for which the gate makes no sense. It reads nothing.
func (g Gate) Validate() error {
	g = g.Rules()
	err := compare.ValidateGate(g.Gate)
	if g.Baseline == "" && g.History == "" && len(g.Controls)+len(compare.UnpairedMetrics(g.Metrics)) > 0 {
		return errors.Join(err, errors.New("controls, and metrics that no pair measures, need a baseline or a history to be judged against: give the gate one, or remove them"))
	}
	return err
}

// Judge rules on a run. A baseline or a history that cannot be read, and a run of another benchmark, are errors, never a pass.
func (g Gate) Judge(ctx context.Context, run analysis.Report) (analysis.Ruling, error) {
	if err := g.Validate(); err != nil {
		return analysis.Ruling{}, err
	}
	if err := g.checkCoverage(run.Results); err != nil && run.Incomplete == "" {
		return analysis.Ruling{}, err
	}
	// A benchmark's limit is for whoever has something to judge against, so its absence is only a doubt.
	asksForRegressions := g.MaxRegression != 0 || len(g.Metrics) > 0
	g = g.Rules()
	var baseline *analysis.Report
	if g.Baseline != "" {
		r, err := ReadReport(g.Baseline)
		if err != nil {
			return analysis.Ruling{}, fmt.Errorf("read the baseline: %w", err)
		}
		baseline = &r
	}
	past, err := readHistory(ctx, g.History)
	if err != nil {
		return analysis.Ruling{}, err
	}
	if baseline == nil && past == nil && compare.BaselinePairs(run) == nil && asksForRegressions {
		return analysis.Ruling{}, errors.New("no target of this run was paired with a baseline, so regressions need a baseline or a history to be judged against: give the gate one")
	}
	return compare.Gate(g.Gate, run, baseline, past), nil
}

// readHistory returns the newest runs, oldest first. They are nil only without a location.
func readHistory(ctx context.Context, location string) ([]analysis.Report, error) {
	if location == "" {
		return nil, nil
	}
	store, err := history.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	past, err := store.Reports(ctx, historyDepth)
	if err != nil {
		return nil, err
	}
	return append([]analysis.Report{}, past...), nil
}

// Metric describes a figure that can be compared and gated.
type Metric struct {
	Name analysis.Metric
	// Help defines it, in Markdown.
	Help string
	// Path names its field in a result's JSON, as in "latency_us.p99". It is empty for a figure in Figures.Other.
	Path string
	// Whole is set if that field holds an integer, and SuitesOnly if no profile's result has the figure.
	Whole, SuitesOnly bool
	// Default is set for what a gate judges when it names no metric.
	Default bool
	// Part is set if each entry of a mix, or each event, has the figure too. PartPath then names its field there.
	Part     MetricPart
	PartPath string
}

// MetricPart is a kind of thing in a result that has figures of its own.
type MetricPart string

// The kinds of part.
const (
	MetricOfEntry = MetricPart(figure.OfEntry)
	MetricOfEvent = MetricPart(figure.OfEvent)
)

// Metrics lists every numeric figure.
func Metrics() []Metric {
	return seq.Map(figure.All(), func(f *figure.Figure) Metric {
		return Metric{f.Name, f.Help, f.Path, f.Whole(), !workload.Profile.In(f.For), f.Default, MetricPart(f.Part), f.PartPath}
	})
}
