package bench

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// runner takes prepared targets through turns and pairs, and keeps the report of all up to date.
type runner struct {
	fleet *fleet.Fleet
	// plans has one for each target under each workload and each of the limits.
	plans    []control.Plan
	store    *store.Store
	dir      string
	builder  judge.Builder
	progress func(result.Progress)
	// turn counts from 1 to turns. A pair counts as one.
	turn, turns int
}

// measure prepares the targets on the fleet and a run in the folder, calls play, and writes the report.
// With resume, it goes on with the run that is there.
func (o Options) measure(ctx context.Context, targets []spec.Target, resume bool, play func(*runner) error) (analysis.Report, error) {
	names := seq.Map(targets, func(t spec.Target) string { return t.Name })
	if err := store.CheckFolder(o.Dir, names...); err != nil {
		return analysis.Report{}, err
	}
	if len(o.Baselines) > 0 {
		if err := store.CheckMarkdown(o.Dir); err != nil {
			return analysis.Report{}, err
		}
	}
	f, err := fleet.Connect(ctx, Access{o.fleetFor(targets), o.Keys, o.Agent}.internal())
	if err != nil {
		return analysis.Report{}, err
	}
	defer f.Close()
	r := &runner{fleet: f, dir: o.Dir, progress: o.Progress}
	if r.progress == nil {
		r.progress = func(result.Progress) {}
	}
	var plans []control.Plan
	for _, w := range control.Compile(o.Profiles, o.Suite) {
		more, err := control.Planner{Fleet: f, Targets: targets, Workload: w, Limits: o.Limits, Progress: r.progress}.Prepare(ctx)
		if err != nil {
			return analysis.Report{}, err
		}
		plans = append(plans, more...)
	}
	if resume {
		r.store, err = store.Resume(o.Dir)
	} else {
		r.store, err = store.Create(o.Dir, names...)
	}
	if err != nil {
		return analysis.Report{}, err
	}
	r.addPlans(plans)
	if err = r.catchUp(); err == nil {
		err = play(r)
	}
	rendered, renderErr := renderAll(o.Dir, r.builder.Report())
	r.tell(result.Progress{Phase: result.Done})
	return rendered.Report, errors.Join(err, renderErr, r.store.Close())
}

func (r *runner) addPlans(plans []control.Plan) {
	for _, plan := range plans {
		plan.Store, plan.BenchVersion, plan.Listed = r.store, Version, len(r.plans)+1
		r.plans = append(r.plans, plan)
	}
}

// catchUp analyses the turns that were stored since it was last called.
func (r *runner) catchUp() error { return r.store.EachNew(r.builder.Add) }

// planFor returns a plan like another, for a target that it fetches and builds if the run has not met it yet.
func (r *runner) planFor(ctx context.Context, target spec.Target, like control.Plan, tell func(result.Progress)) (control.Plan, error) {
	if at := slices.IndexFunc(r.plans, func(p control.Plan) bool {
		return p.Limits == like.Limits && p.Visible.Name == like.Visible.Name && reflect.DeepEqual(p.Target, target)
	}); at >= 0 {
		return r.plans[at], nil
	}
	plans, err := control.Planner{Fleet: r.fleet, Targets: []spec.Target{target}, Workload: like.Workload, Limits: []spec.Limits{like.Limits}, Progress: tell}.Prepare(ctx)
	if err != nil {
		return control.Plan{}, err
	}
	r.addPlans(plans)
	return r.plans[len(r.plans)-1], nil
}

func (r *runner) planOf(target, profile, limits string) control.Plan {
	return r.plans[slices.IndexFunc(r.plans, func(p control.Plan) bool {
		return p.Target.Name == target && p.Visible.Name == profile && p.Limits.Name == limits
	})]
}

func (r *runner) tell(p result.Progress) {
	p.Turn, p.Turns = r.turn, r.turns
	_ = r.store.SetProgress(p) // a full disk shows when results are stored
	r.progress(p)
}

// begin counts a turn, after which the run takes the time later, and returns what is to be told of its progress.
func (r *runner) begin(later time.Duration) func(result.Progress) {
	r.turn++
	return func(p result.Progress) {
		p.Left += later
		r.tell(p)
	}
}

// runTurn writes the target's figures as the turn ends.
func (r *runner) runTurn(ctx context.Context, plan control.Plan, later time.Duration) error {
	plan.Progress = r.begin(later)
	err := control.Run(ctx, plan)
	readErr := r.catchUp()
	return errors.Join(err, readErr, renderTarget(r.dir, r.builder.Report(), plan.Target.Name))
}

func (r *runner) runPair(ctx context.Context, pair control.Pair, later time.Duration) error {
	pair.Target.Progress = r.begin(later)
	err := control.RunPair(ctx, pair)
	return errors.Join(err, r.catchUp())
}
