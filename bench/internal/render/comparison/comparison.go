// Package comparison writes what changed between two runs: for a terminal, as Markdown, as JSON and for benchstat.
// Of the rendering packages it imports page and textfmt.
package comparison

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// WriteTable writes c for a terminal.
func WriteTable(w io.Writer, c compare.Comparison) error {
	blocks := seq.Map(bySubject(c.Changes), func(changes []analysis.Change) []string {
		return append([]string{textfmt.Printable(changesTitle(changes[0]))}, textfmt.Fitted(changeRows(changes), changeWords...)...)
	})
	notes := seq.Map(c.Notes, func(n analysis.Reason) string {
		return strings.Join(textfmt.Wrap("- "+textfmt.Printable(n.Message), textfmt.TerminalWidth-2), "\n  ")
	})
	return textfmt.WriteBlocks(w, "the comparison", append(blocks, notes, textfmt.Wrap(conclusion(c), textfmt.TerminalWidth)))
}

// WriteMarkdown writes c for a pull request or the summary of a job.
func WriteMarkdown(w io.Writer, c compare.Comparison) error {
	notes := seq.Map(c.Notes, func(n analysis.Reason) string { return "- " + textfmt.MarkdownText(n.Message) })
	blocks := [][]string{{conclusion(c)}, notes}
	for _, changes := range bySubject(c.Changes) {
		blocks = append(blocks, []string{"### " + textfmt.MarkdownText(changesTitle(changes[0]))}, textfmt.MarkdownTable(changeRows(changes), changeWords...))
	}
	return textfmt.WriteBlocks(w, "the comparison", blocks)
}

// WriteJSON writes c with the schema of report.json. A comparison of no figure has not passed.
func WriteJSON(w io.Writer, c compare.Comparison) error {
	return textfmt.EncodeJSON(w, "the comparison", struct {
		Schema int  `json:"schema"`
		Passed bool `json:"passed"`
		compare.Comparison
	}{analysis.Schema, c.Passed() && len(c.Changes) > 0, c})
}

// bySubject parts changes into those of each result, which stand together.
func bySubject(changes []analysis.Change) (groups [][]analysis.Change) {
	for i, c := range changes {
		// Two results of one name, with different fingerprints, each begin with their first metric.
		if i == 0 || c.Subject != changes[i-1].Subject || c.Metric == groups[len(groups)-1][0].Metric {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], c)
	}
	return groups
}

func changesTitle(c analysis.Change) string {
	rounds := textfmt.Plural(len(c.New.Rounds), "round")
	if len(c.Old.Rounds) == len(c.New.Rounds) {
		rounds += " a side"
	} else {
		rounds += fmt.Sprint(" against ", len(c.Old.Rounds))
	}
	return textfmt.JoinNonEmpty(" · ", textfmt.JoinNonEmpty(" against ", c.Target, c.Against), c.Profile, c.Suite, c.Scenario, c.Limits, rounds)
}

// changeWords are the columns of changeRows that hold no figures.
var changeWords = []int{0, 7}

func changeRows(changes []analysis.Change) [][]string {
	rows := [][]string{{"", "old", "", "new", "", "change", "p", ""}}
	if against := changes[0].Against; against != "" {
		rows[0][1], rows[0][3] = textfmt.Shorten(textfmt.Printable(against), textfmt.NarrowestName), textfmt.Shorten(textfmt.Printable(changes[0].Target), textfmt.NarrowestName)
		if rows[0][1] == rows[0][3] { // the title has them whole
			rows[0][1], rows[0][3] = "base", "target"
		}
	}
	for _, c := range changes {
		f := figure.Named(c.Metric)
		rows = append(rows, []string{
			f.Title, page.WithUnit(f.Unit, c.Old.Median, c.OldAtLeast), scatter(c.Old), page.WithUnit(f.Unit, c.New.Median, c.NewAtLeast), scatter(c.New),
			DeltaOf(c), chance(c.P), findingOf(c),
		})
	}
	return rows
}

// DeltaOf writes how far a figure moved. With a lower bound on one side that is a bound too, and with one on both it is unknown.
func DeltaOf(c analysis.Change) string {
	switch f := figure.Named(c.Metric); {
	case f.InPoints() && (f.Unit == figure.Share || f.Unit == figure.Cores):
		return fmt.Sprintf("%+.2f points", 100*c.Delta)
	case f.InPoints():
		return cmp.Or(textfmt.When(c.Delta < 0, "-"), "+") + page.WithUnit(f.Unit, math.Abs(c.Delta), false)
	case c.Finding == analysis.Regressed && (c.OwnPace || c.P == nil):
		return fmt.Sprintf("%+.1f%%", 100*c.Delta)
	case c.OldAtLeast && c.NewAtLeast, c.Delta == 0 && c.Finding == analysis.Improved:
		return textfmt.Dash
	}
	return fmt.Sprintf("%s%+.1f%%", textfmt.When(c.NewAtLeast, "≥ ")+textfmt.When(c.OldAtLeast, "≤ "), 100*c.Delta)
}

func findingOf(c analysis.Change) string {
	switch {
	case c.Finding == analysis.TooFew:
		return "too few rounds to tell"
	case c.Finding == analysis.LowerBound:
		return "only a lower bound"
	case c.Finding != analysis.Inconclusive:
		return string(c.Finding)
	case c.UnlikeMachines:
		return "inconclusive: different CPUs"
	case c.RoundsNeeded == 0:
		return fmt.Sprintf("inconclusive: needs over %d rounds", compare.MostRoundsAdvised)
	}
	return fmt.Sprintf("inconclusive: needs about %d rounds", c.RoundsNeeded)
}

// scatter is how far the furthest round lies from the median.
func scatter(s analysis.Spread) string {
	return textfmt.When(len(s.Rounds) > 1 && s.Median > 0, fmt.Sprintf("±%.0f%%", 100*max(s.Max-s.Median, s.Median-s.Min)/s.Median))
}

func chance(p *float64) string {
	if p == nil {
		return textfmt.Dash
	}
	return textfmt.When(*p < 0.001, "<") + fmt.Sprintf("%.3f", max(*p, 0.001))
}

// CountFindings counts the changes that have each of some findings, as in "2 unchanged, 1 inconclusive".
func CountFindings(changes []analysis.Change, findings ...analysis.Finding) string {
	counts := map[analysis.Finding]int{}
	for _, change := range changes {
		counts[change.Finding]++
	}
	words := map[analysis.Finding]string{analysis.LowerBound: "with only a lower bound", analysis.TooFew: "with too few rounds to tell"}
	var parts []string
	for _, f := range findings {
		parts = append(parts, textfmt.When(counts[f] > 0, fmt.Sprint(counts[f], " ", cmp.Or(words[f], string(f)))))
	}
	return textfmt.JoinNonEmpty(", ", parts...)
}

// RoundsAdvice says how many rounds would settle the inconclusive changes, or is empty.
func RoundsAdvice(changes []analysis.Change) string {
	rounds, settled, open := 0, 0, 0
	for _, c := range changes {
		if c.Finding == analysis.Inconclusive && !c.UnlikeMachines && !c.History {
			open++
		}
		if c.RoundsNeeded > 0 {
			rounds, settled = max(rounds, c.RoundsNeeded), settled+1
		}
	}
	switch {
	case open == 0:
		return ""
	case settled == 0:
		return fmt.Sprintf("It would take over %d rounds a side to settle what is inconclusive.", compare.MostRoundsAdvised)
	case settled < open:
		return fmt.Sprintf("About %d rounds a side would settle %d of the inconclusive figures.", rounds, settled)
	}
	return fmt.Sprintf("About %d rounds a side would settle what is inconclusive.", rounds)
}

// conclusion holds no text of a user's.
func conclusion(c compare.Comparison) string {
	switch {
	case len(c.Changes) == 0:
		return "No figure could be compared."
	case !slices.ContainsFunc(c.Changes, func(change analysis.Change) bool { return change.Finding != analysis.TooFew }):
		return "Too few rounds to tell. Each side needs at least 4: measure again with --rounds 6."
	}
	counts := CountFindings(c.Changes, analysis.Regressed, analysis.Improved, analysis.Unchanged, analysis.Inconclusive, analysis.LowerBound, analysis.TooFew)
	return textfmt.JoinNonEmpty(" ", fmt.Sprintf("Of %s: %s.", textfmt.Plural(len(c.Changes), "figure"), counts), RoundsAdvice(c.Changes),
		fmt.Sprintf("A change counts if it is over %s and p is 0.05 or less. Unchanged means that any change is shown to be under %[1]s. "+
			"± is how far the furthest round lies from the median.", textfmt.Percent(c.MinEffect)))
}
