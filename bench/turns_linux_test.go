package bench_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// endless is a ramp that a test must cut short.
var endless = constant(200, "2m")

const unrunnable = `
target "refuses" {
  process {
    command = ["sh", "-c", "echo bad config >&2; exit 3"]
  }
}
target "misspelt" {
  process {
    command = ["no-such-program"]
  }
}
target "absent" {
  requires = ["sh", "no-such-program"]
  process {
    command = ["no-such-program"]
  }
}
`

func TestOthersRunAfterAFailure(t *testing.T) {
	o := trial{blocks: unrunnable + server(spec.Proxy, "crashes")}.options(t, "refuses", "misspelt", "absent", "crashes", "reference")
	results := run(t, o)
	wantNoFigure(t, results["refuses"], analysis.Failed, "exit status 3", "start_failed")
	wantNoFigure(t, results["misspelt"], analysis.Failed, "no-such-program", "start_failed")
	wantNoFigure(t, results["absent"], analysis.Skipped, "not installed: no-such-program", "skipped")
	wantNoFigure(t, results["crashes"], analysis.Failed, "exit status 7", "crashed")
	wantFigure(t, results["reference"])
	for name, want := range map[string]string{"refuses": "bad config", "crashes": "out of luck"} {
		if got := results[name].Output; !strings.Contains(got, want) {
			t.Errorf("%s printed %q, want %q", name, got, want)
		}
	}
	for _, path := range []string{store.HTMLPath(o.Dir), store.JSONPath(o.Dir)} {
		_, err := os.Stat(path)
		check(t, err)
	}
}

func TestOOMKillIsNamed(t *testing.T) {
	testparts.Root(t)
	tr := trial{ramp: constant(200, "20s"), memory: "96MiB", blocks: server(spec.Proxy, "leaks")}
	wantNoFigure(t, run(t, tr.options(t, "leaks"))["leaks"], analysis.Failed, "memory limit of 96 MiB", "oom_kill", "crashed")
}

func TestWithoutRoot(t *testing.T) {
	o := trial{blocks: server(spec.Proxy, "crashes")}.options(t, "reference", "crashes")
	o.Agent = unprivilegedAgent(t)
	results := run(t, o)
	r := results["reference"]
	wantFigure(t, r)
	wantOutcome(t, r, analysis.NotChecked, "limits")
	wantOutcome(t, r, analysis.Passed, "socket")
	if r.Status != analysis.Degraded || r.Reasons[0].Code != "limits_unenforced" || !strings.Contains(r.Reasons[0].Message, "cgroup") {
		t.Errorf("it is %s: %v", r.Status, r.Reasons)
	}
	wantNoFigure(t, results["crashes"], analysis.Failed, "exit status 7", "crashed")
}

// descendants lists a process's children in the order of their start, and then theirs.
func descendants(t *testing.T, parent int) (pids []int) {
	t.Helper()
	all, err := procfs.AllProcs()
	check(t, err)
	var children []procfs.ProcStat
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && stat.PPID == parent {
			children = append(children, stat)
		}
	}
	slices.SortFunc(children, func(a, b procfs.ProcStat) int { return cmp.Or(cmp.Compare(a.Starttime, b.Starttime), a.PID-b.PID) })
	var deeper []int
	for _, child := range children {
		pids, deeper = append(pids, child.PID), append(deeper, descendants(t, child.PID)...)
	}
	return append(pids, deeper...)
}

// The agents of a proxy's turn, in the order of their start.
const (
	targetAgent = iota
	originAgent
	generatorAgent
)

func cgroupsOf(agent int) (dirs []string) {
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), fmt.Sprintf("bench-%d-", agent)) {
			dirs = append(dirs, path)
		}
		return nil
	})
	return dirs
}

// disturb runs o, calls act once with the run's processes when load has been
// measured, and checks that the run leaves nothing behind.
func disturb(ctx context.Context, t *testing.T, o bench.Options, act func(pids []int)) (analysis.Report, error) {
	t.Helper()
	temp := openTempDir(t)
	t.Setenv("TMPDIR", temp)
	var pids []int
	o.Progress = func(p result.Progress) {
		if pids != nil || p.Phase != result.Ramping || p.Achieved == 0 {
			return
		}
		pids = descendants(t, os.Getpid())
		if os.Geteuid() == 0 && len(cgroupsOf(pids[targetAgent])) == 0 {
			t.Error("the target has no cgroup")
		}
		act(pids)
	}
	report, err := bench.Run(ctx, o)
	if pids == nil {
		t.Fatalf("no load was measured: %v, %+v", err, report.Results)
	}
	for _, pid := range pids {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d is left", pid)
		}
	}
	if left := cgroupsOf(pids[targetAgent]); len(left) > 0 {
		t.Errorf("cgroups are left: %v", left)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
	return report, err
}

func TestCancelKeepsWhatWasMeasured(t *testing.T) {
	o := trial{ramp: endless}.options(t, "reference", "direct")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := disturb(ctx, t, o, func([]int) { cancel() })
	if !errors.Is(err, context.Canceled) || len(report.Results) != 1 {
		t.Fatalf("got %d results and %v", len(report.Results), err)
	}
	wantNoFigure(t, report.Results[0], analysis.Failed, "stopped", "interrupted")
	if turn := storedTurns(t, o.Dir)[0]; result.Merge(turn.Stages[0].Windows...).OK == 0 || len(turn.Samples) == 0 {
		t.Errorf("it kept %d windows and %d samples", len(turn.Stages[0].Windows), len(turn.Samples))
	}
}

func TestCancelBeforeTheFirstTurn(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("a signal"))
	if report, err := bench.Run(ctx, trial{}.options(t, "reference")); !errors.Is(err, context.Canceled) || len(report.Results) > 0 {
		t.Errorf("got %d results and %v", len(report.Results), err)
	}
}

func TestKilledAgentIsNotTheTargetsFault(t *testing.T) {
	for role, agent := range map[spec.Role]int{spec.OriginRole: originAgent, spec.GeneratorRole: generatorAgent} {
		t.Run(string(role), func(t *testing.T) {
			report, err := disturb(t.Context(), t, trial{ramp: endless}.options(t, "reference"), func(pids []int) {
				check(t, syscall.Kill(pids[agent], syscall.SIGKILL))
			})
			check(t, err)
			wantNoFigure(t, report.Results[0], analysis.Failed, "not the target's fault: the "+string(role), "rig_failed")
		})
	}
}

func TestAgentThatDiesAfterItsTurnDoesNotEndTheRun(t *testing.T) {
	o := trial{blocks: unrunnable}.options(t, "reference", "absent")
	o.Progress = func(p result.Progress) {
		if p.Phase == result.Cooling {
			check(t, syscall.Kill(descendants(t, os.Getpid())[generatorAgent], syscall.SIGKILL))
		}
	}
	wantFigure(t, run(t, o)["reference"])
}

func TestConcurrentRunsTakeTurns(t *testing.T) {
	runs := []bench.Options{trial{}.options(t, "reference"), trial{}.options(t, "reference")}
	errs := make([]error, len(runs))
	var running sync.WaitGroup
	for i, o := range runs {
		running.Go(func() { _, errs[i] = bench.Run(t.Context(), o) })
	}
	running.Wait()
	check(t, errors.Join(errs...))
	turns := slices.Concat(storedTurns(t, runs[0].Dir), storedTurns(t, runs[1].Dir))
	slices.SortFunc(turns, func(a, b store.Turn) int { return a.Started.Compare(b.Started) })
	if end := turns[0].Stages[0].Start.Add(turns[0].Stages[0].Elapsed); turns[0].Ending != store.Completed || turns[1].Started.Before(end) {
		t.Errorf("one turn was %s at %v, and the other began at %v", turns[0].Ending, end, turns[1].Started)
	}
}

func TestRoundsAreShuffledAndTheirOrderIsRecorded(t *testing.T) {
	// All rounds take the same order once in 6^11 runs.
	const rounds = 12
	o := trial{blocks: unrunnable}.options(t, "absent", "misspelt", "refuses")
	o.Rounds = rounds
	var last result.Progress
	o.Progress = func(p result.Progress) { last = p }
	r, turns := run(t, o)["absent"], storedTurns(t, o.Dir)
	if r.Rounds != rounds || len(r.Order) != rounds {
		t.Fatalf("the result is of %d rounds, in the order %v", r.Rounds, r.Order)
	}
	orders := map[string]bool{}
	for i, place := range r.Order {
		round := seq.Map(turns[3*i:3*i+3], func(turn store.Turn) string { return turn.Target[:1] })
		orders[strings.Join(round, "")] = true
		slices.Sort(round)
		if turn := turns[place.Turn-1]; strings.Join(round, "") != "amr" || turn.Target != "absent" || turn.Round != i+1 || place.Round != i+1 {
			t.Errorf("round %d has %v, and %+v is the turn of %s", i+1, round, place, turn.Target)
		}
	}
	if len(orders) == 1 {
		t.Errorf("every round ran as %v", orders)
	}
	if want := (result.Progress{Phase: result.Done, Turn: 3 * rounds, Turns: 3 * rounds}); last != want {
		t.Errorf("the last progress is %+v", last)
	}
}
