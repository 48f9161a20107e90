package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/netip"
	"net/url"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/host"
	"github.com/rampbench/terraform-provider-bench/bench/load"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// loadFiles stores a bare load as a run of one turn. A nil one stores nothing.
type loadFiles struct {
	dir    string
	store  *result.Store
	writer *result.TurnWriter
	turn   result.Turn
	err    error
}

func openLoadFiles(dir string, cfg load.Config, hold time.Duration) (*loadFiles, error) {
	if dir == "" {
		return nil, nil
	}
	target, urlErr := url.Parse(cfg.URL)
	machine, machineErr := host.Describe()
	if err := errors.Join(urlErr, machineErr); err != nil {
		return nil, err
	}
	f := &loadFiles{dir: dir, turn: result.Turn{
		Target: target.Host, Kind: spec.Service, Round: 1, Started: time.Now().UTC(), Profile: profileOf(cfg, target.Path, hold),
		Rig: result.Rig{Shared: isThisMachine(target.Hostname()), Hosts: []result.Host{{Role: spec.GeneratorRole, Machine: machine}}}, BenchVersion: bench.Version,
	}}
	if f.store, f.err = result.Create(dir, f.turn.Target); f.err != nil {
		return nil, f.err
	}
	if f.writer, f.err = f.store.Begin(f.turn); f.err != nil {
		return nil, errors.Join(f.err, f.store.Close())
	}
	return f, nil
}

func isThisMachine(name string) bool {
	address, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && address.IsLoopback()
}

func profileOf(cfg load.Config, path string, hold time.Duration) spec.Profile {
	s := cfg.Schedule
	return spec.Profile{
		Name: "load", Connections: cfg.Connections, Threads: cfg.Threads, Timeout: cfg.Timeout, Deadline: cfg.Deadline, Warmup: cfg.Warmup.Duration, Hold: hold,
		Ramp:      spec.Ramp{From: s.From, To: s.To, Duration: s.Duration, Poisson: s.Poisson, Seed: s.Seed},
		Objective: spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001}, Expect: cfg.Expect,
		Request: spec.Request{Method: cmp.Or(cfg.Method, "GET"), Path: cmp.Or(path, "/"), BodySize: cfg.BodySize + int64(len(cfg.Body)), Chunked: cfg.Chunked},
	}
}

func (f *loadFiles) addRamp(w result.Window) {
	if f == nil || f.err != nil {
		return
	}
	// Where this process's use can be read, the report can tell a generator at its limit from a server at its own.
	if usage, err := host.SelfUsage(); err == nil && w.Index%5 == 0 {
		f.err = f.writer.AddSamples(result.Sample{Role: spec.GeneratorRole, Time: time.Now().UTC(), Usage: usage})
	}
	f.err = errors.Join(f.err, f.writer.AddRamp(w))
}

func (f *loadFiles) addHold(w result.Window) {
	if f != nil && f.err == nil {
		f.err = f.writer.AddHold(w)
	}
}

// finish stores how the load ended, and renders the report.
func (f *loadFiles) finish(ramp, hold result.Load, cause error) error {
	if f == nil {
		return nil
	}
	f.turn.Ramp, f.turn.Hold, f.turn.Ending = ramp, hold, result.Completed
	if errors.Is(cause, context.Canceled) {
		f.turn.Ending, f.turn.Cause = result.Interrupted, "the load was stopped"
	} else if cause != nil {
		f.turn.Ending, f.turn.Cause = result.RigFailed, cause.Error()
	}
	// No one chose a reference rate, so latency is taken halfway up the range that was held.
	capacity, _ := analysis.Sustained(ramp)
	f.turn.Profile.Reference = spec.Reference{Rate: ramp.Offered.From, Band: 0.2}
	if ramp.Offered.From < ramp.Offered.To {
		f.turn.Profile.Reference.Rate = math.Round((ramp.Offered.From + max(capacity.RPS, ramp.Offered.From)) / 2)
	}
	err := errors.Join(f.err, f.writer.Finish(f.turn))
	if err == nil {
		_, err = bench.Report(f.dir)
	}
	return errors.Join(err, f.store.Close())
}
