// Package bench measures how much load proxies and HTTP services sustain, and
// whether that figure can be trusted. Package spec reads what to measure, Run
// measures it, and Report renders stored results again.
package bench

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Run measures each target in turn, and writes the raw results and the report
// to o.Dir. A target that fails or cheats is a result, not an error, and a
// clean-up that fails is a warning on its result. A fleet that lacks what the
// run needs, or a folder in which a file of the user's would be overwritten, is
// refused before anything is written. If ctx ends, Run stops within seconds and
// returns ctx's error with a report of what was measured.
func Run(ctx context.Context, o Options) (analysis.Report, error) {
	o, err := o.resolve()
	if err != nil {
		return analysis.Report{}, err
	}
	var names []string
	for _, target := range o.Targets {
		names = append(names, target.Name)
	}
	if err := store.CheckFolder(o.Dir, names...); err != nil {
		return analysis.Report{}, err
	}
	f, err := fleet.Connect(ctx, Access{o.Fleet, o.Keys, o.Agent}.internal())
	if err != nil {
		return analysis.Report{}, err
	}
	defer f.Close()
	if o.Progress == nil {
		o.Progress = func(result.Progress) {}
	}
	round, err := control.Planner{Fleet: f, Targets: o.Targets, Workload: control.Compile(o.Profile, o.Suite), Limits: o.Limits, Progress: o.Progress}.Prepare(ctx)
	if err != nil {
		return analysis.Report{}, err
	}
	run, err := store.Create(o.Dir, names...)
	if err != nil {
		return analysis.Report{}, err
	}
	reached := 0
	tell := func(p result.Progress) {
		reached = p.Turn
		_ = run.SetProgress(p) // a full disk shows when results are stored
		o.Progress(p)
	}
	plans := o.plans(round, run)
	report, err := runTurns(ctx, plans, o.Dir, tell)
	rendered, renderErr := renderAll(o.Dir, report)
	tell(result.Progress{Phase: result.Done, Turn: reached, Turns: len(plans)})
	return rendered.Report, errors.Join(err, renderErr, run.Close())
}

// runTurns writes a target's figures as each of its turns ends, and returns the report of all.
func runTurns(ctx context.Context, plans []control.Plan, dir string, tell func(result.Progress)) (report analysis.Report, err error) {
	var builder judge.Builder
	for i, plan := range plans {
		plan.Progress = func(p result.Progress) {
			p.Turn, p.Turns = i+1, len(plans)
			p.Left += time.Duration(len(plans)-i-1) * plan.Length()
			tell(p)
		}
		err = control.Run(ctx, plan)
		readErr := plan.Store.EachNew(builder.Add)
		report = builder.Report()
		if storeErr := errors.Join(readErr, renderTarget(dir, report, plan.Target.Name)); storeErr != nil {
			return report, errors.Join(err, storeErr)
		} else if err != nil {
			break
		}
	}
	return report, err
}

// plans lists the turns in order. Reversing every other round keeps a drift of the machine from favouring one target.
func (o Options) plans(round []control.Plan, run *store.Store) (plans []control.Plan) {
	for number := 1; number <= o.Rounds; number++ {
		for _, plan := range round {
			plan.Round, plan.Store, plan.BenchVersion = number, run, Version
			plans = append(plans, plan)
		}
		slices.Reverse(round)
	}
	place := store.Place{Run: time.Now().UTC(), Turns: len(plans)}
	for i, plan := range slices.Backward(plans) {
		place.Turn = i + 1
		plans[i].Place = place
		if !slices.Contains(place.Later, plan.Target.Name) {
			place.Later = append([]string{plan.Target.Name}, place.Later...)
		}
	}
	plans[len(plans)-1].Prune = o.Prune
	return plans
}
