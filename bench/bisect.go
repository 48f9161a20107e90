package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/gitrepo"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/fingerprint"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// defaultBisectEffect is lower than a pair's, since whoever bisects has already seen a loss.
	defaultBisectEffect = 0.02
	defaultBisectTime   = time.Hour
)

// BisectOptions says where to search for the commit that made a target slower. What it shares with [Options] means the same here.
type BisectOptions struct {
	// Target must be built from a git source.
	Target spec.Target
	// Good and Bad are whatever git resolves to commits, of which Bad descends from Good.
	Good, Bad string
	Profile   spec.Profile
	Limits    spec.Limits
	// MinEffect is the smallest loss to search for, as a share; 0.02 if unset.
	MinEffect float64
	// MaxTime bounds the search, with all builds but those of the ends; an hour if unset.
	MaxTime time.Duration
	// NoCPUProfile leaves out the CPU profiles of the commit and its parent.
	NoCPUProfile bool
	Fleet        spec.Fleet
	Keys         [][]byte
	// Dir receives the results. If it holds the same search unfinished, that is resumed.
	Dir      string
	Agent    string
	Progress func(result.Progress)
}

// Validate returns every reason for which Bisect would refuse the options. It resolves no ref.
func (b BisectOptions) Validate() error {
	_, err := b.resolve()
	return err
}

func (b BisectOptions) resolve() (Options, error) {
	switch {
	case b.Good == "" || b.Bad == "":
		return Options{}, errors.New("a bisection needs a good and a bad ref")
	case b.Good == source.WorkingTree || b.Bad == source.WorkingTree:
		return Options{}, errors.New("a bisection searches commits, and the working tree is not one: commit it, or name HEAD")
	case isZero(b.Profile):
		return Options{}, errors.New("there is no workload: set BisectOptions.Profile")
	}
	o, err := VersusOptions{
		Targets: []spec.Target{b.Target}, Refs: []string{b.Good, b.Bad}, Profile: b.Profile, Limits: b.Limits, MinEffect: b.MinEffect, MaxTime: b.MaxTime,
		CPUProfile: !b.NoCPUProfile, Fleet: b.Fleet, Keys: b.Keys, Dir: b.Dir, Agent: b.Agent, Progress: b.Progress,
	}.resolve()
	if err == nil {
		err = errors.Join(checkRef(o.Targets[0], b.Good), checkRef(o.Targets[0], b.Bad))
	}
	return o, err
}

// Bisect finds the commit between two refs that made a target slower, with paired rounds. The report has one bisection, and is
// written to b.Dir. That the ends do not differ, or that the time ran out, is its outcome and no error. The errors
// are those of [Run], and refs that have no commits between them, which are refused before anything starts.
func Bisect(ctx context.Context, b BisectOptions) (analysis.Report, error) {
	o, err := b.resolve()
	if err != nil {
		return analysis.Report{}, err
	}
	target := o.Targets[0]
	question, err := gitrepo.History(ctx, target.Source.Git, b.Good, b.Bad)
	if err != nil {
		refusal := gitrepo.RefError{Ref: b.Good + ".." + b.Bad, Err: err}
		errors.As(err, &refusal)
		refusal.Target = target.Name
		return analysis.Report{}, refusal
	}
	question.MinEffect, question.CPUProfile = cmp.Or(o.MinEffect, defaultBisectEffect), o.CPUProfile
	question.Question = fingerprint.Question(question.Good, question.Bad, question.MinEffect, question.CPUProfile, target, o.Profiles[0], o.Limits[0], o.Fleet)
	if err := store.CheckMarkdown(o.Dir); err != nil {
		return analysis.Report{}, err
	}
	question.Began = unfinishedSearch(o.Dir, question.Question)
	ends := []spec.Target{atCommit(target, question.Good), atCommit(target, question.Bad)}
	return o.measure(ctx, ends, !question.Began.IsZero(), func(r *runner) error {
		subject := r.plans[0]
		subject.Target = target
		return r.bisect(ctx, subject, question, cmp.Or(o.MaxTime, defaultBisectTime), 0)
	})
}

// unfinishedSearch returns when the search in a folder began, if it is of this question and has more to do.
func unfinishedSearch(dir, question string) time.Time {
	var stored judge.Builder
	if store.Each(dir, stored.Add) != nil || len(stored.Searches()) != 1 {
		return time.Time{}
	}
	search := stored.Searches()[0]
	if _, due := search.Next(); !due || search.Question().Question != question {
		return time.Time{}
	}
	return search.Question().Began
}

// bisectRegressions searches between each target and its baseline, where the two are commits of one repository and their pair regressed.
// The searches share the budget. One that cannot go on is a finding, and costs the run nothing.
func (o Options) bisectRegressions(ctx context.Context, r *runner) error {
	var due []analysis.Pair
	for _, p := range r.builder.Report().Pairs {
		base, target := p.BaseSide.Source, p.TargetSide.Source
		if !p.Ranking && p.Finding == analysis.Regressed && base.URL == target.URL && base.Commit != target.Commit && base.Commit != "" && target.Commit != "" {
			due = append(due, p)
		}
	}
	deadline := time.Now().Add(o.BisectTime)
	for i, p := range due {
		plan := r.planOf(p.Target, p.Profile, p.Limits)
		question, err := gitrepo.History(ctx, plan.Target.Source.Git, p.BaseSide.Source.Commit, p.TargetSide.Source.Commit)
		if err != nil {
			question = store.Bisection{Began: time.Now().UTC(), Good: p.BaseSide.Source.Commit, Bad: p.TargetSide.Source.Commit}
			err = r.note(plan, question, fmt.Errorf("its history cannot be searched: %w", err))
		} else {
			// A pair that stops early overstates, so the true loss may lie a little under its minimum effect.
			question.MinEffect, question.CPUProfile = min(p.MinEffect, defaultBisectEffect), true
			left := time.Until(deadline)
			share := left / time.Duration(len(due)-i)
			err = r.bisect(ctx, plan, question, share, left-share)
		}
		if ctx.Err() != nil || err != nil && !errors.As(err, new(haltError)) {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}
