package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// variantsPart is what differs between some targets or profiles, and their figures against a number that was swept.
type variantsPart struct {
	Title  string
	Tables []valueTable
	Sweeps []sweepCharts
}

// sweepCharts has a chart for each figure, with the same lines.
type sweepCharts struct {
	Legend []chart.Label
	Charts []chart.Chart
}

// A sweptResult is a result, the value that was swept, and the line that it is on.
type sweptResult struct {
	analysis.Result
	value string
	line  chart.Label
}

// numberOf reads a number, a duration or a size.
func numberOf(text string) (float64, bool) {
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n, !math.IsNaN(n) && !math.IsInf(n, 0)
	} else if d, err := time.ParseDuration(text); err == nil && !strings.HasSuffix(text, "m") {
		return d.Seconds(), true
	}
	size, err := spec.ParseSize(text)
	return float64(size), err == nil
}

// sweptNumber returns the name of the differing number that has the most values, or "". Of equals, it prefers one that the names end in.
func sweptNumber(all []variantValues) (swept string) {
	best := 0
	for _, name := range differing(all) {
		numbers := map[float64]bool{}
		score := 0
		for _, v := range all {
			if n, isNumber := numberOf(v.values[name]); isNumber {
				numbers[n] = true
			}
			if strings.HasSuffix(v.name, "-"+v.values[name]) {
				score = 1
			}
		}
		if score += 2 * len(numbers); len(numbers) > 1 && score > best {
			swept, best = name, score
		}
	}
	return swept
}

// variantsOf returns nil if the targets differ in no value.
func variantsOf(results []analysis.Result, sweeps []sweepCharts) *variantsPart {
	part := variantsPart{Title: "Variants", Tables: targetValues(results), Sweeps: sweeps}
	if part.Tables == nil && part.Sweeps == nil {
		return nil
	}
	return &part
}

// targetVariants has only the chart of the ranking figure for each scenario, since a suite may have many.
func (s *sweep) targetVariants() *variantsPart {
	var sweeps []sweepCharts
	for _, scenario := range s.scenarios {
		for _, limits := range s.limits {
			for _, found := range targetSweeps(s.groups[slot{scenario, limits}].Results, scenario+", "+limits) {
				found.Charts = seq.First(found.Charts, 1)
				if i := slices.IndexFunc(sweeps, func(like sweepCharts) bool { return slices.Equal(like.Legend, found.Legend) }); i >= 0 {
					sweeps[i].Charts = append(sweeps[i].Charts, found.Charts...)
				} else {
					sweeps = append(sweeps, found)
				}
			}
		}
	}
	return variantsOf(s.results, sweeps)
}

// targetSweeps charts the variants of each block against their number. Variants that have the same one are on different lines.
func targetSweeps(results []analysis.Result, under string) (sweeps []sweepCharts) {
	variants := seq.Filter(inGivenOrder(results), func(res analysis.Result) bool { return res.VariantOf != "" })
	for _, family := range seq.GroupBy(variants, func(res analysis.Result) string { return res.VariantOf }) {
		values := seq.Map(family, varsOf)
		swept := sweptNumber(values)
		if swept == "" {
			continue
		}
		// What only follows the swept number tells no lines apart.
		byNumber := seq.GroupBy(values, func(v variantValues) string { return v.values[swept] })
		others := seq.Filter(differing(values), func(name string) bool {
			return slices.ContainsFunc(byNumber, func(same []variantValues) bool {
				return slices.ContainsFunc(same, func(v variantValues) bool { return v.values[name] != same[0].values[name] })
			})
		})
		lineOf := func(res analysis.Result) string {
			set := seq.Filter(others, func(name string) bool { return res.Vars[name] != "" })
			text := strings.Join(seq.Map(set, func(name string) string { return name + " = " + res.Vars[name] }), ", ")
			return textfmt.Printable(cmp.Or(text, res.VariantOf))
		}
		lines := seq.Distinct(family, lineOf)
		sweeps = appendSweep(sweeps, swept, textfmt.JoinNonEmpty(", ", family[0].VariantOf, under, alsoDiffer(values, append(others, swept))), seq.Map(family, func(res analysis.Result) sweptResult {
			i := slices.Index(lines, lineOf(res))
			pen := cmp.Or(textfmt.When(len(lines) == 1, "only"), fmt.Sprintf("c%d d%d", i%colours, i/colours%dashes))
			return sweptResult{res, res.Vars[swept], chart.Label{Text: lines[i], Pen: pen, Series: i}}
		}))
	}
	return sweeps
}

// alsoDiffer names the values that change along a line beside those that a chart shows, and may be the cause of its slope.
func alsoDiffer(values []variantValues, shown []string) string {
	others := seq.Filter(differing(values), func(name string) bool { return !slices.Contains(shown, name) })
	return textfmt.When(others != nil, "also differing in "+textfmt.Listed(others, 3))
}

// profileSweeps sets related profiles side by side: the variants of a block, or any that differ in one setting.
func profileSweeps(groups []group, pens Pens) (parts []variantsPart) {
	type kin struct{ block, limits string }
	for _, family := range seq.GroupBy(groups, func(g group) kin { return kin{g.settings.Profile.VariantOf, g.Results[0].Limits} }) {
		values, block := profileValues(family), family[0].settings.Profile.VariantOf
		names := seq.Distinct(values, func(v variantValues) string { return v.name })
		table := newValueTable("Profile", values)
		if len(table.Columns) == 0 || len(names) < len(values) || block == "" && len(table.Columns) > 1 {
			continue
		}
		part := variantsPart{Title: textfmt.Printable(textfmt.JoinNonEmpty(" · ", cmp.Or(block, textfmt.Listed(names, 3)), family[0].Results[0].Limits)), Tables: []valueTable{table}}
		if swept := sweptNumber(values); swept != "" {
			var all []sweptResult
			series := map[string]int{}
			for i, g := range family {
				for _, res := range inGivenOrder(g.Results) {
					if _, known := series[res.Target]; !known {
						series[res.Target] = len(series)
					}
					all = append(all, sweptResult{res, values[i].values[swept], chart.Label{Text: textfmt.Printable(res.Target), Pen: pens[res.Target], Series: series[res.Target]}})
				}
			}
			part.Sweeps = appendSweep(nil, swept, alsoDiffer(values, []string{swept}), all)
		}
		parts = append(parts, part)
	}
	return parts
}

// appendSweep adds the charts of the figures that at least two values of the number have.
func appendSweep(sweeps []sweepCharts, swept, of string, results []sweptResult) []sweepCharts {
	results = seq.Filter(results, func(res sweptResult) bool { _, isNumber := numberOf(res.value); return isNumber })
	position := func(res sweptResult) float64 { n, _ := numberOf(res.value); return n }
	slices.SortStableFunc(results, func(a, b sweptResult) int { return cmp.Compare(position(a), position(b)) })
	measured := seq.Filter(results, func(res sweptResult) bool { return res.Measured() })
	if len(seq.Distinct(measured, position)) < 2 {
		return sweeps
	}
	lines := seq.GroupBy(results, func(res sweptResult) chart.Label { return res.line })
	lines = seq.Filter(lines, func(line []sweptResult) bool { return slices.ContainsFunc(line, sweptResult.Measured) })
	slices.SortFunc(lines, func(a, b []sweptResult) int { return a[0].line.Series - b[0].line.Series })
	s := sweepCharts{Legend: seq.Map(lines, func(line []sweptResult) chart.Label { return line[0].line })}
	x := sweptAxis(textfmt.Printable(swept), seq.Distinct(results, func(res sweptResult) chart.Tick { return chart.Tick{Value: position(res), Label: res.value} }))
	for _, f := range Charted(figure.RankedBy(measured[0].Result)) {
		shown := shownAs(f, measured[0].Result)
		p := chart.Plot{ID: "swept", Title: textfmt.Capitalised(shown.Title) + " by " + x.Title, X: x, Y: fromZero(shown.Unit), Dotted: true}
		for _, line := range lines {
			series := chart.Series{Label: line[0].line}
			for _, res := range line {
				sample := chart.Sample{X: position(res), Y: math.NaN()}
				if value := shown.In(res.Result); value != nil && res.Measured() {
					sample.Y, sample.AtLeast = value.Value, shown.AtLeast(res.Result)
				}
				if spread, found := shownSpread(res.Result, f); found && res.Measured() {
					series.Whiskers = append(series.Whiskers, chart.Whisker{X: sample.X, From: spread.Min, To: spread.Max})
				}
				series.Samples = append(series.Samples, sample)
			}
			p.Series = append(p.Series, series)
		}
		p.Note = textfmt.JoinNonEmpty(" · ", textfmt.Printable(of), UnitHeading(shown.Unit), sweptNote(p))
		if c, ok := p.LayOut(); ok && (f != figure.Sustained || !allAtOneRate(measured)) {
			s.Charts = append(s.Charts, c)
		}
	}
	return append(sweeps, s)
}

func allAtOneRate(results []sweptResult) bool {
	return !slices.ContainsFunc(results, func(res sweptResult) bool {
		return !figure.RankedByCost(res.Result) || res.Settings.Profile.Ramp.To != results[0].Settings.Profile.Ramp.To
	})
}

// sweptNote says how far the points can be trusted.
func sweptNote(p chart.Plot) string {
	ranges := slices.ContainsFunc(p.Series, func(s chart.Series) bool { return s.Whiskers != nil })
	bounds := slices.ContainsFunc(p.Series, func(s chart.Series) bool {
		return slices.ContainsFunc(s.Samples, func(at chart.Sample) bool { return at.AtLeast })
	})
	return textfmt.JoinNonEmpty(" · ", cmp.Or(textfmt.When(ranges, "a band spans the rounds"), "one round each, so a slope may be chance"), textfmt.When(bounds, "a hollow point is a lower bound"))
}

// fromZero returns an axis on which a small difference looks small.
func fromZero(unit figure.Unit) chart.Axis {
	y := NotationOf(unit)
	switch unit {
	case figure.Bytes:
	case figure.Micros:
		y.Fit = microsScale
	case figure.Millis:
		y.Fit = millisScale
	case figure.Share:
		y.Fit = func(_, high float64) chart.Scale { return chart.FittedScale(0, high, textfmt.Percent) }
	default:
		y.Fit = chart.CountScale
	}
	return y
}

// sweptAxis has a tick at each value, in rising order, where there is room. It is logarithmic if they span a factor of 8.
func sweptAxis(title string, values []chart.Tick) chart.Axis {
	const margin, tickGap = 0.06, 0.14
	low, high := values[0].Value, values[len(values)-1].Value
	s := chart.Scale{Low: low - margin*(high-low), High: high + margin*(high-low)}
	if low > 0 && high >= 8*low {
		factor := math.Pow(high/low, margin)
		s = chart.Scale{Low: low / factor, High: high * factor, Log: true}
	}
	for _, value := range values {
		if len(s.Ticks) == 0 || s.At(value.Value)-s.At(s.Ticks[len(s.Ticks)-1].Value) >= tickGap {
			s.Ticks = append(s.Ticks, value)
		}
	}
	return chart.Axis{Title: title, Fit: func(_, _ float64) chart.Scale { return s }, Format: func(x float64) string {
		return title + " = " + values[slices.IndexFunc(values, func(v chart.Tick) bool { return v.Value == x })].Label
	}}
}
