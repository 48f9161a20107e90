package page

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// stepRow has the short ID as its title, and the subject as its note.
type stepRow struct {
	intervalRow
	// Against is the short ID of the base, unless that is the good end.
	Against  string
	Rounds   int
	FirstBad bool
	Skipped  bool
	Notes    []note
	Output   []string
}

// stepColours borrows those of a pair's findings.
var stepColours = map[analysis.StepVerdict]analysis.Finding{
	analysis.StepGood: analysis.Improved, analysis.StepBad: analysis.Regressed,
	analysis.StepBetween: analysis.Inconclusive, analysis.StepOpen: analysis.Inconclusive,
}

// stepRows puts all steps on one axis, so that the loss shows as a jump.
func stepRows(b analysis.Bisection) []stepRow {
	const subjectColumns, leastReach = 100, 0.01
	reach := leastReach
	rows := seq.Map(b.Steps, func(step analysis.BisectStep) stepRow {
		row := stepRow{
			Rounds: step.Rounds, FirstBad: b.FirstBad != nil && *b.FirstBad == step.ID, Skipped: step.Verdict == analysis.StepSkipped,
			Against: textfmt.When(step.Against != b.Good.ID, textfmt.Printable(analysis.Commit{ID: step.Against}.Short())),
			Output:  textfmt.LastLines(step.Output, outputLines),
		}
		ratio := analysis.Ratio{Finding: stepColours[step.Verdict]}
		if !row.Skipped {
			ratio.Interval = step.Interval
		}
		if step.Reason != nil {
			row.Notes = reasonNotes([]analysis.Reason{*step.Reason})
		}
		row.intervalRow = newIntervalRow(textfmt.Printable(step.Short()), textfmt.Shorten(textfmt.Printable(step.Subject), subjectColumns), ratio, b.MinEffect)
		row.Said, reach = words(step.Verdict), max(reach, row.reach())
		return row
	})
	ticked := false
	for i := range slices.Backward(rows) {
		rows[i].placeOn(scaleFor(reach))
		rows[i].EndsAxis = !ticked && !rows[i].Skipped
		ticked = ticked || rows[i].EndsAxis
	}
	return rows
}

const stepsNote = "A commit is bad if it shows most of the loss that is being searched for, and good if it shows little of it. " +
	"“Between” means that it shows a part of the loss, so there are several causes."

// StepsNote says what the verdicts mean.
func (bisectSection) StepsNote() string { return stepsNote }

func (s bisectSection) stepTable() [][]string {
	return append([][]string{{"commit", "subject", "against", "change", "95% interval", "rounds", "verdict"}}, seq.Map(s.Steps, func(r stepRow) []string {
		return []string{r.Title, r.Note, cmp.Or(r.Against, "good end"), r.Change, r.Interval, strconv.Itoa(r.Rounds), r.Said + textfmt.When(r.FirstBad, " (first bad)")}
	})...)
}
