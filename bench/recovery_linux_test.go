package bench_test

import (
	"slices"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestAProxyThatFreezesOnARampFails(t *testing.T) {
	o := trial{ramp: "from = 50\nto = 400\nduration = \"1s\"", blocks: server(spec.Proxy, "freezes")}.options(t, "freezes")
	o.Profile.Timeout = 500 * time.Millisecond
	wantNoFigure(t, run(t, o)["freezes"], analysis.Failed, "did not serve a light load again", "no_recovery")
}

func TestAHoldThatFailsIsNotTheSustainedRate(t *testing.T) {
	o := trial{ramp: "from = 100\nto = 110\nduration = \"1s\"", profile: `hold = "2s"` + "\nrelax = [\"origin_share\"]", blocks: server(spec.Proxy, "tires")}.options(t, "tires")
	r := run(t, o)["tires"]
	wantFigure(t, r)
	holds := holdsOf(storedTurns(t, o.Dir)[0])
	if len(holds) < 2 || len(holds[1].Windows) < 20 || !slices.Contains(codes(r), "stepped_down") {
		t.Fatalf("after %d holds it is %s for %v", len(holds), r.Status, r.Reasons)
	}
	if !r.Hold.Held || *r.SustainedRPS != r.Hold.OfferedRPS || *r.SustainedRPS >= holds[0].Offered.To {
		t.Errorf("it sustains %g after failing at %g, with the hold %+v", *r.SustainedRPS, holds[0].Offered.To, r.Hold)
	}
}

func holdsOf(turn store.Turn) []store.Stage {
	return slices.DeleteFunc(slices.Clone(turn.Stages), func(s store.Stage) bool { return s.Plan.Kind != stage.Hold })
}
