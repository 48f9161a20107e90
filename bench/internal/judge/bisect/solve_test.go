package bisect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// noisiest is the deviation of a round's ratio between two instances of HAProxy, the largest of the programs measured.
const noisiest = 0.05

// world is a history, and the truth about it.
type world struct {
	commits []store.Commit
	// losses gives the share of the throughput that a commit costs, in itself and in all that descend from it.
	losses map[string]float64
	broken []string
	noise  float64
	// misread, if set, is added to the loss in a step's rounds.
	misread func(store.Step) float64
	// cost, if set, multiplies the true loss of a step, as a machine does that is busier at some times.
	cost func(store.Step) float64
}

// add takes commits in the order of their making, as "id parent parent".
func (w *world) add(lines ...string) {
	for _, line := range lines {
		ids := strings.Fields(line)
		w.commits = slices.Insert(w.commits, 0, store.Commit{ID: ids[0], Parents: ids[1:]})
	}
}

// linear has the commits c0 to cN.
func linear(n int, losses map[string]float64) *world {
	w := &world{losses: losses, noise: noisiest}
	w.add("c0")
	for i := 1; i <= n; i++ {
		w.add(fmt.Sprintf("c%d c%d", i, i-1))
	}
	return w
}

type search struct {
	conclusion
	steps  []judged
	rounds int
}

// search plays a round of whichever step is due, from good to the newest commit.
func (w *world) search(t *testing.T, seed uint64, good string) (s search) {
	t.Helper()
	h, random, known := newHistory(w.commits), rand.New(rand.NewPCG(seed, 15)), map[store.Step]evidence{}
	level := func(id string) (loss float64) {
		has := h.ancestors(id)
		for _, cause := range h.order {
			if has[cause] {
				loss -= math.Log1p(-w.losses[cause])
			}
		}
		return loss
	}
	for ; s.rounds < 5000; s.rounds++ {
		solver := solver{history: h, evidence: func(step store.Step) evidence { return known[step] }}
		s.conclusion = solver.solve(good, h.order[0], 0.02)
		due := s.step.Step
		if open := s.rest.open(); len(open) > 0 {
			due = open[0].Step
		} else if s.outcome != analysis.Unfinished {
			s.steps = solver.steps
			return s
		}
		e, loss := known[due], level(due.Commit)-level(due.Base)
		if w.cost != nil {
			loss *= w.cost(due)
		}
		loss += w.noise * random.NormFloat64()
		if w.misread != nil {
			loss += w.misread(due)
		}
		switch {
		case slices.Contains(w.broken, due.Base):
			e.baseFailures = append(e.baseFailures, analysis.Side{})
		case slices.Contains(w.broken, due.Commit):
			e.failure = &analysis.Side{}
		default:
			e.losses = append(e.losses, loss)
		}
		known[due] = e
	}
	t.Fatalf("the search does not end: it is at %+v", s.step)
	return s
}

func (s search) String() string { return fmt.Sprint(s.outcome, s.suspects) }

func TestATenthAmongSixtyFourCommits(t *testing.T) {
	right, rounds, most := 0, 0, 0
	for seed := range uint64(100) {
		culprit := fmt.Sprint("c", 1+rand.New(rand.NewPCG(seed, 1)).IntN(64))
		s := linear(64, map[string]float64{culprit: 0.1}).search(t, seed, "c0")
		rounds, most = rounds+s.rounds, max(most, s.rounds)
		if s.outcome == analysis.Found && s.suspects[0] == culprit {
			right++
		} else if s.outcome == analysis.Found {
			t.Errorf("seed %d names %v for %s", seed, s.suspects, culprit)
		}
	}
	t.Logf("right in %d of 100, with %d rounds on average and %d at most", right, rounds/100, most)
	if right < 95 {
		t.Errorf("it is right in %d of 100", right)
	}
}

func TestEqualEndsAreRefused(t *testing.T) {
	for seed := range uint64(100) {
		if s := linear(16, nil).search(t, seed, "c0"); s.outcome == analysis.Found || s.outcome == analysis.Hidden {
			t.Errorf("seed %d gives %v", seed, s)
		}
	}
	if s := linear(16, map[string]float64{"c3": -0.2}).search(t, 1, "c0"); s.outcome != analysis.NoLoss || len(s.steps) != 1 || !s.step.isBelow(0) {
		t.Errorf("a gain gives %v after %d steps", s, len(s.steps))
	}
}

func TestALargerLossTakesFewerRounds(t *testing.T) {
	rounds := func(loss float64) int { return linear(64, map[string]float64{"c20": loss}).search(t, 1, "c0").rounds }
	if large, small := rounds(0.4), rounds(0.05); 4*large > small {
		t.Errorf("40%% takes %d rounds, and 5%% takes %d", large, small)
	}
}

func TestALossThatBuildsUpNamesNoCommit(t *testing.T) {
	losses := map[string]float64{}
	for i := 1; i <= 64; i++ {
		losses[fmt.Sprint("c", i)] = 0.003
	}
	for seed := range uint64(10) {
		w := linear(64, losses)
		w.noise = 0.02
		if s := w.search(t, seed, "c0"); s.outcome != analysis.Gradual && s.outcome != analysis.Unconfirmed || len(s.suspects) != 64 {
			t.Errorf("seed %d gives %v", seed, s)
		}
	}
}

func TestALargeCauseIsFoundBesideManySmallOnes(t *testing.T) {
	for seed := range uint64(20) {
		w := linear(8, map[string]float64{"c1": 0.12, "c2": 0.12, "c3": 0.12, "c4": 0.12, "c6": 0.33})
		w.noise = 0.02
		if s := w.search(t, seed, "c0"); s.String() != "found[c6]" {
			t.Errorf("seed %d gives %v", seed, s)
		}
	}
}

// revert makes a commit say that it reverts another.
func (w *world) revert(by, of string) {
	w.commits[slices.IndexFunc(w.commits, func(c store.Commit) bool { return c.ID == by })].Reverts = []string{of}
}

func TestALossThatWasRevertedIsNotTheCause(t *testing.T) {
	for _, revert := range []string{"c3", "c4", "c6", "c8"} {
		for _, cause := range []string{"c1", "c5", "c7"} {
			w := linear(8, map[string]float64{"c2": 0.5, revert: -1, cause: 0.4})
			w.revert(revert, "c2")
			if s := w.search(t, 1, "c0"); s.String() != "found["+cause+"]" {
				t.Errorf("with a revert in %s it gives %v for %s", revert, s, cause)
			}
		}
	}
	w := linear(8, map[string]float64{"c2": 0.5})
	w.revert("c6", "c2")
	if s := w.search(t, 1, "c0"); s.String() != "found[c2]" {
		t.Errorf("with a revert that won nothing back it gives %v", s)
	}

	w = &world{noise: noisiest, losses: map[string]float64{"b": 0.5, "r": -1, "m5": 0.4}}
	w.add("m0", "b m0", "m1 m0 b", "m2 m1", "m3 m2", "r m3", "m4 m3 r", "m5 m4")
	w.revert("r", "b")
	if s := w.search(t, 1, "m0"); s.String() != "found[m5]" {
		t.Errorf("with both on branches it gives %v", s)
	}
}

func TestAStepThatWentWrongIsNotConfirmed(t *testing.T) {
	for wrongAttempts, want := range map[int]analysis.BisectOutcome{1: analysis.Found, 2: analysis.Unconfirmed} {
		w := linear(16, map[string]float64{"c12": 0.2})
		w.misread = func(step store.Step) float64 {
			if step.Base == "c0" && step.Commit == "c8" && step.Attempt < wrongAttempts {
				return 0.3
			}
			return 0
		}
		if s := w.search(t, 1, "c0"); s.outcome != want || want == analysis.Found && s.suspects[0] != "c12" {
			t.Errorf("with %d wrong attempts it gives %v", wrongAttempts, s)
		}
	}
}

func TestBrokenCommits(t *testing.T) {
	for broken, want := range map[string]string{
		"c8 c4 c12 c2":   "found[c6]",
		"c5":             "range[c5 c6]",
		"c6":             "range[c6 c7]",
		"c4 c5 c6 c7":    "range[c4 c5 c6 c7 c8]",
		"c0":             "unmeasurable[]",
		"c16":            "unmeasurable[]",
		"c1 c2 c3 c4 c7": "found[c6]",
	} {
		w := linear(16, map[string]float64{"c6": 0.2})
		w.broken = strings.Fields(broken)
		if got := w.search(t, 1, "c0").String(); got != want {
			t.Errorf("without %s it gives %s, want %s", broken, got, want)
		}
	}
}

// The branch b began before the good commit m1, took in main once, and has a branch of its own.
func branched(losses map[string]float64, broken ...string) *world {
	w := &world{losses: losses, noise: 0.02, broken: broken}
	w.add("m0", "b1 m0", "m1 m0", "b2 b1", "m2 m1", "b3 b2 m2", "s1 b3", "s2 s1", "b4 b3", "b5 b4 s2", "b6 b5", "m3 m2", "merge m3 b6", "m4 merge")
	return w
}

func TestMerges(t *testing.T) {
	for _, culprit := range strings.Fields("b1 b2 b3 b4 b5 b6 s1 s2 m2 m3 merge m4") {
		// The gain on main is no part of the branch, which would seem slower for it.
		w := branched(map[string]float64{culprit: 0.3})
		if culprit != "m3" {
			w.losses["m3"] = -0.05
		}
		s := w.search(t, 1, "m1")
		if s.String() != "found["+culprit+"]" || (s.merge == "merge") != (culprit[0] != 'm') {
			t.Errorf("for %s it gives %v, through %q", culprit, s, s.merge)
		}
		if slices.ContainsFunc(s.steps, func(j judged) bool { return j.Base == "m1" && j.Commit[0] != 'm' }) {
			t.Errorf("for %s it left the first parents too early: %v", culprit, s.steps)
		}
	}
	for want, w := range map[string]*world{
		"found[b4]":       branched(map[string]float64{"b4": 0.3}, "b6"),
		"range[b6 merge]": branched(map[string]float64{"b6": 0.3}, "b6"),
	} {
		if got := w.search(t, 1, "m1").String(); got != want {
			t.Errorf("with a broken tip it gives %s, want %s", got, want)
		}
	}
}

func TestAGoodCommitOffTheFirstParents(t *testing.T) {
	if s := branched(map[string]float64{"b4": 0.3}).search(t, 1, "b2"); s.String() != "found[b4]" {
		t.Errorf("it gives %v", s)
	}
	if s := branched(map[string]float64{"m3": 0.3}).search(t, 1, "b2"); s.String() != "found[m3]" || s.merge != "" {
		t.Errorf("for a commit on main it gives %v, through %q", s, s.merge)
	}
}
