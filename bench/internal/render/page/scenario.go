package page

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// scenarioSection is one scenario under every variant. Its bars share one scale.
type scenarioSection struct {
	ID, Title, Description, Unlike string
	Workload                       []string
	Task, Ramps, ByCost            bool
	// Swept is set if the suite ran under several sets of limits.
	Swept bool
	// Heading and Unit head the figure that ranks.
	Heading, Unit string
	Columns       []column
	Variants      []scenarioVariant
	// Ties explains the shared ranks.
	Ties     []string
	Services []serviceRow
	Facts    []factList
	cells    map[cellKey]overviewCell
}

type scenarioVariant struct {
	variant
	Names     []chart.Label
	Rows      []scenarioRow
	Charts    []chart.Chart
	Rounds    []roundChart
	TurnOrder []string
}

type scenarioRow struct {
	row
	// Totals has, for each column, the figure with the side services that Sides names.
	Sides  string
	Totals []string
}

// whole returns a scenario's results under all limits.
func (s *sweep) whole(scenario string) (g group) {
	for _, limits := range s.limits {
		g.Results = append(g.Results, s.groups[slot{scenario, limits}].Results...)
	}
	return g
}

func (s *sweep) scenario(section string, index int, scenario string, variants []variant, all map[string]chart.Label) scenarioSection {
	whole := s.whole(scenario)
	var definition spec.Scenario
	for _, res := range whole.Results {
		if res.Settings.Scenario != nil {
			definition = *res.Settings.Scenario
		}
	}
	out := scenarioSection{
		ID: fmt.Sprintf("%s-%d", section, index+1), Title: textfmt.Printable(scenario), Description: textfmt.Printable(definition.Description),
		Unlike: textfmt.Printable(definition.Unlike), Workload: whole.scenarioWorkload(definition), Facts: whole.scenarioFacts(definition),
		Swept: len(variants) > 1, Heading: "Rate", Unit: "req/s", Columns: whole.columns(workload.Scenario), cells: map[cellKey]overviewCell{},
	}
	if definition.Task != nil {
		out.Task, out.Heading, out.Unit, out.Columns = true, "Median time", "", whole.columns(workload.Task)
		if slices.ContainsFunc(whole.Results, analysis.Result.Measured) {
			out.Columns = slices.Insert(out.Columns, 0, runsColumn)
		}
	}
	if whole.byCost() {
		out.ByCost, out.Heading, out.Unit = true, "CPU/req", ""
	}
	if load := definition.Load; load != nil && load.Ramp.From != load.Ramp.To {
		out.Ramps = true
		if i := slices.IndexFunc(whole.Results, analysis.Result.Measured); i >= 0 {
			out.Workload = append(out.Workload, "latency and CPU taken at "+textfmt.PerSecond(whole.Results[i].Settings.Profile.Reference.Rate))
		}
	}
	longest := whole.longestBar()
	for _, v := range variants {
		g := s.groups[slot{scenario, v.key}]
		if len(g.Results) == 0 {
			continue
		}
		winner, _ := g.winner()
		out.Ties = append(out.Ties, g.tieNotes(1)...)
		g = g.asShown()
		part := scenarioVariant{variant: v, Names: namesIn(g, all)}
		for i, res := range g.Results {
			r := whole.newScenarioRow(res, out.Columns, longest)
			r.Tie = g.sharedRank(res)
			part.Rows = append(part.Rows, r)
			out.cells[cellKey{v.key, part.Names[i].Series}] = newOverviewCell(res, r.row, out.Unit, winner)
			if res.Measured() && res.Services != nil {
				out.Services = append(out.Services, serviceRows(v, part.Names[i], *res.Services)...)
			}
		}
		part.Rounds, part.TurnOrder, part.Charts = g.roundCharts(part.Names), g.turnOrder(), g.charts(part.Names)
		out.Variants = append(out.Variants, part)
	}
	out.Ties = seq.Distinct(out.Ties, func(text string) string { return text })
	return out
}

func (g group) newScenarioRow(res analysis.Result, columns []column, longest float64) scenarioRow {
	r := scenarioRow{row: g.newRow(res, columns, longest)}
	for i := range res.Reasons {
		r.Notes[i].Subject = "" // a code adds nothing to the status beside it
	}
	if failures := scenarioFailures(res); r.Measured && failures != "" {
		r.Notes = append(r.Notes, note{"not in the rate", failures})
	}
	if services := res.Services; r.Measured && services != nil && len(services.Sides) > 0 {
		r.Sides, r.Totals = "with "+textfmt.Listed(slices.Sorted(maps.Keys(services.Sides)), 3), seq.Map(columns, func(c column) string { return c.total(services.Total) })
	}
	if r.Measured && res.Bottleneck != nil && !slices.Contains([]analysis.Bottleneck{analysis.AtTarget, analysis.AtNone}, *res.Bottleneck) {
		r.Notes = append(r.Notes, note{"bottleneck", textfmt.JoinNonEmpty(": ", r.Bottleneck, textfmt.Printable(res.BottleneckEvidence))})
	}
	// The list of omissions has it once, and not for each scenario that a crash took with it.
	r.Output = nil
	return r
}

// NoteColumns counts the columns that a row without figures leaves free.
func (s scenarioSection) NoteColumns() int { return len(s.Columns) + 1 }

func (s scenarioSection) AllColumns() int { return s.NoteColumns() + 2 }
