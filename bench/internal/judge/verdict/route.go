package verdict

import (
	"cmp"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// routeOf compares a scenario's request with the one that its stage sent. It leaves out queries, whose values are not stored.
func routeOf(scenario spec.Request, played stage.Stage) analysis.Route {
	if len(played.Requests) == 0 {
		return ""
	}
	sent := played.Requests[0].Request
	wanted, _, _ := strings.Cut(scenario.Path, "?")
	got, _, _ := strings.Cut(sent.Path, "?")
	switch {
	case cmp.Or(sent.Method, "GET") != cmp.Or(scenario.Method, "GET") || !strings.HasSuffix(got, wanted):
		return analysis.OwnRoute
	case got != wanted:
		return analysis.PrefixedRoute
	}
	return ""
}
