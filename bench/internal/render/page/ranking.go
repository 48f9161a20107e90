package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// outputLines is how much of a failed target's output is shown.
const outputLines = 20

// ranking is the ranked table in words, for the page and the terminal alike.
type ranking struct {
	Unit string
	// Reference is the rate at which latency and cost were taken, on a ramp.
	Reference string
	Columns   []column
	Rows      []row
}

// column is a figure that stands beside the sustained rate.
type column struct {
	Title, Hint string
	Short       string
	read        func(analysis.Result) cell
}

// cell holds a figure, or the reason why there is none.
type cell struct {
	Title, Text, Absent string
}

type row struct {
	Rank, Target, Version string
	Status                analysis.Status
	Baseline, Measured    bool
	// Sustained is in the ranking's unit. Bar is its share of the largest, in percent.
	Sustained string
	AtLeast   bool
	Bar       float64
	// Range is that of the rounds, Spread says it in full, and Whisker draws it. Runs are a task's.
	Range, Spread string
	Whisker       *extent
	Runs          []readingDot
	Tie           string
	// Requests is the sustained rate in requests, where the unit is bytes.
	Requests   string
	Hold       string
	Held       bool
	Cells      []cell
	Bottleneck string
	Notes      []note
	Output     []string
}

// note explains a status or an absent figure.
type note struct {
	Subject, Text string
}

func (g group) ranking() ranking {
	table := ranking{Unit: g.rateUnit(), Columns: g.columns(), Reference: textfmt.When(!g.steady(), textfmt.PerSecond(g.settings.Profile.Reference.Rate))}
	largest := g.longestBar()
	for _, res := range g.Results {
		r := newRow(res, table.Columns, largest)
		if b := res.Bottleneck; r.Measured && b != nil && (*b == analysis.AtConnections || *b == analysis.AtUnknown) {
			r.Notes = append(r.Notes, note{"bottleneck", textfmt.Printable(res.BottleneckEvidence)})
		}
		for _, c := range res.Checks {
			if c.Outcome == analysis.Relaxed {
				r.Notes = append(r.Notes, note{words(c.Check), "broken, but allowed: " + textfmt.Printable(c.Evidence)})
			}
		}
		r.Tie = g.sharedRank(res)
		table.Rows = append(table.Rows, r)
	}
	return table
}

// longestBar returns the value that fills a bar.
func (g group) longestBar() float64 {
	var longest float64
	for _, res := range g.Results {
		spread, _ := shownSpread(res, rankedBy(res))
		if value := Score(res); value != nil {
			longest = max(longest, *value, spread.Max)
		}
		if res.Measured() && res.Task != nil {
			longest = max(longest, res.Task.MaxMillis)
		}
	}
	return longest
}

func barOf(value, longest float64) float64 {
	if longest <= 0 {
		return 0
	}
	return 100 * value / longest
}

// InBytes reports whether a result is an upload, whose rate is given in bytes.
// A suite keeps to requests, so that its scenarios share a unit.
func InBytes(res analysis.Result) bool { return res.SustainedMBps != nil && res.Suite == "" }

func (g group) byBytes() bool { return slices.ContainsFunc(g.Results, InBytes) }

func (g group) rateUnit() string { return cmp.Or(textfmt.When(g.byBytes(), "MB/s"), "req/s") }

// Score returns the figure that a result is ranked by.
func Score(res analysis.Result) *float64 {
	if res.Measured() && res.Task != nil {
		return &res.Task.MedianMillis
	}
	return sustained(res)
}

// sustained returns the rate that a result held, in the unit that it is shown in.
func sustained(res analysis.Result) *float64 {
	switch {
	case !res.Measured():
		return nil
	case InBytes(res):
		return res.SustainedMBps
	}
	return res.SustainedRPS
}

func newRow(res analysis.Result, columns []column, largest float64) row {
	r := row{
		Target: textfmt.Printable(res.Target), Version: textfmt.Printable(res.Version), Status: res.Status,
		Baseline: res.Kind == spec.Direct, Measured: res.Measured(),
		Sustained: textfmt.Dash, Bottleneck: textfmt.Dash, Output: textfmt.LastLines(res.Output, outputLines),
	}
	for _, reason := range res.Reasons {
		r.Notes = append(r.Notes, note{textfmt.When(reason.Code != string(res.Status), textfmt.Printable(reason.Code)), textfmt.Printable(reason.Message)})
	}
	if !r.Measured {
		return r
	}
	r.Rank = rankOf(res)
	r.setScore(res, largest)
	if InBytes(res) && res.SustainedRPS != nil {
		r.Requests = textfmt.PerSecond(*res.SustainedRPS)
	}
	if res.Bottleneck != nil {
		r.Bottleneck = textfmt.Printable(string(*res.Bottleneck))
	}
	if res.Hold != nil {
		r.Hold, r.Held = holdOutcome(*res.Hold), res.Hold.Held
	}
	if res.CollapsedToRPS != nil {
		r.Notes = append(r.Notes, note{"collapse", "past its knee it fell to " + textfmt.PerSecond(*res.CollapsedToRPS) + textfmt.When(res.Rounds > 1, " in its worst round")})
	}
	for _, c := range columns {
		figure := c.read(res)
		figure.Title = c.Title
		r.Cells = append(r.Cells, figure)
	}
	r.Notes = append(r.Notes, absences(r.Cells)...)
	return r
}

func (r *row) setScore(res analysis.Result, largest float64) {
	value, metric := Score(res), rankedBy(res)
	if value == nil {
		return
	}
	format, at := NotationOf(metric).Format, func(v float64) float64 { return barOf(v, largest) }
	r.Sustained, r.AtLeast, r.Bar = format(*value), judge.AtLeast(res, metric), at(*value)
	spread, ok := shownSpread(res, metric)
	switch {
	case ok:
		r.Range, r.Whisker = textfmt.Between(spread.Min, spread.Max, format), &extent{at(spread.Min), at(spread.Max)}
		r.Spread = fmt.Sprintf("%d rounds: %s", len(spread.Rounds), r.Range)
		if spread.Low != nil && spread.High != nil {
			r.Spread += "\n95% interval: " + textfmt.Between(*spread.Low, *spread.High, format)
		}
	case res.Task != nil:
		r.Runs = readingDots("run", res.Task.RunsMillis, at, format)
	}
}

// figureAt returns the text of a column.
func (r row) figureAt(column int) string {
	if !r.Measured {
		return textfmt.Dash
	}
	return cmp.Or(r.Cells[column].Text, textfmt.Dash)
}

func holdOutcome(hold analysis.Hold) string {
	if hold.Held {
		return "held a steady " + textfmt.PerSecond(hold.OfferedRPS)
	}
	return fmt.Sprintf("reached %s of a steady %s", textfmt.Trimmed(hold.AchievedRPS), textfmt.PerSecond(hold.OfferedRPS))
}

// absences gives each reason for an absent figure once, with the figures that it explains.
func absences(cells []cell) []note {
	var notes []note
	for _, c := range cells {
		if c.Text != "" || c.Absent == "" || c.Absent == noProcess {
			continue
		}
		if i := slices.IndexFunc(notes, func(n note) bool { return n.Text == c.Absent }); i >= 0 {
			notes[i].Subject += ", " + c.Title
		} else {
			notes = append(notes, note{c.Title, c.Absent})
		}
	}
	return notes
}

// noProcess gets no note, since the baseline's row says as much.
const noProcess = "the baseline has no process to measure"

func (g group) columns() []column {
	atReference := textfmt.When(!g.steady(), "at "+textfmt.Trimmed(g.settings.Profile.Reference.Rate)+"/s")
	// Beside MB/s, a rate in requests needs its unit.
	rate := textfmt.Trimmed
	if g.byBytes() {
		rate = textfmt.PerSecond
	}
	columns := []column{
		{"Best window", "req/s", "best 1s", func(res analysis.Result) cell {
			return figure(res.BestWindowRPS, rate, "no second after the first three kept pace with the offered rate")
		}},
		{"In objective", "req/s", "in SLO", func(res analysis.Result) cell {
			return figure(res.SLORPS, rate, "the objective was met at no rate")
		}},
		errorsColumn(),
		{"p50", atReference, "p50", percentile("p50", func(p analysis.Percentiles) int64 { return p.P50 })},
		{"p99", atReference, "p99", percentile("p99", func(p analysis.Percentiles) int64 { return p.P99 })},
		{"CPU/req", atReference, "CPU/req", func(res analysis.Result) cell {
			return figure(res.CPUPerRequest, textfmt.Latency, unsampled(res, res.NoReference))
		}},
		{"Memory", "peak", "memory", func(res analysis.Result) cell {
			return figure(res.PeakMemory, textfmt.Size, unsampled(res, ""))
		}},
	}
	if g.managed() {
		return slices.DeleteFunc(columns, func(c column) bool { return c.Title == errorsColumn().Title && len(g.present([]column{c})) == 0 })
	}
	// Load on someone else's server has no such figures to miss.
	return g.present(columns)
}

func errorsColumn() column {
	return column{"Errors", "", "errors", func(res analysis.Result) cell { return figure(res.ErrorRate, textfmt.ErrorShare, "") }}
}

func figure[T int64 | float64](value *T, format func(float64) string, absent string) cell {
	if value == nil {
		return cell{Absent: absent}
	}
	return cell{Text: format(float64(*value))}
}

func percentile(name string, pick func(analysis.Percentiles) int64) func(analysis.Result) cell {
	return func(res analysis.Result) cell {
		if res.Latency == nil {
			return cell{Absent: orNotMeasured(res.NoReference)}
		}
		return cell{Text: textfmt.Bounded(textfmt.Latency(float64(pick(*res.Latency))), slices.Contains(res.Latency.AtLeast, name))}
	}
}

func unsampled(res analysis.Result, reason string) string {
	if res.Kind == spec.Direct {
		return noProcess
	}
	return orNotMeasured(reason)
}

func orNotMeasured(reason string) string {
	if strings.TrimSpace(reason) == "" {
		return "not measured"
	}
	return textfmt.Printable(reason)
}

// FigureColumns counts the columns that a row without figures leaves free.
func (r ranking) FigureColumns() int { return len(r.Columns) + 2 }

// NoteColumns counts the columns that a note runs under.
func (r ranking) NoteColumns() int { return r.FigureColumns() + 1 }
