package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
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
	Remedy     Remedy
	Output     []string
}

// note explains a status or an absent figure.
type note struct {
	Subject, Text string
}

func (g group) ranking() ranking {
	table := ranking{Unit: g.rateUnit(), Columns: g.columns(workload.Profile), Reference: textfmt.When(!g.steady(), textfmt.PerSecond(g.settings.Profile.Reference.Rate))}
	largest := g.longestBar()
	for _, res := range g.Results {
		r := newRow(res, table.Columns, largest)
		if b := res.Bottleneck; r.Measured && b != nil && (*b == analysis.AtConnections || *b == analysis.AtUnknown) {
			r.Notes = append(r.Notes, note{"bottleneck", textfmt.Printable(res.BottleneckEvidence)})
		}
		r.Notes, r.Tie = append(r.Notes, relaxedNotes(res)...), g.sharedRank(res)
		table.Rows = append(table.Rows, r)
	}
	return table
}

func relaxedNotes(res analysis.Result) (notes []note) {
	for _, c := range res.Checks {
		if c.Outcome == analysis.Relaxed {
			notes = append(notes, note{checkTitle(c.Check), "broken, but allowed: " + textfmt.Printable(c.Evidence)})
		}
	}
	return notes
}

// longestBar returns the value that fills a bar.
func (g group) longestBar() float64 {
	var longest float64
	for _, res := range g.Results {
		if f, score := Score(res); score != nil {
			spread, _ := shownSpread(res, f)
			longest = max(longest, score.Value, spread.Max)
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

func newRow(res analysis.Result, columns []column, largest float64) row {
	r := row{
		Target: textfmt.Printable(res.Target), Version: textfmt.Printable(res.Version), Status: res.Status,
		Baseline: res.Kind == spec.Direct, Measured: res.Measured(),
		Sustained: textfmt.Dash, Bottleneck: textfmt.Dash, Output: textfmt.LastLines(res.Output, outputLines), Remedy: RemedyFor(res),
	}
	for _, reason := range res.Reasons {
		r.Notes = append(r.Notes, note{textfmt.When(reason.Code != string(res.Status), textfmt.Printable(reason.Code)), textfmt.Printable(reason.Message)})
	}
	if !r.Measured {
		return r
	}
	r.Rank = rankOf(res)
	r.setScore(res, largest)
	if inBytes(res) && res.SustainedRPS != nil {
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
	r.Cells = seq.Map(columns, func(c column) cell { return c.read(res) })
	r.Notes = append(r.Notes, absences(r.Cells)...)
	return r
}

func (r *row) setScore(res analysis.Result, largest float64) {
	f, score := Score(res)
	if score == nil {
		return
	}
	format, at := NotationOf(f.Unit).Format, func(v float64) float64 { return barOf(v, largest) }
	r.Sustained, r.AtLeast, r.Bar = format(score.Value), score.AtLeast, at(score.Value)
	spread, ok := shownSpread(res, f)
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
		if c.Text != "" || c.Absent == "" || c.Absent == figure.NoProcess {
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

// FigureColumns counts the columns that a row without figures leaves free.
func (r ranking) FigureColumns() int { return len(r.Columns) + 2 }

// NoteColumns counts the columns that a note runs under.
func (r ranking) NoteColumns() int { return r.FigureColumns() + 1 }

// column is a figure that stands beside the one that ranks.
type column struct {
	figure.Column
	figure *figure.Figure
	format func(float64) string
}

// cell holds a figure, or the reason why there is none.
type cell struct {
	Title, Text, Absent string
}

// columns returns those that the figures declare for a kind of work, less those with nothing to say.
func (g group) columns(work workload.Kind) (columns []column) {
	for _, f := range figure.All() {
		for _, declared := range f.Columns {
			c := column{declared, f, NotationOf(f.Unit).Format}
			if c.AtReference && work == workload.Profile && !g.steady() {
				c.Hint = "at " + textfmt.Trimmed(g.settings.Profile.Reference.Rate) + "/s"
			}
			if f.Unit == figure.Requests && slices.ContainsFunc(g.Results, inBytes) {
				c.format = textfmt.PerSecond // beside MB/s, a rate in requests needs its unit
			}
			// A profile's table keeps a column to say why it is empty. Load on someone else's server has no such figures to miss.
			explains := work == workload.Profile && g.managed() && f.WhyAbsent != nil && (f.When == nil || slices.ContainsFunc(g.Results, f.When))
			filled := slices.ContainsFunc(g.Results, func(res analysis.Result) bool { return res.Measured() && c.read(res).Text != "" })
			if work.In(c.In) && (filled || explains) {
				columns = append(columns, c)
			}
		}
	}
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Or(a.Order, a.figure.Order) - cmp.Or(b.Order, b.figure.Order) })
	return columns
}

func (c column) read(res analysis.Result) cell {
	out := cell{Title: c.Title}
	switch {
	case c.figure == nil:
		if res.Task != nil {
			out.Text = textfmt.Between(res.Task.MinMillis, res.Task.MaxMillis, textfmt.FromMillis)
		}
	case c.When != nil && !c.When(res):
	case c.figure.In(res) != nil:
		// A row says once, at its sustained rate, that the rates are lower bounds.
		value := c.figure.In(res)
		out.Text = textfmt.Bounded(c.format(value.Value), value.AtLeast)
	case c.figure.WhyAbsent != nil:
		out.Absent = textfmt.Printable(c.figure.WhyAbsent(res))
	}
	return out
}

// runsColumn is the one column that holds no figure, but the range of a task's runs.
var runsColumn = column{Column: figure.Column{Title: "Runs", Hint: "least to most", Short: "runs"}}

// total returns the column's figure for the target and its side services together, if they add to it.
func (c column) total(all analysis.Use) string {
	if c.figure == nil || c.figure.OfService == nil {
		return ""
	}
	return orDash(c.figure.OfService(all), c.format)
}
