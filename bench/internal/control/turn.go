// Package control conducts one turn through a fleet's agents, and stores it as it
// happens. A suite's turn is stored as one for each scenario. It imports agent,
// application, fixture, fleet, scrub and the public packages.
package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Plan is a turn to run.
type Plan struct {
	Subject
	Workload
	BenchVersion string
	Round        int
	Place        store.Place
	Fleet        *fleet.Fleet
	// TLS is the run's certificate, or nil for plain text.
	TLS   *agent.Certificate
	Store *store.Store
	// Prune frees the fixtures after the turn.
	Prune bool
	// Progress is told where the turn stands; Left is that of the turn alone.
	Progress func(result.Progress)
}

// Subject is a target under one set of limits, and how this run starts it.
type Subject struct {
	Target spec.Target
	Limits spec.Limits
	// Runtime is empty for a direct target.
	Runtime spec.Runtime
	// Engine is what runs a container.
	Engine string
	agent.Prepared
	// untidy is what could not be cleaned up after preparing.
	untidy error
}

// ending ends a turn before its time. It is the turn's outcome, not a failure of the run.
type ending struct {
	how   store.Ending
	cause string
}

func (e ending) Error() string { return e.cause }

// storeError is a failure to store results, after which measuring on would be in vain.
type storeError struct{ error }

func stored(err error) error {
	if err != nil {
		return storeError{err}
	}
	return nil
}

type conductor struct {
	Plan
	crew   *fleet.Crew
	record store.Turn
	writer *store.TurnWriter
	key    []byte
	phase  result.Phase
	// posted holds the members that have a part in this turn.
	posted []*fleet.Member
	// peers is where the load goes.
	peers     []netip.AddrPort
	collapsed bool
	// unheld says why the hosts cannot hold the limits, if they cannot.
	unheld string
	// ended is the ending of the latest turn that was played, or tried.
	ended   store.Ending
	secrets secrets
	// launched is set once the target has been told to start, and so may be the cause of a failure.
	launched bool

	application spec.Application
	// scenario is the one being played, and later how long those after it take.
	scenario string
	later    time.Duration
}

func newConductor(plan Plan) *conductor {
	c := &conductor{Plan: plan, key: make([]byte, proof.KeySize)}
	c.secrets.addRequest(plan.Profile.Request)
	_, _ = rand.Read(c.key) // never fails
	return c
}

// Run waits for the fleet, and conducts the turn. Whatever befalls the target
// or the rig is stored as the turn's ending, and a turn that loses a link is
// repeated once. A clean-up that fails is stored as a warning. An error means
// that the fleet could not be reached, results could not be stored, or ctx ended.
func Run(ctx context.Context, plan Plan) error {
	for tries := 2; ; tries-- {
		c := newConductor(plan)
		err := c.attempt(ctx)
		// A link can also be lost before the turn has begun.
		lost := c.ended == store.LinkLost || c.writer == nil && plan.Fleet.Lost() != nil
		if !lost || tries == 1 || ctx.Err() != nil {
			return err
		}
	}
}

func (c *conductor) attempt(ctx context.Context) (err error) {
	if c.Fleet.Lost() != nil {
		c.announce(result.Reconnecting)
		if err := c.Fleet.Reconnect(ctx); err != nil {
			return err
		}
	}
	if c.crew, err = c.Fleet.Muster(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.cleanUp(ctx)) }()
	if err := c.occupy(ctx); err != nil {
		return err
	}
	if c.isSuite() {
		return c.runSuite(ctx)
	}
	return c.runProfile(ctx)
}

func (c *conductor) runProfile(ctx context.Context) error {
	if err := c.begin(store.Turn{Profile: c.Profile}); err != nil {
		return err
	}
	outcome := c.start(ctx)
	if outcome == nil {
		outcome = c.playProfile(ctx)
	}
	if err := c.conclude(ctx, outcome, c.collect); err != nil {
		return err
	}
	if !c.record.Ramp.Start.IsZero() {
		c.tell(result.Progress{Phase: result.Cooling, Left: c.Profile.Cooldown})
		return pause(ctx, c.Profile.Cooldown)
	}
	return ctx.Err()
}

// occupy waits for the hosts, and shares out their cores.
func (c *conductor) occupy(ctx context.Context) error {
	if err := c.crew.Claim(ctx, func() { c.announce(result.Waiting) }); err != nil {
		return err
	}
	c.announce(result.Starting)
	c.unheld = c.place(c.Fleet, c.crew, c.Limits)
	return nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err()
}

func (c *conductor) tell(p result.Progress) {
	p.Target, p.Scenario, c.phase = c.Target.Name, c.scenario, p.Phase
	c.Progress(p)
}

// announce tells of a phase outside the loads and tasks.
func (c *conductor) announce(phase result.Phase) {
	left := c.later
	if c.scenario == "" {
		left = c.Length()
	}
	c.tell(result.Progress{Phase: phase, Left: left})
}

// begin stores a turn of the plan's subject, with what is given of its workload and its instance.
func (c *conductor) begin(of store.Turn) (err error) {
	c.record = store.Turn{
		Target: c.Target.Name, Kind: c.Target.Kind, Round: c.Round, Place: c.Place, Profile: of.Profile, Scene: of.Scene, Version: of.Version, Limits: c.Limits,
		Runtime: c.Runtime, Images: c.Images, Source: c.Source, Started: time.Now().UTC(), Rig: c.crew.Rig(), BenchVersion: c.BenchVersion,
		Environment: of.Environment, Evidence: of.Evidence,
	}
	for i, host := range c.record.Rig.Hosts {
		if host.Role == spec.TargetRole && c.Engine != "" {
			c.record.Rig.Hosts[i].Runtimes += ", " + c.Engine
		}
	}
	c.writer, err = c.Store.Begin(c.record)
	return err
}

// admit turns away a target that cannot run here.
func (c *conductor) admit(ctx context.Context) error {
	if c.Runtime == spec.ProcessRuntime {
		if missing, err := c.crew.Target().Missing(ctx, c.Target.Requires); err != nil {
			return err
		} else if len(missing) > 0 {
			return ending{store.Skipped, "not installed: " + strings.Join(missing, ", ")}
		}
	}
	switch {
	case c.unheld != "":
		return ending{store.Skipped, c.unheld}
	case c.Target.Kind == spec.Direct && c.TLS != nil:
		return ending{store.Skipped, "the profile uses TLS, and the origins speak plain text"}
	case c.Unsuited != "":
		return ending{store.Skipped, c.Unsuited}
	case c.Failure != "":
		c.record.Output = c.Output
		return ending{store.StartFailed, c.Failure}
	case c.needsSource() && c.SourceDir == "":
		return ending{store.Skipped, "a program that it requires was not installed when the run began"}
	}
	return nil
}

// start brings up the servers, and sets up an application.
func (c *conductor) start(ctx context.Context) error {
	if err := c.admit(ctx); err != nil {
		return err
	}
	start, err := c.startServers(ctx)
	c.secrets.AddEnv(start.PrivateEnv...)
	c.record.Version, c.record.Environment = c.scrubOutput(start.Version), start.Environment
	c.record.Evidence.WorkdirInMemory = start.WorkdirInMemory
	if err := cmp.Or(stored(c.writer.AddConfig(scrubAll(start.Files, c.scrubOutput))), err); err != nil || !c.isApplication() {
		return err
	}
	if c.isSuite() {
		c.record.Scene.Startup = start.Startup
	}
	return c.setUp(ctx)
}
