// Command accuracy measures how well paired rounds find what is known to be true. docs/pairing.md and docs/bisect.md have its figures.
// It takes the names of experiments, or runs all in about 90 minutes. HAProxy and nginx must be on the PATH.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

//go:embed targets.hcl
var targets []byte

// experiment is a pair, measured some times on an idle machine and some beside two busy loops.
type experiment struct {
	name, base, target, limits string
	minEffect                  float64
	idle, busy                 int
}

var experiments = []experiment{
	{"identical", "haproxy", "haproxy", "half_cpu", 0.01, 10, 10},
	// On two cores, the rig can barely keep up with this.
	{"whole", "haproxy", "haproxy", "one_cpu", 0.01, 2, 2},
	{"nginx", "nginx", "nginx", "half_cpu", 0.01, 1, 1},
	{"three", "plain", "plus3", "one_cpu", 0.01, 5, 5},
	{"twenty", "plain", "plus25", "one_cpu", 0.05, 2, 2},
	// No effect is so small, so that the interval narrows until it leaves out 0 or the time is up.
	{"rivals", "haproxy", "nginx", "half_cpu", 1e-6, 4, 0},
}

// rampRounds is how many separate ramps each rival gets in the experiment "ramps".
const rampRounds = 61

func main() {
	bench.RunAgentIfAsked()
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) == 4 && args[0] == proxyCommand {
		extra, err := strconv.ParseFloat(args[3], 64)
		if err != nil {
			return err
		}
		return serveProxy(args[1], args[2], extra)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "accuracy-")
	if err != nil {
		return err
	}
	fmt.Println("The results are kept in", dir)
	path := filepath.Join(dir, "targets.hcl")
	if err := os.WriteFile(path, targets, 0o644); err != nil {
		return err
	}
	s, err := spec.Load(path)
	wanted := func(name string) bool { return len(args) == 0 || slices.Contains(args, name) }
	for _, e := range experiments {
		for i := 0; i < e.idle+e.busy && wanted(e.name) && err == nil; i++ {
			err = e.measure(ctx, s, filepath.Join(dir, fmt.Sprint(e.name, i)), i%2 == 1 && i/2 < e.busy)
		}
	}
	for i := 0; i < bisections && wanted("bisect") && err == nil; i++ {
		err = bisect(ctx, s, filepath.Join(dir, fmt.Sprint("bisect", i)))
	}
	if err == nil && wanted("ramps") {
		err = ramps(ctx, s, filepath.Join(dir, "ramps"))
	}
	return err
}

func (e experiment) measure(ctx context.Context, s *spec.Spec, dir string, busy bool) error {
	ctx, cancel := context.WithCancel(ctx)
	var loops []*exec.Cmd
	defer func() {
		cancel()
		for _, loop := range loops {
			_ = loop.Wait() // it was killed
		}
	}()
	for busy && len(loops) < 2 {
		loop := exec.CommandContext(ctx, "sh", "-c", "while :; do :; done")
		if err := loop.Start(); err != nil {
			return err
		}
		loops = append(loops, loop)
	}
	v := bench.VersusOptions{
		Targets: []spec.Target{s.Targets[e.base], s.Targets[e.target]}, Profile: s.Profiles["quick"], Limits: s.Limits[e.limits], MinEffect: e.minEffect, Dir: dir,
	}
	if e.base == "plain" {
		v.Profile.Origins.Count = 1
	}
	report, err := bench.Versus(ctx, v)
	if err != nil {
		return err
	}
	p := report.Pairs[0]
	if p.Low == nil {
		return fmt.Errorf("%s: %v", p.Description, p.Reasons)
	}
	var codes []string
	for _, reason := range p.Reasons {
		codes = append(codes, reason.Code)
	}
	fmt.Printf("%-9s busy=%-5t %-12s %+.2f%% [%+.2f%%, %+.2f%%] %3d rounds %3.0f s %v\n", e.name, busy, p.Finding, 100**p.Change, 100**p.Low, 100**p.High, p.Rounds, p.Seconds, codes)
	return nil
}

// ramps gives the rivals' ratio as separate ramps have it. They are short, so that many fit in.
func ramps(ctx context.Context, s *spec.Spec, dir string) error {
	profile := s.Profiles["quick"]
	profile.Ramp.To, profile.Ramp.Duration, profile.Cooldown = 40_000, 5*time.Second, 0
	report, err := bench.Run(ctx, bench.Options{
		Targets: []spec.Target{s.Targets["haproxy"], s.Targets["nginx"]}, Profile: profile, Limits: []spec.Limits{s.Limits["half_cpu"]}, Rounds: rampRounds, NoPairs: true, Dir: dir,
	})
	if err != nil {
		return err
	}
	rates := map[string][]float64{}
	for _, r := range report.Results {
		rates[r.Target] = r.Spread[analysis.SustainedRPS].Rounds
	}
	if len(rates["haproxy"]) != rampRounds || len(rates["nginx"]) != rampRounds {
		return errors.New("a ramp has no rate: see the report in " + dir)
	}
	if slices.Max(slices.Concat(rates["haproxy"], rates["nginx"])) > 0.9*profile.Ramp.To {
		return errors.New("a ramp ended before its target's limit, so the rates would look alike: raise its end")
	}
	var logs []float64
	for i, rate := range rates["nginx"] {
		logs = append(logs, math.Log(rate/rates["haproxy"][i]))
	}
	mean, deviation := stat.MeanStdDev(logs, nil)
	fmt.Printf("ramps     %+.2f%% with a standard error of %.2f%%; one round deviates by %.1f%%\n", 100*math.Expm1(mean), 100*stat.StdErr(deviation, rampRounds), 100*deviation)
	return nil
}
