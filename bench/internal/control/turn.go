package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/fingerprint"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Run waits for the fleet, and takes one instance of the plan's target through its parts. Whatever
// befalls the target or the rig is stored as a turn's ending, and an instance that loses a link is
// repeated once. A clean-up that fails is stored as a warning. An error means
// that the fleet could not be reached, results could not be stored, or ctx ended.
func Run(ctx context.Context, plan Plan) error {
	first := attempt{instance: newInstance(plan), id: rand.Text()}
	err := first.run(ctx)
	var repeats string
	switch {
	case ctx.Err() != nil:
		return err
	case first.ended == store.LinkLost:
		repeats = first.id
	case first.record != nil || plan.Fleet.Lost() == nil: // a link can also be lost before any turn has begun
		return err
	}
	second := attempt{instance: newInstance(plan), id: rand.Text(), repeats: repeats}
	return second.run(ctx)
}

// attempt stores what one instance does, as a turn for each part: also for one that is skipped or never reached.
type attempt struct {
	*instance
	id, repeats string
	// stages are those of a side in a paired round.
	stages []stage.Stage
	// record is the latest turn, and ended the ending of the latest that was played or tried.
	record *conduct.Record
	writer *store.TurnWriter
	ended  store.Ending
}

func (a *attempt) run(ctx context.Context) (err error) {
	if a.Fleet.Lost() != nil {
		a.announce(result.Reconnecting)
		if err := a.Fleet.Reconnect(ctx); err != nil {
			return err
		}
	}
	if a.session, err = a.Fleet.StartAgents(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.cleanUp(ctx)) }()
	if err := a.claimHosts(ctx); err != nil {
		return err
	}
	if err := a.playParts(ctx); err != nil || a.Cooldown == 0 || a.record.Main().Start.IsZero() {
		return cmp.Or(err, ctx.Err())
	}
	a.progress.Tell(result.Progress{Phase: result.Cooling, Left: a.Cooldown})
	return conduct.Pause(ctx, a.Cooldown)
}

// fatal lists the endings after which an instance cannot go on.
var fatal = []store.Ending{store.Crashed, store.NoRecovery, store.DiskFilled, store.Interrupted, store.LinkLost, store.RigFailed}

func (a *attempt) playParts(ctx context.Context) error {
	// halt is the ending of all later parts, once the instance cannot go on.
	var halt *conduct.Ending
	for i, part := range a.Parts {
		err := a.begin(part)
		switch reason := part.skippedBy(a.Target); {
		case err != nil:
		case reason != "":
			err = a.record.Finish(conduct.Ending{How: store.Skipped, Cause: reason}, nil)
		case halt != nil:
			err = a.record.Finish(*halt, nil)
		default:
			halt, err = a.playPart(ctx, i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) begin(part Part) error {
	turn := store.Turn{
		Target: a.Target.Name, Kind: a.Target.Kind, Round: a.Round, Instance: a.id, Repeats: a.repeats, Place: a.Place, Pairing: a.pairing, Profile: part.Profile,
		Limits: a.Limits, Runtime: a.Runtime, Images: a.Images, Source: a.Source, Definition: fingerprint.Definition(a.Target),
		VariantOf: a.Target.VariantOf, Vars: a.vars, Listed: a.Listed, Config: fingerprint.Config(a.Target),
		External: a.external(), Started: time.Now().UTC(), Rig: a.rig(), BenchVersion: a.BenchVersion,
	}
	if part.Scenario != nil {
		turn.Scenario = new(*part.Scenario)
	}
	if a.sampled {
		turn.Sampling = new(store.Sampling)
	}
	a.describe(&turn)
	writer, err := a.Store.Begin(turn)
	if err == nil {
		a.writer, a.record = writer, &conduct.Record{Turn: turn, Writer: writer, Scrub: a.scrub}
	}
	return err
}

// playPart starts the instance if no earlier part has. It returns the ending of all later parts if the instance cannot go on.
func (a *attempt) playPart(ctx context.Context, index int) (halt *conduct.Ending, err error) {
	if a.ended == "" {
		if outcome := a.startInstance(ctx); outcome != nil {
			err = a.conclude(ctx, outcome, a.stop)
			return &conduct.Ending{How: a.ended, Cause: a.record.Cause}, err
		}
	}
	part, collect := a.Parts[index], a.observe
	if index == len(a.Parts)-1 {
		collect = a.stop
	}
	a.scenario = part.scenario()
	err = a.conclude(ctx, a.conduct(ctx, conduct.Conductor{After: a.lengthFrom(index + 1)}, part.Stage), collect)
	if slices.Contains(fatal, a.ended) {
		halt = &conduct.Ending{How: a.ended, Cause: fmt.Sprintf("not reached, after scenario %q: %s", part.label(), a.record.Cause)}
	}
	return halt, err
}

func (a *attempt) startInstance(ctx context.Context) error {
	if err := a.admit(ctx); err != nil {
		a.record.Output = a.Output
		return err
	}
	err := a.start(ctx)
	a.describe(&a.record.Turn)
	files := map[string]string{}
	for name, text := range a.started.Files {
		files[name] = a.scrub(text)
	}
	return cmp.Or(conduct.Stored(a.writer.AddConfig(files)), err)
}

// conduct gives a conductor the instance's hosts, and has it run the stages.
func (a *attempt) conduct(ctx context.Context, c conduct.Conductor, stages ...stage.Stage) (err error) {
	if err := a.inspect(ctx, &a.record.Evidence); err != nil {
		return err
	}
	routed := make([]stage.Stage, len(stages))
	for i, s := range stages {
		if routed[i], err = a.route(ctx, s); err != nil {
			return err
		}
	}
	if c.Generators, err = a.assignGenerators(ctx); err != nil {
		return err
	}
	c.Servers, c.Destination, c.Tasks = a.servers(), a.destination(), a.tasks()
	c.Sampler, c.Record, c.Progress = a.session.Target(), a.record, a.progress
	return c.Run(ctx, routed...)
}

// conclude collects the evidence before teardown destroys it, and stores how the turn ended.
func (a *attempt) conclude(ctx context.Context, outcome error, collect func(context.Context, *store.Turn) error) error {
	if ctx.Err() == nil {
		outcome = cmp.Or(outcome, collect(ctx, &a.record.Turn))
	}
	ending := a.classify(ctx, outcome)
	a.ended = ending.How
	return a.record.Finish(ending, outcome)
}

func (a *attempt) classify(ctx context.Context, outcome error) conduct.Ending {
	linkLost := func(why error) conduct.Ending {
		return conduct.Ending{How: store.LinkLost, Cause: fmt.Sprintf("bench lost touch with a host in the phase %q: %v", a.progress.Phase, why)}
	}
	early, isEnding := errors.AsType[conduct.Ending](outcome)
	switch lost := a.Fleet.Lost(); {
	case outcome == nil && ctx.Err() == nil:
		return a.record.Completed()
	case lost != nil && ctx.Err() == nil:
		return linkLost(lost)
	case isEnding:
		return early
	case ctx.Err() != nil:
		return conduct.Ending{How: store.Interrupted, Cause: "the run was stopped during this turn"}
	case a.session.Lapsed() != nil:
		return linkLost(a.session.Lapsed())
	case !a.launched || errors.As(outcome, new(conduct.RigFault)):
		return conduct.Ending{How: store.RigFailed, Cause: "not the target's fault: " + outcome.Error()}
	}
	return conduct.Ending{How: store.RigFailed, Cause: "the cause is unknown: " + outcome.Error()}
}

// cleanUp ends the agents, and adds what they leave behind to the warnings of the turn that was stored last.
func (a *attempt) cleanUp(ctx context.Context) error {
	record := a.record
	if record == nil {
		return a.session.Close()
	}
	known := len(record.Warnings)
	if a.Round == 1 {
		record.Warn(a.leftover)
	}
	// An agent that does not answer is on record, or shows when it is closed.
	if a.ended != store.LinkLost {
		if err := a.session.Target().StopAll(ctx); agent.Answered(err) {
			record.Warn(err)
		}
	}
	err := a.session.Close()
	// An agent that died under load is on record, and one behind a lost link stops by itself.
	if a.ended != store.RigFailed && a.ended != store.LinkLost && a.Fleet.Lost() == nil {
		record.Warn(err)
	}
	if a.Prune && ctx.Err() == nil && a.Fleet.Lost() == nil {
		record.Warn(a.Fleet.Prune(ctx))
	}
	if len(record.Warnings) == known {
		return nil
	}
	return a.writer.Update(record.Turn)
}
