package page

import (
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// headline is a section's answer. It claims no more than the figures prove.
type headline struct {
	// Target is empty where nothing has a figure.
	Target, Rate string
	Comparison   string
}

func (g group) headline(unit string) headline {
	scored := seq.Filter(g.Results, func(res analysis.Result) bool {
		_, score := Score(res)
		return score != nil
	})
	ranked := seq.Filter(scored, func(res analysis.Result) bool { return res.Kind != spec.Direct })
	if len(ranked) == 0 {
		ranked = scored // only the baseline has a figure
	}
	if len(ranked) == 0 {
		return headline{}
	}
	first := ranked[0]
	h := headline{Target: textfmt.Printable(first.Target), Rate: rateIn(unit, first)}
	open := contenders(ranked)
	switch {
	case len(open) > 1:
		others := seq.Map(open[1:], func(res analysis.Result) string { return res.Target + " with " + rateIn(unit, res) })
		h.Comparison = "Also measured: " + textfmt.Listed(others, 3) + ". " + whyOpen(open)
	case len(ranked) > 1:
		h.Comparison = lead(first, ranked[1], unit)
	}
	h.Comparison = textfmt.JoinNonEmpty(" ", h.Comparison, textfmt.When(len(open) == 1 || !allKeptUp(open), caveat(first)),
		textfmt.When(first.Status == analysis.Degraded, "The figure is degraded; the table says why."))
	return h
}

// rateOf takes a result that has a score.
func rateOf(res analysis.Result) float64 {
	_, score := Score(res)
	return score.Value
}

func rateIn(unit string, res analysis.Result) string {
	return textfmt.When(onlyBound(res), "at least ") + textfmt.Trimmed(rateOf(res)) + " " + unit
}

// lead says how far first is ahead of second, which the rounds have shown it to be.
func lead(first, second analysis.Result, unit string) string {
	name := textfmt.Printable(second.Target)
	if onlyBound(first) || rateOf(second) <= 0 {
		return fmt.Sprintf("That is more than %s, which sustains %s.", name, rateIn(unit, second))
	}
	switch ratio := rateOf(first) / rateOf(second); {
	case ratio >= 2:
		return fmt.Sprintf("That is %.1f times as much as %s.", ratio, name)
	case ratio >= 1.01:
		return fmt.Sprintf("That is %.0f%% more than %s.", 100*(ratio-1), name)
	}
	return fmt.Sprintf("That is ahead of %s by less than 1%%.", name)
}

// caveat says why a rate is only a lower bound, or is empty.
func caveat(res analysis.Result) string {
	if !onlyBound(res) {
		return ""
	}
	name := textfmt.Printable(res.Target)
	switch *res.Bottleneck {
	case analysis.AtNone:
		return "The load ended before " + name + " reached its limit."
	case analysis.AtConnections:
		return "The connections ran out before " + name + " reached its limit; more of them would carry a higher rate."
	case analysis.AtUnknown:
		return "Nothing that was measured explains where " + name + " stopped, so that may not be its own limit."
	}
	return fmt.Sprintf("The %s gave out before %s did.", textfmt.Printable(string(*res.Bottleneck)), name)
}
