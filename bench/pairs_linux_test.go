package bench_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// pairing has enough connections to keep a proxy busy, and a limit that the rig can fill on two cores.
func pairing(o bench.Options) bench.Options {
	o.Profile.Connections, o.Limits[0].CPUs = 32, 0.5
	return o
}

// versusOf makes a pair that goes on until it is stopped, unless a side fails or one is far slower.
func versusOf(o bench.Options) bench.VersusOptions {
	o = pairing(o)
	return bench.VersusOptions{Targets: o.Targets, Profile: o.Profile, Limits: o.Limits[0], Fleet: o.Fleet, Agent: o.Agent, Dir: o.Dir, MinEffect: 1e-6, MaxTime: 5 * time.Minute}
}

// versusFor stops a pair as its next round begins, once some have counted.
func versusFor(t *testing.T, rounds int, v bench.VersusOptions) analysis.Report {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	told := 0
	v.Progress = func(p result.Progress) {
		if p.Pair.Rounds >= rounds {
			told++
		}
		if told > 1 {
			cancel()
		}
	}
	report, err := bench.Versus(ctx, v)
	if !errors.Is(err, context.Canceled) || len(report.Pairs) != 1 || len(report.Results) > 0 {
		t.Fatalf("got %v, with the pairs %+v", err, report.Pairs)
	}
	if p := report.Pairs[0]; p.Rounds != rounds || !p.Measured() || p.Finding != analysis.Inconclusive || p.Reason(analysis.Interrupted) == "" || report.Incomplete == "" {
		t.Fatalf("the pair is %s after %d rounds: %v", p.Finding, p.Rounds, p.Reasons)
	}
	if endedByTheClock(t, v.Dir) {
		t.Error("a pair that was stopped at will has the narrower interval")
	}
	return report
}

// versusTogether is versusFor, for sides that their trial should let meet. Other load can hold one up in its trial,
// and they are then right to take turns. So only three such trials in a row are a failure.
func versusTogether(t *testing.T, rounds int, v bench.VersusOptions) analysis.Report {
	t.Helper()
	for range 3 {
		report := versusFor(t, rounds, v)
		if slices.ContainsFunc(storedTurns(t, v.Dir), func(turn store.Turn) bool { return turn.Pairing.Mode == store.Together }) {
			return report
		}
		t.Log(report.Pairs[0].Reason(analysis.Alternated))
		check(t, os.RemoveAll(v.Dir))
	}
	t.Fatal("the sides took turns after every trial")
	return analysis.Report{}
}

func endedByTheClock(t *testing.T, dir string) bool {
	t.Helper()
	return slices.ContainsFunc(storedTurns(t, dir), func(turn store.Turn) bool { return turn.Pairing.TimeUp })
}

// wantSideBySide checks, by what was counted and read back, that each side of each round had all of its own.
func wantSideBySide(t *testing.T, dir string, rounds int) {
	t.Helper()
	turns := seq.Filter(storedTurns(t, dir), func(turn store.Turn) bool { return turn.Ending == store.Completed })
	if instances := seq.Distinct(turns, func(turn store.Turn) string { return turn.Instance }); len(turns) != 2*(rounds+1) || len(instances) != len(turns) {
		t.Fatalf("%d turns of %d instances were completed", len(turns), len(instances))
	}
	for _, turn := range turns {
		var answered, served int64
		for _, s := range turn.Stages {
			answered += s.Warmup.OK + result.Merge(s.Windows...).OK
		}
		for _, origin := range turn.Evidence.Origins {
			served += origin.Requests
		}
		share, mode := 0.25, store.Together
		if turn.Round == 0 {
			share, mode = 0.5, store.Trial
		}
		if limits := turn.Evidence.Confinement[0]; answered == 0 || answered != served || turn.Main().Connected != 32 || float64(limits.Quota) != share*float64(limits.Period) || limits.Memory != 1<<30 || turn.Pairing.Mode != mode {
			t.Errorf("%s, round %d, %s: %d answered and %d served on %d connections, under %+v", turn.Target, turn.Round, turn.Pairing.Mode, answered, served, turn.Main().Connected, limits)
		}
	}
	for _, sides := range seq.GroupBy(turns, func(turn store.Turn) int { return turn.Round })[1:] {
		a, b := sides[0], sides[1]
		if a.Pairing.IsBase == b.Pairing.IsBase || !cmp.Equal(a.Evidence.Confinement[0].CPUs, b.Evidence.Confinement[0].CPUs) || len(a.Stages) != 2 || !a.Main().Offered.Closed {
			t.Errorf("round %d has the sides %+v and %+v", a.Round, a.Pairing, b.Pairing)
		}
		for i, s := range a.Stages {
			if other := b.Stages[i]; !s.Start.Equal(other.Start) || s.Offered != other.Offered {
				t.Errorf("round %d: one side got %+v at %v, and the other %+v at %v", a.Round, s.Offered, s.Start, other.Offered, other.Start)
			}
		}
	}
}

func TestEachSideOfAPairHasAllOfItsOwn(t *testing.T) {
	testparts.Root(t)
	need(t, "haproxy", "nginx")
	v := versusOf(trial{}.options(t, "haproxy", "nginx"))
	temp := openTempDir(t)
	t.Setenv("TMPDIR", temp)
	report := versusTogether(t, 2, v)
	wantSideBySide(t, v.Dir, 2)
	for _, side := range []analysis.Side{report.Pairs[0].BaseSide, report.Pairs[0].TargetSide} {
		wantOutcome(t, analysis.Result{Checks: side.Checks}, analysis.Passed, "proof", "origin_share", "reuse", "keep_alive", "socket", "limits")
		if side.Version == "" {
			t.Error("a side has no version")
		}
	}
	sides := seq.Filter(storedTurns(t, v.Dir), func(turn store.Turn) bool { return turn.Round == 1 })
	if a, b := sides[0].Evidence.Confinement[0].Period, sides[1].Evidence.Confinement[0].Period; a == b {
		t.Errorf("both quotas are counted per %v, so they keep one phase", a)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 || len(descendants(t, os.Getpid())) > 0 {
		t.Errorf("left: %v and %v", left, descendants(t, os.Getpid()))
	}
	again, err := bench.Report(v.Dir)
	check(t, err)
	if diff := cmp.Diff(report, again.Report); diff != "" {
		t.Errorf("the stored turns give another report:\n%s", diff)
	}
}

func TestSidesThatCannotCoexistTakeTurns(t *testing.T) {
	lock := filepath.Join(t.TempDir(), "lock")
	only := scripted("only", fmt.Sprintf("exec 9>%s; flock -n 9", lock))
	v := versusOf(trial{blocks: only}.options(t, "only", "only"))
	if why := versusTogether(t, 1, v).Pairs[0].Reason(analysis.Alternated); !strings.Contains(why, "only did not run beside the other: it ended with exit status 1") {
		t.Errorf("it says %q", why)
	}
	sides := seq.Filter(storedTurns(t, v.Dir), func(turn store.Turn) bool { return turn.Round == 2 })
	if last := sides[0].Stages[1]; sides[0].Pairing.Mode != store.Alternated || sides[1].Started.Before(last.Start.Add(last.Elapsed)) {
		t.Errorf("one side ended at %v, and the other began at %v", last.Start.Add(last.Elapsed), sides[1].Started)
	}
}

// A thread that spins would use up the time that the requests wait, and so hide it.
func TestASideThatSpinsTakesTurns(t *testing.T) {
	spinning := scripted("spinning", "(while :; do :; done) &")
	report := versusFor(t, 1, versusOf(trial{blocks: spinning}.options(t, "reference", "spinning")))
	if p := report.Pairs[0]; !strings.Contains(p.Reason(analysis.Alternated), "spinning kept its CPU busy") {
		t.Errorf("it says %v", p.Reasons)
	}
}

func TestASlowOriginNeverReadsAsUnchanged(t *testing.T) {
	blocks := fmt.Sprintf(`
origins "slow" {
  count  = 1
  bodies = { "/slow" = "1KiB" }
  process {
    command = [agent, %q, "-listen", listen.address, "slow origin"]
  }
}`, serverCommand)
	need(t, "haproxy")
	v := versusOf(trial{blocks: blocks, profile: "origins = \"slow\"\nrequest { path = \"/slow\" }"}.options(t, "haproxy", "haproxy"))
	v.MinEffect = 0.9
	report, err := bench.Versus(t.Context(), v)
	check(t, err)
	if p := report.Pairs[0]; p.Finding != analysis.Inconclusive || p.Reason(analysis.HeldBack) == "" || *p.Low <= -0.9 || *p.High >= 0.9 {
		t.Errorf("it is %s: %v", p.Finding, p.Reasons)
	}
}

func TestASideThatCheatsHasNoRatio(t *testing.T) {
	report, err := bench.Versus(t.Context(), versusOf(trial{blocks: server(spec.Proxy, "one in ten cached")}.options(t, "reference", "one in ten cached")))
	check(t, err)
	if p := report.Pairs[0]; p.Change != nil || p.Finding != analysis.Inconclusive || p.TargetSide.Status != analysis.Invalid || !p.BaseSide.Measured() {
		t.Errorf("it is %s, and its sides are %s and %s: %v", p.Finding, p.BaseSide.Status, p.TargetSide.Status, p.Reasons)
	}
}

func TestARunSettlesTheOrderOfNeighbours(t *testing.T) {
	need(t, "haproxy")
	o := pairing(trial{ramp: constant(200, "3s"), blocks: server(spec.Proxy, "wasteful")}.options(t, "wasteful", "haproxy"))
	o.NoPairs, o.MaxTime, o.Profile.Connections = false, 5*time.Minute, 16
	report, err := bench.Run(t.Context(), o)
	check(t, err)
	first, second := report.Results[0], report.Results[1]
	if len(report.Pairs) != 1 || !report.Pairs[0].Ranking || first.Target != "haproxy" || *first.Rank != 1 || *second.Rank != 2 || first.Rounds != 1 || report.Incomplete != "" {
		t.Errorf("%s ranks %d and %s %d, by the pairs %+v", first.Target, *first.Rank, second.Target, *second.Rank, report.Pairs)
	}
}
