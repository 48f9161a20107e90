package control

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/load"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// PauseBeforeHold lets a server that was overloaded empty its queues.
const PauseBeforeHold = 2 * time.Second

// stage is one load of a turn.
type stage struct {
	name     result.Phase
	schedule load.Schedule
	load     *result.Load
	store    func(...result.Window) error
	reply    load.Reply
	// connections is 0 for all of the profile's.
	connections int
	// after is the time that the turn still takes once this load has ended.
	after time.Duration
}

func (c *conductor) rampStage() stage {
	r := c.Profile.Ramp
	return stage{
		name: result.Ramping, load: &c.record.Ramp, store: c.writer.AddRamp, after: c.Profile.Hold + c.Profile.Cooldown,
		schedule: load.Schedule{From: r.From, To: r.To, Duration: r.Duration, Poisson: r.Poisson, Seed: r.Seed},
	}
}

// followUp runs the light loads and the holds that the turn's verdict needs.
func (c *conductor) followUp(ctx context.Context, reply load.Reply, after time.Duration) error {
	for {
		next, due := judge.NextLoad(c.record)
		if !due {
			return nil
		}
		s := stage{reply: reply, after: after, schedule: load.Schedule{From: next.Rate, To: next.Rate, Duration: next.Duration}}
		play := c.hold
		if next.Light {
			s.connections, play = next.Connections, c.lightLoad
		}
		if err := play(ctx, s); err != nil {
			return err
		}
	}
}

func (c *conductor) hold(ctx context.Context, s stage) error {
	if err := pause(ctx, PauseBeforeHold); err != nil {
		return err
	}
	s.name, s.load = result.Holding, c.record.NextHold()
	s.schedule.Poisson, s.schedule.Seed = c.Profile.Ramp.Poisson, c.Profile.Ramp.Seed
	s.store = func(windows ...result.Window) error { return c.writer.AddLatestHold(&c.record, windows...) }
	return c.generate(ctx, s)
}

func (c *conductor) lightLoad(ctx context.Context, s stage) error {
	s.name, s.load, s.store = result.Recovering, new(result.Load), func(...result.Window) error { return nil }
	err := c.generate(ctx, s)
	c.record.AddLightLoad(*s.load)
	return err
}

func (c *conductor) order(s stage) agent.LoadOrder {
	p := c.Profile
	generators := c.crew.Of(spec.GeneratorRole)
	order := agent.LoadOrder{Peers: c.peers, Schedule: s.schedule, Audit: load.Audit{Length: -1}, Reply: s.reply, Shards: len(generators)}
	order.Connections = max(cmp.Or(s.connections, p.Connections), len(generators))
	// Generators share a schedule only if they run equally many threads.
	smallest := slices.MinFunc(generators, func(a, b *fleet.Member) int { return len(a.CPUs) - len(b.CPUs) })
	order.Threads = cmp.Or(p.Threads, len(smallest.CPUs))
	switch {
	case p.Warmup == 0 || s.name == result.Recovering:
	case s.schedule.Closed:
		order.Warmup = load.Schedule{Closed: true, Duration: p.Warmup}
	default:
		// Enough to use every connection once, unless that is more than the reference rate.
		rate := max(p.Ramp.From, min(float64(p.Connections)/p.Warmup.Seconds(), cmp.Or(p.Reference.Rate, p.Ramp.To)))
		if s.name == result.Holding {
			rate = min(rate, s.schedule.To)
		}
		order.Warmup = load.Schedule{From: rate, To: rate, Duration: p.Warmup}
	}
	if c.TLS != nil {
		order.CA = c.TLS.Cert
	}
	if c.Target.Kind == spec.Service {
		return order
	}
	path, _, _ := strings.Cut(p.Request.Path, "?")
	if length, served := p.Origins.Bodies[path]; p.Request.Method == http.MethodHead {
		order.Audit.Length = 0
	} else if served {
		order.Audit.Length = length
	}
	if p.Origins.Process.Source == "" {
		order.Audit.Key = c.key
	}
	return order
}
