package bisect

import (
	"fmt"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestOneOfSeveralCausesIsSaidToBeAPart(t *testing.T) {
	named, partial := 0, 0
	for seed := range uint64(50) {
		w := linear(64, map[string]float64{"c11": 0.1, "c47": 0.1})
		s := w.search(t, seed, "c0")
		if s.outcome == analysis.Found && w.losses[s.suspects[0]] == 0 {
			t.Errorf("seed %d gives %v", seed, s)
		} else if s.outcome == analysis.Found {
			named++
			if s.rest.isLoss() {
				partial++
			}
		}
	}
	whole := 0
	for seed := range uint64(50) {
		if s := linear(64, map[string]float64{"c11": 0.1}).search(t, seed, "c0"); !s.rest.isLoss() {
			whole++
		}
	}
	if named < 47 || partial < 45 || whole < 50 {
		t.Errorf("of 50, it names one of two causes in %d, as a part in %d; it takes a single cause for the whole in %d", named, partial, whole)
	}
}

func TestAGainElsewhereIsTold(t *testing.T) {
	for seed := range uint64(50) {
		for _, gain := range []float64{0, 0.4} {
			w := linear(8, map[string]float64{"c2": 0.6, "c7": -gain})
			w.noise = 0.03
			if s := w.search(t, seed, "c0"); s.rest.isGain() != (gain > 0) {
				t.Errorf("seed %d gives %v for a gain of %v, with %v of %v", seed, s, gain, s.step.mean, s.steps[0].mean)
			}
		}
	}
}

// endsCost makes a loss so many times as large while the ends are measured.
func endsCost(good, bad string, times float64) func(store.Step) float64 {
	return func(step store.Step) float64 {
		if step.Base == good && step.Commit == bad {
			return times
		}
		return 1
	}
}

func TestALossThatChangesWithTheMachineBlamesNoOtherCommit(t *testing.T) {
	for seed := range uint64(100) {
		for _, times := range []float64{0.75, 1.25} {
			w := linear(4, map[string]float64{"c2": 0.57})
			w.noise, w.cost = 0.025, endsCost("c0", "c4", times)
			s := w.search(t, seed, "c0")
			if s.String() != "found[c2]" || s.rest.gap == 0 || !s.rest.isSettled() || s.rest.isLoss() || s.rest.isGain() {
				t.Errorf("seed %d gives %v for %v times the loss, with %+v", seed, s, times, s.rest)
			}
		}
	}
}

func TestAGainOnMainIsNoPartOfABranchsLoss(t *testing.T) {
	w := branched(map[string]float64{"m1": -0.2, "b2": 0.6})
	w.cost = endsCost("m1", "m4", 1.25)
	if s := w.search(t, 1, "m1"); s.String() != "found[b2]" || s.rest.gap == 0 || s.rest.isLoss() {
		t.Errorf("it gives %v, with %+v", s, s.rest)
	}
}

func TestTheRestIsLookedForWhereItIs(t *testing.T) {
	for others, want := range map[[2]float64]string{{0.2, 0}: "[c0-c4]", {0, 0.2}: "[c5-c8]", {0.1, 0.1}: "[c0-c4 c5-c8]"} {
		w := linear(8, map[string]float64{"c2": others[0], "c5": 0.6, "c7": others[1]})
		w.noise = 0.02
		s := w.search(t, 1, "c0")
		got := fmt.Sprint(seq.Map(s.rest.causes(), func(side judged) string { return side.Base + "-" + side.Commit }))
		if s.String() != "found[c5]" || !s.rest.isLoss() || got != want {
			t.Errorf("with losses of %v it gives %v and %s, want %s", others, s, got, want)
		}
	}
}
