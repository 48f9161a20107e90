// Package bench measures how much load proxies and HTTP services sustain, and
// whether that figure can be trusted. Package spec reads what to measure, Run
// measures it, Versus sets two programs against each other, Bisect finds the commit
// that made one slower, and Report renders stored results again.
package bench

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// rankingEffect is the smallest difference that gives two neighbours different ranks.
	rankingEffect = 0.01
	// leastRankingTime is what two neighbours get under a short profile.
	leastRankingTime = 25 * time.Second
)

// Run measures each target in turn, pairs it with its baseline if it has one, and settles the order of
// neighbours with paired rounds. If asked, it then takes CPU profiles, and bisects regressions. It writes the raw results and the report
// to o.Dir. A target that fails or cheats is a result, not an error, and a
// clean-up that fails is a warning on its result. A fleet that lacks what the
// run needs, or a folder in which a file of the user's would be overwritten, is
// refused before anything is written. If ctx ends, Run stops within seconds and
// returns ctx's error with a report of what was measured.
func Run(ctx context.Context, o Options) (analysis.Report, error) {
	o, err := o.resolve()
	if err == nil {
		o, err = o.withBaselines(ctx)
	}
	if err != nil {
		return analysis.Report{}, err
	}
	targets := slices.Clone(o.Targets)
	for _, name := range slices.Sorted(maps.Keys(o.Baselines)) {
		if indexOfTarget(targets, o.Baselines[name].Name) < 0 {
			targets = append(targets, o.Baselines[name])
		}
	}
	return o.measure(ctx, targets, false, func(r *runner) error {
		turns, pairs := o.schedule(r)
		r.turns = len(turns) + len(pairs)
		_, ranking := o.ranking()
		later := ranking + o.samplingTime() + lengthOf(turns)
		for _, pair := range pairs {
			later += pair.MaxTime
		}
		for _, plan := range turns {
			later -= plan.Length()
			if err := r.runTurn(ctx, plan, later); err != nil {
				return err
			}
		}
		for _, pair := range pairs {
			later -= pair.MaxTime
			if err := r.runPair(ctx, pair, later); err != nil {
				return err
			}
		}
		err := o.settleOrder(ctx, r, ranking)
		if err == nil && o.CPUProfile {
			err = sampleResults(ctx, r)
		}
		if err == nil && o.BisectTime > 0 {
			err = o.bisectRegressions(ctx, r)
		}
		return err
	})
}

func lengthOf(turns []control.Plan) (length time.Duration) {
	for _, plan := range turns {
		length += plan.Length()
	}
	return length
}

// started returns the targets that bench starts.
func (o Options) started() []spec.Target {
	return seq.Filter(o.Targets, func(t spec.Target) bool { return t.Kind != spec.Direct && !hasURL(t) })
}

// samplingTime returns about how long the CPU profiles of the targets take.
func (o Options) samplingTime() (length time.Duration) {
	if !o.CPUProfile {
		return 0
	}
	for _, w := range control.Compile(o.Profiles, o.Suite) {
		length += time.Duration(len(o.started())*len(o.Limits)) * control.Plan{Workload: w}.Sampled(1).Length()
	}
	return length
}

// sampleResults takes a CPU profile of each target that has a process and a rate.
func sampleResults(ctx context.Context, r *runner) error {
	var plans []control.Plan
	for _, res := range r.builder.Report().Results {
		if res.SustainedRPS != nil && res.Kind != spec.Direct && !res.Settings.External {
			plans = append(plans, r.planOf(res.Target, res.Profile, res.Limits).Sampled(*res.SustainedRPS))
		}
	}
	r.turns = r.turn + len(plans)
	for i, plan := range plans {
		if err := r.runTurn(ctx, plan, lengthOf(plans[i+1:])); err != nil {
			return err
		}
	}
	return nil
}

func indexOfTarget(targets []spec.Target, name string) int {
	return slices.IndexFunc(targets, func(t spec.Target) bool { return t.Name == name })
}

// schedule lists the turns in order, and the pairs with baselines that follow them.
// With several rounds each is shuffled, so that nothing which recurs on the machine can favour one target.
func (o Options) schedule(r *runner) (turns []control.Plan, pairs []control.Pair) {
	round := slices.DeleteFunc(slices.Clone(r.plans), func(p control.Plan) bool { return indexOfTarget(o.Targets, p.Target.Name) < 0 })
	for _, plan := range round {
		if baseline, found := o.Baselines[plan.Target.Name]; found {
			pairs = append(pairs, o.askedPair(r.planOf(baseline.Name, plan.Visible.Name, plan.Limits.Name), plan))
		}
	}
	for number := 1; number <= o.Rounds; number++ {
		if o.Rounds > 1 {
			rand.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		}
		for _, plan := range round {
			plan.Round = number
			turns = append(turns, plan)
		}
	}
	turns[len(turns)-1].Prune = o.Prune

	// Places are given from the last to the first, since each names the targets that come after it.
	place := store.Place{Run: time.Now().UTC(), Turn: len(turns) + len(pairs), Turns: len(turns) + len(pairs)}
	take := func(plan *control.Plan) {
		plan.Place = place
		place.Turn--
		if !slices.Contains(place.Later, plan.Target.Name) {
			place.Later = append([]string{plan.Target.Name}, place.Later...)
		}
	}
	for i := range slices.Backward(pairs) {
		take(&pairs[i].Target)
		pairs[i].Base.Place = pairs[i].Target.Place
	}
	for i := range slices.Backward(turns) {
		take(&turns[i])
	}
	return turns, pairs
}

// ranking returns the number of pairs of neighbours, and the time for all of them.
func (o Options) ranking() (pairs int, budget time.Duration) {
	neighbours := max(len(o.started())-1, 0) * len(o.Limits)
	for _, w := range control.Compile(o.Profiles, spec.Suite{}) {
		if !o.NoPairs && len(w.Visible.Events) == 0 {
			pairs += neighbours
			budget += time.Duration(neighbours) * cmp.Or(o.MaxTime, min(max(w.Length()/2, leastRankingTime), defaultMaxTime))
		}
	}
	return pairs, budget
}

// settleOrder pairs neighbours. One pair may change who the neighbours are, so the time that is left is shared out anew after each.
func (o Options) settleOrder(ctx context.Context, r *runner, budget time.Duration) error {
	for budget > 0 {
		due := rounds.Unpaired(r.builder.Report())
		if len(due) == 0 {
			break
		}
		below, above := due[0][0], due[0][1]
		pair := control.Pair{
			Base: r.planOf(below.Target, below.Profile, below.Limits), Target: r.planOf(above.Target, above.Profile, above.Limits),
			Ranking: true, ByCost: figure.RankedByCost(above), MinEffect: rankingEffect, MaxTime: budget / time.Duration(len(due)),
		}
		if o.MaxTime == 0 {
			pair.LeastRounds = stats.LeastForSequence // fewer would be time spent for nothing
		} else {
			pair.MaxTime = min(pair.MaxTime, o.MaxTime)
		}
		r.turns = r.turn + len(due)
		if err := r.runPair(ctx, pair, budget-pair.MaxTime); err != nil {
			return err
		}
		pairs := r.builder.Report().Pairs
		budget -= max(time.Duration(pairs[len(pairs)-1].Seconds*float64(time.Second)), time.Second)
		// What is left may be too little for two that have only now become neighbours.
		if len(due) == 1 && budget < pair.MaxTime/2 {
			break
		}
	}
	return nil
}
