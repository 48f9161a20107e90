package bench_test

import (
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestAProxyThatFreezesOnARampFails(t *testing.T) {
	o := trial{ramp: "from = 50\nto = 400\nduration = \"1s\"", blocks: server(spec.Proxy, "freezes")}.options(t, "freezes")
	o.Profile.Timeout = 500 * time.Millisecond
	wantNoFigure(t, run(t, o)["freezes"], analysis.Failed, "did not recover from the load", "no_recovery")
}
