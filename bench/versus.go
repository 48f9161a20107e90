package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// defaultMaxTime is what a pair gets that was asked for.
const defaultMaxTime = 2 * time.Minute

// VersusOptions says which two programs to set against each other. What it shares with [Options] means the same here.
type VersusOptions struct {
	// Targets is the base and then the target that is judged against it. With Refs, it is one target.
	Targets []spec.Target
	// Refs is the old and then the new ref of that target's git source: whatever git resolves to a
	// commit, or "." for the working tree. One ref alone is set against the working tree.
	Refs    []string
	Profile spec.Profile
	Limits  spec.Limits
	// MinEffect is the smallest change that counts, as a share; 0.05 if unset.
	MinEffect float64
	// MaxTime bounds the rounds, without fetching and building; two minutes if unset.
	MaxTime time.Duration
	// CPUProfile samples both sides after the rounds, and gives the pair the functions whose cost moved.
	CPUProfile bool
	Fleet      spec.Fleet
	Keys       [][]byte
	Dir        string
	Agent      string
	Progress   func(result.Progress)
}

// Validate returns every reason for which Versus would refuse the options. It resolves no ref.
func (v VersusOptions) Validate() error {
	_, err := v.resolve()
	return err
}

// resolve returns the options as those of a run, which has each target once.
func (v VersusOptions) resolve() (Options, error) {
	o := Options{Targets: v.Targets, Profile: v.Profile, MinEffect: v.MinEffect, MaxTime: v.MaxTime, CPUProfile: v.CPUProfile, Fleet: v.Fleet, Keys: v.Keys, Dir: v.Dir, Agent: v.Agent, Progress: v.Progress}
	if !isZero(v.Limits) {
		o.Limits = []spec.Limits{v.Limits}
	}
	switch targets, refs := len(v.Targets), len(v.Refs); {
	case targets == 2 && refs == 0 && reflect.DeepEqual(v.Targets[0], v.Targets[1]):
		o.Targets = v.Targets[:1] // a target against itself shows how exact this machine is
	case targets == 2 && refs == 0, targets == 1 && (refs == 1 || refs == 2):
	default:
		return o, fmt.Errorf("versus takes two targets, or one target with one or two refs, not %s with %s", english.Plural(targets, "target", ""), english.Plural(refs, "ref", ""))
	}
	if isZero(v.Profile) {
		return o, errors.New("there is no workload: set VersusOptions.Profile")
	}
	if err := errUnpairable(v.Targets...); err != nil {
		return o, err
	}
	o, err := o.resolve()
	if err == nil && len(v.Refs) > 0 {
		err = checkRefsMatter(o.Targets[0], o.Fleet)
	}
	return o, err
}

// Versus measures the second target, or the new ref, against the first in paired rounds, until they decide or the time
// is up. The report has one pair and no results, and is written to v.Dir. Its errors are those of [Run],
// and a ref that the repository lacks, which is refused before anything starts.
func Versus(ctx context.Context, v VersusOptions) (analysis.Report, error) {
	o, err := v.resolve()
	if err == nil && len(v.Refs) > 0 {
		o.Targets, err = sidesAt(ctx, o.Targets[0], v.Refs, o.Fleet)
	}
	if err != nil {
		return analysis.Report{}, err
	}
	if err := store.CheckMarkdown(o.Dir); err != nil {
		return analysis.Report{}, err
	}
	return o.measure(ctx, o.Targets, false, func(r *runner) error {
		pair := o.askedPair(r.plans[0], r.plans[len(r.plans)-1])
		pair.Base.Place = store.Place{Run: time.Now().UTC(), Turn: 1, Turns: 1}
		pair.Target.Place, r.turns = pair.Base.Place, 1
		return r.runPair(ctx, pair, 0)
	})
}

// askedPair returns a pair that the user has asked for, and that a gate judges.
func (o Options) askedPair(base, target control.Plan) control.Pair {
	return control.Pair{
		Base: base, Target: target, MinEffect: cmp.Or(o.MinEffect, compare.DefaultMinEffect), MaxTime: cmp.Or(o.MaxTime, defaultMaxTime),
		CPUProfile: func() bool { return o.CPUProfile },
	}
}
