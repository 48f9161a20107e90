package judge_test

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// In these turns a ramp rises by 100 req/s each window, to 20,000 req/s in 20 s.
const (
	rampWindows = 200
	unlimited   = 1e9
)

var rampStart = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// recorders saves making a recorder, which is large, for each of many thousand windows.
var recorders = sync.Pool{New: func() any { return new(result.Recorder) }}

func repeated(d time.Duration, n int64) result.Histogram {
	r := recorders.Get().(*result.Recorder)
	defer recorders.Put(r)
	for range n {
		r.Record(d)
	}
	return r.Take()
}

// answer makes a window in which ok requests took 1 ms each, and the others were shed.
func answer(w *result.Window, ok int64) {
	w.Sent, w.OK, w.Statuses = ok, ok, map[int]int64{200: ok}
	w.Failed = map[result.Class]int64{result.Shed: max(w.Scheduled-ok, 0)}
	w.Latency, w.Lag = repeated(time.Millisecond, ok), repeated(10*time.Microsecond, ok)
	w.Service = w.Latency
}

// refuse turns n of a window's successes into replies with another status.
func refuse(w *result.Window, status int, n int64) {
	w.OK, w.Statuses[200], w.Statuses[status], w.Failed[result.Status] = w.OK-n, w.OK-n, n, n
}

// honestTurn is a proxy that does all that is offered up to its capacity, on a fleet with room to spare.
func honestTurn(target string, capacity float64) store.Turn {
	ramp := spec.Ramp{To: 20000, Duration: rampWindows * result.WindowLength}
	confinement := store.Confinement{Cgroup: "v2", Quota: 10 * time.Millisecond, Period: 10 * time.Millisecond, Memory: 1 << 30, CPUs: []int{1}}
	turn := store.Turn{
		Target: target, Kind: spec.Proxy, Round: 1, Started: rampStart, Ending: store.Completed,
		Profile: &spec.Profile{
			Name: "p", Connections: 100, Timeout: time.Second, Ramp: ramp, ErrorBudget: 0.01,
			Reference: spec.Reference{Rate: 5000, Band: 0.2}, Objective: spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001},
			Request: spec.Request{Method: "GET", Path: "/1k"}, Origins: spec.OriginPool{Name: "embedded", Count: 4},
		},
		Limits: spec.Limits{Name: "l", CPUs: 1, Memory: 1 << 30, CPUPeriod: 10 * time.Millisecond},
		Stages: []store.Stage{{Load: result.Load{Start: rampStart, Offered: stage.ScheduleOf(ramp), Threads: 1, Connected: 100}}},
		Evidence: store.Evidence{
			Sockets: []store.Sockets{{Own: 1}, {Own: 1}}, Confinement: []store.Confinement{confinement, confinement},
		},
	}
	for i := range rampWindows {
		w := result.Window{Index: i, Counts: result.Counts{Scheduled: int64(10*i + 5)}}
		answer(&w, min(w.Scheduled, int64(capacity/10)))
		turn.Stages[0].Windows = append(turn.Stages[0].Windows, w)
	}
	for cpu, role := range []spec.Role{spec.GeneratorRole, spec.TargetRole, spec.OriginRole} {
		turn.Rig.Hosts = append(turn.Rig.Hosts, result.Host{Role: string(role), Machine: result.Machine{Arch: "amd64"}, CPUs: []int{cpu}})
		// Samples come neither once a second nor in step with windows.
		for at := -300 * time.Millisecond; at < ramp.Duration+time.Second; at += 690 * time.Millisecond {
			turn.Samples = append(turn.Samples, store.Sample{Role: role, Time: rampStart.Add(at)})
		}
		work(&turn, role, 0.3)
	}
	work(&turn, spec.TargetRole, 0.96)
	reconcile(&turn)
	return turn
}

// reconcile has the origins share exactly what was sent.
func reconcile(turn *store.Turn) {
	sent := result.Merge(turn.Stages[0].Windows...).Sent
	turn.Evidence.Origins = nil
	for i := range int64(4) {
		turn.Evidence.Origins = append(turn.Evidence.Origins, store.OriginCounts{Requests: (sent + i) / 4, Connections: 25})
	}
}

// sampled edits each of a role's samples, given the time since its first.
func sampled(turn *store.Turn, role spec.Role, edit func(s *store.Sample, elapsed time.Duration)) {
	for i := range turn.Samples {
		if s := &turn.Samples[i]; s.Role == role {
			edit(s, s.Time.Sub(turn.Samples[0].Time))
		}
	}
}

func work(turn *store.Turn, role spec.Role, cpus float64) {
	sampled(turn, role, func(s *store.Sample, elapsed time.Duration) {
		s.CPU, s.Memory = time.Duration(cpus*float64(elapsed)), 1<<20
		s.Cores = store.CoreTimes{Busy: s.CPU, Idle: elapsed - s.CPU}
	})
}

// steal has the hypervisor take half of the target's core during some seconds of the ramp.
func steal(turn *store.Turn, from, to int) {
	sampled(turn, spec.TargetRole, func(s *store.Sample, _ time.Duration) {
		s.Cores.Steal = min(max(s.Time.Sub(rampStart), time.Duration(from)*time.Second), time.Duration(to)*time.Second)
	})
}

func reportOn(turns ...store.Turn) []analysis.Result {
	var b judge.Builder
	for _, turn := range turns {
		b.Add(turn)
	}
	return b.Report().Results
}

func resultOf(turn store.Turn) analysis.Result { return reportOn(turn)[0] }

func wantFigure(t *testing.T, name string, got *float64, want, tolerance float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is absent, want %g", name, want)
	} else if math.Abs(*got-want) > tolerance*want {
		t.Errorf("%s is %g, want %g", name, *got, want)
	}
}

func wantVerdict(t *testing.T, r analysis.Result, status analysis.Status, codes ...string) {
	t.Helper()
	var got []string
	for _, reason := range r.Reasons {
		got = append(got, reason.Code)
	}
	if r.Status != status || !slices.Equal(got, codes) {
		t.Errorf("%s is %s for %v, want %s for %v", r.Target, r.Status, r.Reasons, status, codes)
	}
	if measured := status == analysis.OK || status == analysis.Degraded; measured != (r.SustainedRPS != nil) || !measured && r.Rank != nil {
		t.Errorf("a result that is %s has rate %v and rank %v", status, r.SustainedRPS, r.Rank)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q does not say %q", got, want)
	}
}
