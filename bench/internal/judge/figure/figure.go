// Package figure declares every numeric figure of a result. Rounds, comparisons, gates, trends, report.json,
// tables, the page and Terraform all read these declarations. It imports the data types, check, events, verdict and judge's helpers.
package figure

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
)

// Figure is a number that a result can have, and all that is to be known of it.
type Figure struct {
	// Name is what gates and comparisons call it, and Title what a sentence does.
	Name  analysis.Metric
	Title string
	// Help defines it, in Markdown.
	Help string
	// Order places it among the others.
	Order  int
	Unit   Unit
	Better Direction
	// Path names its field in report.json, as in "latency_us.p99". A figure without one is kept in Figures.Other.
	Path string

	// Part, if set, says that each entry of a mix or each event has it too, and PartPath names its field there.
	Part     PartKind
	PartPath string

	// For is the work that has it. When, if set, narrows that to the results that a threshold expects to have it.
	For  workload.Kind
	When func(analysis.Result) bool
	// OfProcess is set if only a target that bench starts has it.
	OfProcess bool
	// Derive returns a turn's value, or nil. It is unset for a part of Services or Instance, which are measured and combined whole.
	Derive func(verdict.Measured) *analysis.Value
	// OfService is set for a figure that side services add to.
	OfService func(analysis.Use) *float64
	// EvenIfInvalid keeps it in a finished turn that gets no other figures, since it tells why.
	EvenIfInvalid bool
	// WorstRound makes the worst of the rounds that have it stand. Otherwise the median does, if every round has it.
	WorstRound bool
	// AtCapacity reports whether it was taken where the sustained range ended. It is then a lower bound, unless the target ended that.
	AtCapacity func(analysis.Result) bool

	// WhyAbsent says why a result lacks it.
	WhyAbsent func(analysis.Result) string
	// AbsentIsZero is set for a rate that a round lacks only if no rate was good enough. Such a round is judged as 0.
	AbsentIsZero bool
	// StandIn returns the rounds to judge where a result holds none of its own, or nil.
	StandIn func(analysis.Result) []float64

	// Floor, if set, has a figure that is usually 0 compared by its difference, and not by ratio.
	// A difference up to Floor means nothing.
	Floor float64
	// Erratic is set where a run's luck alone can change it several times over.
	Erratic bool
	// Default is set for what is compared and gated when no metric is named. Adding to that set changes the verdicts of existing gates.
	Default bool

	// Charted gives it a chart of its rounds and a line in trends, and Columns a place in tables.
	Charted bool
	Columns []Column
	// Peak is set for a rate that says nothing where only one rate was offered, and that was held.
	Peak bool
	// Benchstat is its unit in Go's benchmark format, if its name will not do.
	Benchstat string

	// field leads from analysis.Result to the field at Path.
	field []int
	// part is set in a figure that is narrowed to the part of that name. Path and field then lead from the part.
	part string
}

// Direction is the way in which a figure gets better.
type Direction int

// The directions.
const (
	Lower  Direction = -1
	Higher Direction = 1
)

// Column heads a figure in the tables of some workloads. One without a Short title is left out of the terminal.
type Column struct {
	In                 workload.Kind
	Title, Hint, Short string
	// AtReference adds the reference rate as the hint.
	AtReference bool
	// Order, if set, takes the place of the figure's. When, if set, says for which results the cell is filled.
	Order int
	When  func(analysis.Result) bool
}

var (
	all    []*Figure
	byName = map[analysis.Metric]*Figure{}
)

func declare(f Figure) *Figure {
	f.field = fieldAt(reflect.TypeFor[analysis.Result](), f.Path)
	all, byName[f.Name] = append(all, &f), &f
	slices.SortFunc(all, func(a, b *Figure) int { return a.Order - b.Order })
	return &f
}

// All lists the figures in order.
func All() []*Figure { return all }

// Charted lists those that get charts.
func Charted() []*Figure { return seq.Filter(all, func(f *Figure) bool { return f.Charted }) }

// Select returns the named figures in order, or the default ones if none is named.
func Select(names ...analysis.Metric) []*Figure {
	whole := seq.Filter(all, func(f *Figure) bool { return slices.Contains(names, f.Name) || len(names) == 0 && f.Default })
	return append(whole, seq.Filter(seq.Map(names, Named), func(f *Figure) bool { return f.part != "" })...)
}

// Names lists the names of figures.
func Names(figures []*Figure) string {
	return phrase.List(seq.Map(figures, func(f *Figure) analysis.Metric { return f.Name }))
}

// Named returns a figure. Of one that only a later release declares, just the name is known.
func Named(name analysis.Metric) *Figure {
	if f, found := byName[name]; found {
		return f
	}
	if whole, part := split(name); whole != nil && whole.Part != "" && part != "" {
		return whole.Of(part)
	}
	return &Figure{Name: name, Title: string(name), Better: Lower}
}

// CheckName refuses a name that no figure has.
func CheckName(name analysis.Metric) error {
	switch whole, part := split(name); {
	case whole == nil:
		return fmt.Errorf("no metric is named %q. The metrics are %s", name, Names(all))
	case whole.Name == name:
	case whole.Part == "":
		return fmt.Errorf("no metric is named %q. Only these can be followed by a dot and the name of a mix entry or an event: %s", name, Names(seq.Filter(all, func(f *Figure) bool { return f.Part != "" })))
	case part == "":
		return fmt.Errorf("no metric is named %q: the name of %s must follow the dot", name, whole.Part)
	}
	return nil
}

// split returns the figure that a name begins with, or nil, and what follows its dot.
func split(name analysis.Metric) (whole *Figure, part string) {
	before, part, _ := strings.Cut(string(name), ".")
	return byName[analysis.Metric(before)], part
}

// RankedBy returns the figure that decides a result's rank. At a constant rate, every target that holds it has the same throughput.
func RankedBy(r analysis.Result) *Figure {
	switch {
	case r.Task != nil:
		return TaskTime
	case AtConstantRate(r.Settings) && r.CPUPerRequest != nil && *r.CPUPerRequest > 0:
		return CPUPerRequest
	}
	return Sustained
}

// RankedByCost reports whether a result has figures, and CPU per request is the one that ranks it.
func RankedByCost(r analysis.Result) bool { return r.Measured() && RankedBy(r) == CPUPerRequest }

// AtConstantRate reports whether the load offered one rate throughout.
func AtConstantRate(s analysis.Settings) bool {
	return s.Profile.Ramp.To > 0 && s.Profile.Ramp.From == s.Profile.Ramp.To
}

// workloadOf returns the kind of work that a result is of.
func workloadOf(r analysis.Result) workload.Kind {
	switch {
	case r.Task != nil || r.Settings.Scenario != nil && r.Settings.Scenario.Task != nil:
		return workload.Task
	case r.Scenario != "":
		return workload.Scenario
	}
	return workload.Profile
}

// Applies reports whether a result is of a kind that has the figure.
func (f *Figure) Applies(r analysis.Result) bool {
	if f.part != "" && !f.Part.narrow(&r.Settings.Profile, f.part) {
		return false
	}
	return workloadOf(r).In(f.For) && (f.When == nil || f.When(r))
}

// InPoints reports whether the figure is compared by its difference, and not by ratio.
func (f *Figure) InPoints() bool { return f.Floor > 0 }

// Difference writes by how much a figure that is compared by its difference has moved.
func (f *Figure) Difference(size float64) string {
	if f.Unit == Share || f.Unit == Cores {
		return phrase.Hundredths(size) + " points"
	}
	return f.Unit.Format(size, false)
}

// Unit is what a figure counts. Any other than these is written after the plain number.
type Unit string

// The units that have a notation of their own.
const (
	Requests  Unit = "req/s"
	Megabytes Unit = "MB/s"
	Micros    Unit = "µs"
	Millis    Unit = "ms"
	Bytes     Unit = "bytes"
	Cores     Unit = "cores"
	Count     Unit = "requests"
	Share     Unit = "share" // from 0 to 1
)

// Format writes a value for a sentence. It keeps the unit, which is that of thresholds, but gives a share in percent.
func (u Unit) Format(value float64, atLeast bool) string {
	text := humanize.Commaf(stats.Round(value)) + " " + string(u)
	switch u {
	case Bytes:
		text = phrase.WithNote(phrase.Number(value)+" bytes", humanize.IBytes(uint64(value)))
	case Count:
		if value == 1 {
			text = "1 request"
		}
	case Cores:
		text = humanize.Commaf(stats.RoundCores(value)) + " cores"
	case Share:
		text = phrase.Hundredths(value) + "%"
	}
	if atLeast {
		return "at least " + text
	}
	return text
}
