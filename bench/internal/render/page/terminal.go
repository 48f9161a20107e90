package page

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// Table writes the ranking for a terminal, followed by each result's reasons.
func Table(w io.Writer, r analysis.Report) error {
	var blocks [][]string
	profiles, sweeps := splitSuites(groupsOf(r))
	for _, ranked := range profiles {
		g := ranked.asShown()
		table := g.ranking()
		blocks = append(blocks, headingLines(g.title(), g.workload()), rankingLines(table), textfmt.Wrap(ranked.ratesNote(), textfmt.TerminalWidth))
		blocks = append(blocks, seq.Map(targetValues(g.Results), valueTable.lines)...)
		blocks = append(blocks, roundLines(g), explanations(table), tieLines(ranked), neighbourLines(ranked.neighbours()))
		blocks = append(blocks, seq.Map(slices.Concat(g.mixTables(Pens{}.names(g)), g.eventTables(Pens{}.names(g))), partTable.lines)...)
		blocks = append(blocks, g.cpu().blocks()...)
		if len(seq.Filter(g.Results, analysis.Result.Measured)) > 1 {
			// Last, since the end is what stays in view.
			h := ranked.outcome(table.Unit)
			blocks = append(blocks, textfmt.Wrap(textfmt.JoinNonEmpty(" ", fullStop(h.Sentence()), h.Sure), textfmt.TerminalWidth))
		}
	}
	for _, s := range sweeps {
		blocks = append(blocks, suiteBlocks(newSuiteSection("", s, nil))...)
	}
	for _, p := range AskedPairs(r) {
		blocks = append(blocks, pairBlocks(newPairSection("", p))...)
	}
	for _, b := range r.Bisections {
		blocks = append(blocks, newBisectSection("", b).blocks()...)
	}
	for _, remark := range []string{
		textfmt.When(len(blocks) == 0, "No results."),
		incompleteRemark(r),
		textfmt.When(slices.ContainsFunc(r.Results, Shared), SharedWarning),
	} {
		blocks = append(blocks, textfmt.Wrap(remark, textfmt.TerminalWidth))
	}
	return textfmt.WriteBlocks(w, "the report's table", blocks)
}

func incompleteRemark(r analysis.Report) string {
	return textfmt.When(r.Incomplete != "", "The run is incomplete: "+textfmt.Printable(r.Incomplete)+".")
}

// pairBlocks is a pair for a terminal. The finding comes last, since the end is what stays in view.
func pairBlocks(s pairSection) [][]string {
	var notes []string
	for _, side := range s.Sides {
		notes = append(notes, noteLines(side.Name, side.Notes)...)
		notes = append(notes, side.Remedy.lines(side.Name)...)
		notes = append(notes, lastWords(side.Output)...)
	}
	return [][]string{
		headingLines(s.Title, s.Measured), textfmt.Fitted(s.sideTable(), 0, 1, 2, 3), textfmt.Fitted(s.Intervals.table(), 0, 3), s.CPU.lines(), append(notes, noteLines("", s.Reasons)...),
		append(textfmt.Hanging(words(s.Headline.Finding)+": "+s.Headline.Rest+"."), textfmt.Wrap(s.Headline.Sure, textfmt.TerminalWidth)...),
	}
}

func lastWords(output []string) []string {
	return textfmt.Quoted(output[max(len(output)-textfmt.TerminalOutputLines, 0):])
}

func noteLines(about string, notes []note) (lines []string) {
	for _, n := range notes {
		lines = append(lines, textfmt.Hanging(textfmt.JoinNonEmpty(": ", about, n.Subject, n.Text))...)
	}
	return lines
}

// headingLines breaks its lines between phrases, so that no number is parted from its unit.
func headingLines(title string, phrases []string) (lines []string) {
	line := title + textfmt.When(title != "" && len(phrases) > 0, ":")
	for i, phrase := range phrases {
		phrase += textfmt.When(i < len(phrases)-1, ",")
		if textfmt.ColumnsOf(line+" "+phrase) > textfmt.TerminalWidth {
			lines, line = append(lines, textfmt.Wrap(line, textfmt.TerminalWidth)...), ""
		}
		line = textfmt.JoinNonEmpty(" ", line, phrase)
	}
	return append(lines, textfmt.Wrap(line, textfmt.TerminalWidth)...)
}

// rankingLines moves the last figures to a second table if the first would be too wide.
func rankingLines(table ranking) []string {
	kept := len(table.Columns)
	for kept > 0 && slices.ContainsFunc(firstRanking(table, kept), func(line string) bool { return textfmt.ColumnsOf(line) > textfmt.TerminalWidth }) {
		kept--
	}
	if kept == len(table.Columns) {
		return firstRanking(table, kept)
	}
	rest := [][]string{append([]string{"target"}, shortTitles(table.Columns[kept:])...)}
	for _, r := range table.Rows {
		if r.Measured {
			rest = append(rest, append([]string{r.Target}, r.figures(len(table.Columns))[kept:]...))
		}
	}
	return slices.Concat(firstRanking(table, kept), []string{""}, textfmt.Fitted(rest, 0))
}

// firstRanking is the ranking with only its first so many columns of figures.
func firstRanking(table ranking, columns int) []string {
	titles := append([]string{"#", "target", table.Short}, shortTitles(table.Columns[:columns])...)
	lines := [][]string{append(titles, "bottleneck", "status")}
	for _, r := range table.Rows {
		score := textfmt.When(r.AtLeast, "at least ") + r.Score
		lines = append(lines, slices.Concat([]string{r.Rank, r.Target, score}, r.figures(columns), []string{r.Bottleneck, textfmt.Printable(string(r.Status))}))
	}
	return textfmt.Fitted(lines, 1, len(titles), len(titles)+1)
}

func shortTitles(columns []column) []string {
	return seq.Map(columns, func(c column) string { return c.Short })
}

// labelledRounds is rows of rounds, and what they have in common.
type labelledRounds struct {
	label string
	rows  []roundRow
}

// roundTable has a column for the interval only if there were rounds enough for one.
func roundTable(title string, parts []labelledRounds) []string {
	lines, heading := [][]string{{title, "target", "median", "range", ""}}, ""
	for _, part := range parts {
		for i, r := range part.rows {
			lines = append(lines, []string{textfmt.When(i == 0, part.label), r.Name.Text, r.Median, r.Range, r.Interval})
			heading = cmp.Or(heading, textfmt.When(r.Interval != "", "95% interval"))
		}
	}
	lines[0][len(lines[0])-1] = heading
	return textfmt.Fitted(lines, 0, 1)
}

func roundLines(g group) []string {
	var parts []labelledRounds
	for _, c := range g.roundCharts(Pens{}.names(g)) {
		parts = append(parts, labelledRounds{figure.Named(c.Metric).Title, c.Rows})
	}
	if parts == nil {
		return nil
	}
	lines := append([]string{roundsNote(g.Results)}, roundTable("", parts)...)
	if order := g.turnOrder(); order != nil {
		lines = append(lines, textfmt.Hanging("They ran in this order: "+strings.Join(order, "; ")+".")...)
	}
	return lines
}

func neighbourLines(n neighbours) (lines []string) {
	for _, sentence := range n.Sentences {
		lines = append(lines, textfmt.Hanging("paired: "+sentence+".")...)
	}
	return append(lines, noteLines("", n.Notes)...)
}

// tieLines leaves the first rank to the headline.
func tieLines(g group) (lines []string) {
	for _, tie := range g.tieNotes(2) {
		lines = append(lines, textfmt.Hanging(tie)...)
	}
	return lines
}

func explanations(table ranking) []string {
	lines := noteLines("", table.Common)
	for _, r := range table.Rows {
		lines = append(lines, noteLines(r.Target, r.Notes)...)
		lines = append(lines, r.Remedy.lines(r.Target)...)
		lines = append(lines, lastWords(r.Output)...)
	}
	return lines
}

// suiteBlocks is a suite for a terminal. The overview comes after the detail, since the end is what stays in view.
func suiteBlocks(s suiteSection) [][]string {
	var blocks [][]string
	for _, scenario := range s.Scenarios {
		blocks = append(blocks, scenarioLines(s.Title, scenario)...)
	}
	blocks = append(blocks,
		slices.Concat(headingLines(s.Title, s.Measured), textfmt.Wrap(s.paragraph(), textfmt.TerminalWidth)),
		instanceLines(s.Instances))
	if s.Variants != nil {
		blocks = append(blocks, seq.Map(s.Variants.Tables, valueTable.lines)...)
	}
	if len(s.Scenarios) > 1 && len(s.Overview) > 0 {
		for _, o := range s.Overview {
			blocks = append(blocks, overviewLines(o)...)
		}
		blocks = append(blocks, []string{"* first, = shares the first rank, ≥ at least"})
	}
	var omitted []string
	for _, o := range s.Omissions {
		omitted = append(omitted, textfmt.Hanging(textfmt.JoinNonEmpty(": ", textfmt.Printable(string(o.Status)), textfmt.JoinNonEmpty(" · ", o.Targets, o.Scenarios, o.Limits), o.Reason))...)
		omitted = append(omitted, textfmt.Quoted(textfmt.LastLines(o.Output, textfmt.TerminalOutputLines))...)
	}
	for _, advice := range s.Remedies {
		omitted = append(omitted, textfmt.Hanging(advice)...)
	}
	return append(blocks, omitted)
}

// paragraph is an answer as plain text.
func (a answer) paragraph() string {
	return textfmt.JoinNonEmpty(" ", append([]string{a.Headline.Sentence() + ".", a.Headline.Detail, a.Headline.Sure}, a.Problems...)...)
}

func scenarioLines(suite string, s scenarioSection) [][]string {
	if len(s.Variants) == 0 {
		return nil
	}
	heading := headingLines(textfmt.JoinNonEmpty(" · ", suite, s.Title), s.Workload)
	if s.Unlike != "" {
		heading = append(heading, textfmt.Hanging("not ranked: "+s.Unlike)...)
	}
	titles := []string{"limits", "#", "target", cmp.Or(s.Unit, textfmt.When(s.Task, "median"), s.Heading)}
	for _, c := range s.Columns {
		if c.Short != "" {
			titles = append(titles, c.Short)
		}
	}
	table := [][]string{append(titles, "status")}
	var rounds []labelledRounds
	var notes []string
	for _, v := range s.Variants {
		for i, r := range v.Rows {
			line := []string{textfmt.When(i == 0, v.Name), r.Rank, r.Target, textfmt.Bounded(r.Score, r.AtLeast)}
			for j, c := range s.Columns {
				if c.Short != "" {
					line = append(line, r.figureAt(j))
				}
			}
			table = append(table, append(line, textfmt.Printable(string(r.Status))))
			for _, n := range r.Notes {
				// The omissions at the end give the reasons for any other status.
				if r.Status == analysis.OK || n.Subject != "" {
					notes = append(notes, textfmt.Hanging(textfmt.JoinNonEmpty(": ", textfmt.JoinNonEmpty(" · ", r.Target, v.Name), n.Subject, n.Text))...)
				}
			}
		}
		if len(v.Rounds) > 0 {
			rounds = append(rounds, labelledRounds{v.Name, v.Rounds[0].Rows})
		}
	}
	return [][]string{slices.Concat(heading, textfmt.Fitted(table, 0, 2, len(titles)), notes), roundTable("limits", rounds), serviceLines(s.Services)}
}

func instanceLines(t instanceTable) []string {
	lines := [][]string{{"limits", "target", "start-up", "idle cores", "idle memory", textfmt.When(t.Sides, "total cores"), textfmt.When(t.Sides, "total memory"), textfmt.When(t.Images, "image")}}
	for _, r := range t.Rows {
		var limits string
		if r.Variant != nil {
			limits = r.Variant.Name
		}
		lines = append(lines, []string{limits, r.Name.Text, r.Startup, r.CPU, r.Heap, textfmt.When(t.Sides, r.TotalCPU), textfmt.When(t.Sides, r.TotalHeap), textfmt.When(t.Images, r.Image)})
	}
	return textfmt.Fitted(lines, 0, 1)
}

func serviceLines(rows []serviceRow) []string {
	lines := [][]string{{"limits", "target", "service", "cores", "memory", "CPU/req or run"}}
	for _, r := range rows {
		lines = append(lines, []string{textfmt.When(r.First, r.Variant), textfmt.When(r.First, r.Name.Text), r.Service, r.CPU, r.Heap, cmp.Or(r.PerUnit, textfmt.Dash)})
	}
	return textfmt.Fitted(lines, 0, 1, 2)
}

// overviewLines has a table for each variant, with as many targets as fit.
func overviewLines(o overview) [][]string {
	const targetsAcross = 4
	var blocks [][]string
	for v, limits := range o.Variants {
		for first := 0; first < len(o.Targets); first += targetsAcross {
			last := min(first+targetsAcross, len(o.Targets))
			titles := []string{limits.Name}
			for _, target := range o.Targets[first:last] {
				titles = append(titles, textfmt.Shorten(target.Text, textfmt.NarrowestName)+"  ")
			}
			lines := [][]string{titles}
			for _, band := range o.Bands {
				for _, r := range band.Rows {
					line := []string{r.Title + textfmt.When(r.Unranked, " (not ranked)")}
					for _, c := range r.Cells[v][first:last] {
						line = append(line, textfmt.JoinNonEmpty(" ", cmp.Or(c.Text, textfmt.Dash), textfmt.When(c.Measured, r.Unit), cmp.Or(textfmt.When(c.Shared, "="), textfmt.When(c.First, "*"), " ")))
					}
					lines = append(lines, line)
				}
			}
			blocks = append(blocks, textfmt.Fitted(lines, 0))
		}
	}
	return blocks
}
