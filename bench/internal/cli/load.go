package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"net/url"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func loadCommand() *cobra.Command {
	var f loadFlags
	cmd := &cobra.Command{
		Use:   "load URL --rate N|FROM:TO|max",
		Short: "Send load to a URL, as wrk2 does",
		Example: `  bench load -t2 -c100 -d30s -R2000 http://localhost:8080/
  bench load http://localhost:8080/ --rate 100:50k --duration 60s --connections 1000 --out results/ramp
  bench load https://localhost:8443/ --protocol http2 -c 16 --streams 32 --rate 20k`,
		Args: takes(1, 1, "one URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := f.config(args[0], cmd.Flags().Changed("duration"))
			if err != nil {
				return err
			}
			// The name is looked up once, so that every load goes to the address that the summary gives.
			if cfg, err = cfg.Resolved(cmd.Context()); err != nil {
				return err
			}
			runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), cfg.Processors()))
			debug.SetGCPercent(cfg.GCPercent())
			return f.run(cmd.Context(), cfg, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	f.register(cmd)
	return cmd
}

func (f *loadFlags) run(ctx context.Context, cfg engine.Config, stdout, stderr io.Writer) (err error) {
	turn, main := loadTurn(cfg, f.hold)
	// A plain constant load or closed loop sends nothing but its schedule, as in wrk.
	main.FollowUp = cfg.Schedule.From < cfg.Schedule.To || f.out != ""
	record := &conduct.Record{Turn: turn, Writer: conduct.Discard, Scrub: func(text string) string { return text }}
	if f.out != "" {
		run, storeErr := storeLoad(f.out, record)
		if storeErr != nil {
			return storeErr
		}
		defer func() { err = errors.Join(err, run.Close()) }()
	}
	display := progress.NewDisplay(stderr)
	conductor := conduct.Conductor{Generators: []conduct.Generator{conduct.InProcess(cfg)}, Record: record, Progress: &conduct.Progress{Show: func(p result.Progress) {
		if display.OnTerminal() {
			display.Show(p)
		}
	}}}
	err = finishLoad(record, conductor.Run(ctx, main))
	display.Show(result.Progress{Phase: result.Done})
	if f.out != "" {
		_, renderErr := bench.Report(f.out)
		err = errors.Join(err, renderErr)
	}
	if record.Main().Start.IsZero() && ctx.Err() == nil {
		return err
	}
	var verdict judge.Builder
	verdict.Add(record.Turn)
	s := summarize(cfg, record.Main().Load)
	s.Interrupted = record.Ending == store.Interrupted
	s.addVerdict(verdict.Report().Results[0], main.FollowUp)
	err = errors.Join(err, f.print(stdout, s))
	if err == nil && s.OK == 0 {
		err = errors.New("no request succeeded")
	}
	return failed(err)
}

func (f *loadFlags) print(out io.Writer, s summary) error {
	if f.json {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	}
	err := s.writeText(out, f.spectrum || f.uncorrected, f.uncorrected)
	if f.out != "" {
		fmt.Fprintf(out, "Report: %s\n", store.HTMLPath(f.out))
	}
	return err
}

// loadTurn describes a load on a server that bench did not start, and compiles it to its stage.
func loadTurn(cfg engine.Config, hold time.Duration) (store.Turn, stage.Stage) {
	target, _ := url.Parse(cfg.URL) // validated
	schedule := cfg.Schedule
	path, _, _ := strings.Cut(cfg.Target(), "?")
	profile := spec.Profile{
		Name: "load", Connections: cfg.Connections, Threads: cfg.Threads, Timeout: cfg.Timeout, Deadline: cfg.Deadline, Warmup: cfg.Warmup.Duration, Hold: hold,
		Protocol: cfg.Protocol, Streams: cfg.Streams, RequestsPerConnection: cfg.RequestsPerConnection, TLSResumption: cfg.TLSResumption,
		Ramp: stage.RampOf(schedule), Objective: spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001}, Expect: spec.Expect(cfg.Expect),
		Request: spec.Request{Method: cmp.Or(cfg.Method, "GET"), Path: path, BodySize: cfg.BodySize + int64(len(cfg.Body)), Chunked: cfg.Chunked},
	}
	s := stage.OfProfile(profile)
	s.Schedule, s.Warmup = schedule, cfg.Warmup
	return store.Turn{
		Target: target.Host, Kind: spec.Service, Round: 1, Instance: rand.Text(), External: true, Profile: &profile,
		Started: time.Now().UTC(), Rig: result.Rig{Shared: cfg.UnixSocket != "" || isThisMachine(target.Hostname())}, BenchVersion: bench.Version,
	}, s
}

func isThisMachine(name string) bool {
	address, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && address.IsLoopback()
}

// storeLoad makes dir a run of the one turn. It adds this machine's description, which only a stored turn needs.
func storeLoad(dir string, record *conduct.Record) (*store.Store, error) {
	machine, err := host.Describe()
	if err != nil {
		return nil, err
	}
	record.Rig.Hosts = []result.Host{{Role: string(spec.GeneratorRole), Machine: machine}}
	run, err := store.Create(dir, record.Target)
	if err != nil {
		return nil, err
	}
	if record.Writer, err = run.Begin(record.Turn); err != nil {
		return nil, errors.Join(err, run.Close())
	}
	return run, nil
}

// finishLoad stores how the loads ended. It returns their outcome, unless that is part of the verdict.
func finishLoad(record *conduct.Record, outcome error) error {
	// No one chose a reference rate, so latency is taken halfway up the range that was held.
	main := record.Main()
	ramp := main.Plan.Schedule
	record.Profile.Reference = spec.Reference{Rate: ramp.From, Band: 0.2}
	capacity, _ := judge.Sustained(main.Load)
	if ramp.From < ramp.To {
		record.Profile.Reference.Rate = math.Round((ramp.From + max(capacity.RPS, ramp.From)) / 2)
	}
	ending, isEnding := errors.AsType[conduct.Ending](outcome)
	if fault, isFault := errors.AsType[conduct.RigFault](outcome); isFault {
		outcome = fault.Cause
	}
	switch {
	case isEnding:
		return record.Finish(ending, nil)
	case outcome == nil:
		ending = record.Completed()
	case errors.Is(outcome, context.Canceled):
		ending = conduct.Ending{How: store.Interrupted, Cause: "the load was stopped"}
	default:
		ending = conduct.Ending{How: store.RigFailed, Cause: outcome.Error()}
	}
	return errors.Join(outcome, record.Finish(ending, nil))
}
