package page

import (
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The numbers of colour and dash classes in assets/chart.css.
const (
	colours = 7
	dashes  = 8
)

// Pens gives each measured target the CSS classes that draw it, the same in every section.
type Pens map[string]string

// NewPens deals out the pens in the order of the results.
func NewPens(results []analysis.Result) Pens {
	p, used := Pens{}, 0
	for _, res := range results {
		switch {
		case !res.Measured() || p[res.Target] != "":
		case res.Kind == spec.Direct:
			p[res.Target] = "baseline"
		default:
			p[res.Target] = fmt.Sprintf("c%d d%d", used%colours, used/colours%dashes)
			used++
		}
	}
	return p
}

func (p Pens) names(g group) []chart.Label {
	names := make([]chart.Label, len(g.Results))
	for i, res := range g.Results {
		names[i] = chart.Label{Text: textfmt.Printable(res.Target), Pen: textfmt.When(res.Measured(), p[res.Target]), Series: i}
	}
	return names
}
