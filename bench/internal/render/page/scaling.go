package page

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// scaling has a small chart for each scenario, of its figure under each set of limits.
func (s *sweep) scaling(variants []variant, names map[string]chart.Label) []chart.Chart {
	if len(variants) < 2 {
		return nil
	}
	var charts []chart.Chart
	for _, scenario := range s.scenarios {
		p := chart.Plot{ID: "scaling", Title: textfmt.Printable(scenario), Note: "req/s", X: variantAxis(variants), Y: rateAxis(), Dotted: true}
		p.Series = seq.Map(s.targets, func(target string) chart.Series { return chart.Series{Label: names[target]} })
		for x, v := range variants {
			for i := range p.Series {
				p.Series[i].Samples = append(p.Series[i].Samples, chart.Sample{X: float64(x), Y: math.NaN()})
			}
			for _, res := range s.groups[slot{scenario, v.key}].Results {
				place(&p.Series[names[res.Target].Series], x, res)
				if res.Task != nil {
					p.Note, p.Y = "time; less is better", chart.Axis{Fit: millisScale, Format: textfmt.FromMillis}
				}
			}
		}
		if c, ok := p.LayOut(); ok {
			charts = append(charts, c)
		}
	}
	return charts
}

// place sets the sample at x to a result's figure, if it has one.
func place(s *chart.Series, x int, res analysis.Result) {
	f, score := Score(res)
	if score == nil {
		return
	}
	s.Samples[x].Y, s.Samples[x].AtLeast = score.Value, score.AtLeast
	if spread, ok := shownSpread(res, f); ok {
		s.Whiskers = append(s.Whiskers, chart.Whisker{X: float64(x), From: spread.Min, To: spread.Max})
	}
}

// variantAxis spaces variants evenly. It calls them by their CPUs, if those tell them apart.
func variantAxis(variants []variant) chart.Axis {
	const (
		margin    = 0.3
		mostTicks = 4
		columns   = 32
	)
	cpus := seq.Distinct(variants, func(v variant) float64 { return v.group.settings.Limits.CPUs })
	stride := (len(variants) + mostTicks - 1) / mostTicks
	s := chart.Scale{Low: -margin, High: float64(len(variants)-1) + margin}
	for i := 0; i < len(variants); i += stride {
		label := textfmt.Shorten(variants[i].Name, columns/min(len(variants), mostTicks))
		if len(cpus) == len(variants) && !slices.Contains(cpus, 0) {
			label = textfmt.Plural(cpus[i], "CPU")
		}
		s.Ticks = append(s.Ticks, chart.Tick{Value: float64(i), Label: label})
	}
	return chart.Axis{
		Fit: func(_, _ float64) chart.Scale { return s },
		Format: func(x float64) string {
			return textfmt.JoinNonEmpty(": ", variants[int(x)].Name, variants[int(x)].Size)
		},
	}
}

func millisScale(_, high float64) chart.Scale {
	return chart.FittedScale(0, high, func(ms float64) string {
		return textfmt.When(ms > 0, textfmt.RoundLatency(ms*1e3)) + textfmt.When(ms == 0, "0")
	})
}
