package page

import (
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestAScenariosHeadingClaimsNoPathThatWasNotSent(t *testing.T) {
	for want, routes := range map[string][2]analysis.Route{
		"GET /list":                      {},
		"GET …/list":                     {analysis.PrefixedRoute, analysis.PrefixedRoute},
		"GET /list, another route for b": {"", analysis.OwnRoute},
		"each target's own route":        {analysis.OwnRoute, analysis.OwnRoute},
	} {
		var g group
		for i, target := range []string{"a", "b"} {
			g.Results = append(g.Results, analysis.Result{Target: target, Status: analysis.OK, Settings: analysis.Settings{Route: routes[i]}})
		}
		if got := strings.Join(g.scenarioRequest(spec.Request{Method: "GET", Path: "/list"}), ", "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
