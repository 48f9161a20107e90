package page

import (
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// scenarioRequest describes a scenario's request, without claiming a path for a target that was sent another.
func (g group) scenarioRequest(request spec.Request) []string {
	var own []string
	prefixed, asWritten := false, false
	for _, res := range seq.Filter(g.Results, analysis.Result.Measured) {
		switch res.Settings.Route {
		case analysis.OwnRoute:
			own = append(own, textfmt.Printable(res.Target))
		case analysis.PrefixedRoute:
			prefixed = true
		default:
			asWritten = true
		}
	}
	if prefixed {
		request.Path = "…" + request.Path
	}
	switch {
	case own == nil:
		return requestPhrases(request)
	case !prefixed && !asWritten:
		return []string{"each target's own route"}
	}
	slices.Sort(own)
	return append(requestPhrases(request), "another route for "+textfmt.Listed(slices.Compact(own), 3))
}
