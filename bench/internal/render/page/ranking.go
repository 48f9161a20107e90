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

const costUnit = "of CPU per request"

// ranking is the ranked table in words, for the page and the terminal alike.
type ranking struct {
	// Heading, Hint and Short head the figure that ranks. Unit follows it where there is no heading.
	Heading, Hint, Short, Unit string
	// Reference is the rate at which latency and cost were taken, on a ramp.
	Reference string
	Columns   []column
	Rows      []row
	// Common has the notes that hold for every measured target, which the rows then leave out.
	Common []note
}

type row struct {
	Rank, Target, Version string
	Status                analysis.Status
	Direct, Measured      bool
	// Score is the figure that ranks. Bar is its share of the largest, in percent.
	Score   string
	AtLeast bool
	Bar     float64
	// Range is that of the rounds, Spread says it in full, and Whisker draws it. Runs are a task's.
	Range, Spread string
	Whisker       *extent
	Runs          []readingDot
	Tie           string
	// Requests is the sustained rate in requests, where the unit is bytes.
	Requests string
	Hold     *analysis.Hold
	Cells    []cell
	// Further has the figures for which the page has no column.
	Further    []cell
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
	table := ranking{
		Heading: "Sustained", Hint: g.rateUnit(), Short: "sustained " + g.rateUnit(), Unit: g.rateUnit(),
		Columns: g.columns(workload.Profile), Reference: textfmt.When(!g.steady(), textfmt.PerSecond(g.settings.Profile.Reference.Rate)),
	}
	if g.byCost() {
		table.Heading, table.Hint, table.Short, table.Unit = "CPU per request", "less is better", "CPU/req", costUnit
	}
	largest := g.longestBar()
	for _, res := range g.Results {
		r := g.newRow(res, table.Columns, largest)
		if b := res.Bottleneck; r.Measured && b != nil && (*b == analysis.AtConnections || *b == analysis.AtUnknown) {
			r.Notes = append(r.Notes, note{"bottleneck", textfmt.Printable(res.BottleneckEvidence)})
		}
		r.Notes = append(r.Notes, relaxedNotes(res)...)
		table.Rows = append(table.Rows, r)
	}
	table.Common = takeCommonNotes(table.Rows)
	return table
}

// takeCommonNotes removes from the rows what all of them would say, such as that the machine enforced no limits.
func takeCommonNotes(rows []row) []note {
	var peers []*row
	for i, r := range rows {
		if r.Measured && !r.Direct {
			peers = append(peers, &rows[i])
		}
	}
	if len(peers) < 2 {
		return nil
	}
	common := seq.Filter(peers[0].Notes, func(n note) bool {
		return !slices.ContainsFunc(peers, func(r *row) bool { return !slices.Contains(r.Notes, n) })
	})
	for _, r := range peers {
		r.Notes = seq.Filter(r.Notes, func(n note) bool { return !slices.Contains(common, n) })
	}
	names := textfmt.Listed(seq.Map(peers, func(r *row) string { return r.Target }), 3)
	return seq.Map(common, func(n note) note { return note{textfmt.JoinNonEmpty(": ", names, n.Subject), n.Text} })
}

// forPage moves the figures that do not fit beside the others, on a desktop or on paper, to a line under each row.
func (r ranking) forPage() ranking {
	const mostColumns = 8
	if len(r.Columns) <= mostColumns {
		return r
	}
	r.Columns, r.Rows = r.Columns[:mostColumns], seq.Map(r.Rows, func(of row) row {
		if of.Measured {
			of.Cells, of.Further = of.Cells[:mostColumns], seq.Filter(of.Cells[mostColumns:], func(c cell) bool { return c.Text != "" })
		}
		return of
	})
	return r
}

func relaxedNotes(res analysis.Result) (notes []note) {
	for _, c := range res.Checks {
		if c.Outcome == analysis.Relaxed {
			notes = append(notes, note{checkTitle(c.Check), "broken, but relaxed: " + textfmt.Printable(c.Evidence)})
		}
	}
	return notes
}

// longestBar returns the value that fills a bar.
func (g group) longestBar() float64 {
	var longest float64
	for _, res := range g.Results {
		if f, score := g.score(res); score != nil {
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

func (g group) newRow(res analysis.Result, columns []column, largest float64) row {
	r := row{
		Target: textfmt.Printable(res.Target), Version: textfmt.Printable(res.Version), Status: res.Status,
		Direct: res.Kind == spec.Direct, Measured: res.Measured(),
		Score: textfmt.Dash, Bottleneck: textfmt.Dash, Output: textfmt.LastLines(res.Output, outputLines), Remedy: RemedyFor(res),
	}
	for _, reason := range res.Reasons {
		r.Notes = append(r.Notes, note{textfmt.When(reason.Code != string(res.Status), textfmt.Printable(reason.Code)), textfmt.Printable(reason.Message)})
	}
	if !r.Measured {
		return r
	}
	r.Rank = rankOf(res)
	if f, score := g.score(res); score != nil {
		r.setScore(res, f, *score, largest)
	}
	if inBytes(res) && res.SustainedRPS != nil && !g.byCost() {
		r.Requests = textfmt.PerSecond(*res.SustainedRPS)
	}
	if res.Bottleneck != nil {
		r.Bottleneck = textfmt.Printable(string(*res.Bottleneck))
	}
	if res.Hold != nil {
		r.Hold = res.Hold
		if !res.Hold.Held {
			r.Notes = append(r.Notes, note{"hold", holdOutcome(*res.Hold)})
		}
	}
	if res.CollapsedToRPS != nil {
		r.Notes = append(r.Notes, note{"collapse", "under overload its rate fell to " + textfmt.PerSecond(*res.CollapsedToRPS) + textfmt.When(res.Rounds > 1, " in its worst round")})
	}
	r.Cells = seq.Map(columns, func(c column) cell { return c.read(res) })
	r.Notes = append(r.Notes, absences(r.Cells)...)
	return r
}

func (r *row) setScore(res analysis.Result, f *figure.Figure, score analysis.Value, largest float64) {
	format, at := NotationOf(f.Unit).Format, func(v float64) float64 { return barOf(v, largest) }
	r.Score, r.AtLeast, r.Bar = format(score.Value), score.AtLeast, at(score.Value)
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

// figures returns the text of the first so many columns.
func (r row) figures(columns int) []string {
	texts := make([]string, columns)
	for i := range texts {
		texts[i] = r.figureAt(i)
	}
	return texts
}

func holdOutcome(hold analysis.Hold) string {
	if hold.Held {
		return "it held a constant " + textfmt.PerSecond(hold.OfferedRPS)
	}
	return fmt.Sprintf("it reached only %s of a constant %s", textfmt.Trimmed(hold.AchievedRPS), textfmt.PerSecond(hold.OfferedRPS))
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
