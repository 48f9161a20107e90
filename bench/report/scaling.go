package report

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
)

// scaling has a small chart for each scenario, of its figure under each set of limits.
func (s *sweep) scaling(variants []variant, names map[string]name) []chart {
	if len(variants) < 2 {
		return nil
	}
	var charts []chart
	for _, scenario := range s.scenarios {
		p := plot{id: "scaling", title: printable(scenario), note: "req/s", x: variantAxis(variants), y: rateAxis(), dotted: true}
		for _, target := range s.targets {
			p.series = append(p.series, series{name: names[target]})
		}
		for x, v := range variants {
			for i := range p.series {
				p.series[i].samples = append(p.series[i].samples, sample{x: float64(x), y: math.NaN()})
			}
			for _, res := range s.groups[slot{scenario, v.key}].results {
				p.series[names[res.Target].Series].place(x, res)
				if res.Task != nil {
					p.note, p.y = "time; less is better", axis{fit: millisScale, format: fromMillis}
				}
			}
		}
		if c, ok := p.layOut(); ok {
			charts = append(charts, c)
		}
	}
	return charts
}

// place sets the sample at x to a result's figure, if it has one.
func (s *series) place(x int, res analysis.Result) {
	value, metric := score(res), rankedBy(res)
	if value == nil {
		return
	}
	s.samples[x].y, s.samples[x].atLeast = *value, judge.AtLeast(res, metric)
	if spread, ok := shownSpread(res, metric); ok {
		s.whiskers = append(s.whiskers, whisker{float64(x), spread.Min, spread.Max})
	}
}

// variantAxis spaces variants evenly. It calls them by their CPUs, if those tell them apart.
func variantAxis(variants []variant) axis {
	const (
		margin    = 0.3
		mostTicks = 4
		columns   = 32
	)
	cpus := distinct(variants, func(v variant) float64 { return v.group.settings.Limits.CPUs })
	stride := (len(variants) + mostTicks - 1) / mostTicks
	s := scale{low: -margin, high: float64(len(variants)-1) + margin}
	for i := 0; i < len(variants); i += stride {
		label := shorten(variants[i].Name, columns/min(len(variants), mostTicks))
		if len(cpus) == len(variants) && !slices.Contains(cpus, 0) {
			label = plural(cpus[i], "CPU")
		}
		s.ticks = append(s.ticks, tick{float64(i), label})
	}
	return axis{
		fit:    func(_, _ float64) scale { return s },
		format: func(x float64) string { return joinSet(": ", variants[int(x)].Name, variants[int(x)].Size) },
	}
}

func millisScale(_, high float64) scale {
	return fittedScale(0, high, func(ms float64) string { return when(ms > 0, roundLatency(ms*1e3)) + when(ms == 0, "0") })
}
