package bisect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// Halted is the code of the reason for which a search did not go on.
const Halted = "halted"

// tellingPart is the share of the added CPU time that a function must have, for the time to have gone to it.
const tellingPart = 1.0 / 3

// Bisection returns what the turns so far show.
func (s *Search) Bisection() analysis.Bisection {
	q := s.Question()
	c, steps := s.solve()
	b := analysis.Bisection{
		Target: s.start.Target, Limits: s.start.Limits.Name, Good: s.commit(q.Good), Bad: s.commit(q.Bad), Outcome: c.outcome, MinEffect: q.MinEffect,
		Suspects: seq.Map(c.suspects, s.commit), Commits: len(s.history.between(q.Good, q.Bad)), Reasons: []analysis.Reason{},
		Steps: s.stepsOf(steps, c.rest.sides),
	}
	if s.start.Profile != nil {
		b.Profile = s.start.Profile.Name
	}
	for _, p := range s.pairs {
		b.Seconds, b.Settings = stats.Round(b.Seconds+p.show().Seconds), s.pairs[0].show().Settings
	}
	if len(steps) > 0 {
		b.Loss = s.intervalOf(steps[0].Step)
	}
	if slices.Contains([]analysis.BisectOutcome{analysis.Found, analysis.Hidden, analysis.Gradual}, c.outcome) {
		b.Confirmation, b.Partial = s.intervalOf(c.step.Step), c.rest.isLoss()
		for _, p := range s.pairsOf(c.step.Step) {
			b.CPU = cmp.Or(p.show().CPU, b.CPU)
		}
	}
	if c.outcome == analysis.NoLoss && s.isRigBound(c.step.Step) {
		b.Loss, b.Steps[0].Interval, b.Steps[0].Verdict = analysis.Interval{}, analysis.Interval{}, analysis.StepOpen
	}
	if c.outcome == analysis.Found {
		b.FirstBad = &b.Suspects[0].ID
	}
	b.Description = describe(b, c.rest.isGain())
	s.explain(&b, c, steps)
	return b
}

// isRigBound reports whether the rig may have set both rates of a step, so that their being equal shows nothing.
func (s *Search) isRigBound(step store.Step) bool {
	return slices.ContainsFunc(s.pairsOf(step), func(p *pair) bool { return p.show().RigBound() })
}

func (s *Search) commit(id string) analysis.Commit {
	return analysis.Commit{ID: id, Subject: s.history.commits[id].Subject}
}

func (s *Search) intervalOf(step store.Step) analysis.Interval {
	return paired.IntervalOf(seq.Map(s.evidenceOf(step).losses, func(loss float64) float64 { return -loss }))
}

// stepsOf lists each step that has a pair once, by its latest verdict in the search. The sides around the suspects add to them.
func (s *Search) stepsOf(judgements, sides []judged) []analysis.BisectStep {
	for _, side := range sides {
		if !slices.ContainsFunc(judgements, func(j judged) bool { return j.Step == side.Step }) {
			judgements = append(slices.Clip(judgements), side)
		}
	}
	steps := []analysis.BisectStep{}
	for _, same := range seq.GroupBy(judgements, func(j judged) store.Step { return j.Step }) {
		j := same[len(same)-1]
		if len(s.pairsOf(j.Step)) == 0 {
			continue
		}
		known := s.evidenceOf(j.Step)
		step := analysis.BisectStep{Commit: s.commit(j.Commit), Against: j.Base, Interval: s.intervalOf(j.Step), Rounds: len(known.losses), Verdict: j.verdict}
		switch j.verdict {
		case analysis.StepSkipped:
			step.Interval, step.Reason, step.Output = analysis.Interval{}, new(whyNot(*known.failure)), known.failure.Output
		case baseFailed:
			step.Verdict, step.Output = analysis.StepOpen, known.baseFailures[0].Output
			step.Reason = &analysis.Reason{Code: analysis.SideFailed, Message: "its base " + s.commit(j.Base).Short() + " has no figures"}
		case unclear:
			step.Verdict = analysis.StepOpen
		}
		steps = append(steps, step)
	}
	place := func(step analysis.BisectStep) int { return -slices.Index(s.history.order, step.ID) }
	slices.SortStableFunc(steps, func(a, b analysis.BisectStep) int { return place(a) - place(b) })
	return steps
}

func whyNot(side analysis.Side) analysis.Reason {
	if len(side.Reasons) == 0 {
		return analysis.Reason{Code: analysis.SideFailed, Message: "it has no figures"}
	}
	return side.Reasons[0]
}

func describe(b analysis.Bisection, regained bool) string {
	slower := func(i analysis.Interval) string {
		return fmt.Sprintf("%s is %s slower", b.Target, phrase.Percent(-*i.Change))
	}
	ends := fmt.Sprintf("at %s than at %s", b.Bad.Short(), b.Good.Short())
	among := func() string {
		if len(b.Suspects) == 1 {
			return "commit " + b.Suspects[0].Short()
		}
		return fmt.Sprintf("one of %d commits from %s to %s", len(b.Suspects), b.Suspects[0].Short(), b.Suspects[len(b.Suspects)-1].Short())
	}
	switch {
	case b.Outcome == analysis.Found, b.Outcome == analysis.Hidden:
		text := slower(b.Confirmation) + " since " + among()
		if regained {
			return fmt.Sprintf("%s got %s slower with %s%s. Other commits won some of that back, so its loss is now %s",
				b.Target, phrase.Percent(-*b.Confirmation.Change), among(), whereTheTimeWent(b), phrase.Percent(-*b.Loss.Change))
		}
		if b.Partial {
			text += fmt.Sprintf(", which is only a part of its loss of %s", phrase.Percent(-*b.Loss.Change))
		}
		return text + whereTheTimeWent(b)
	case b.Outcome == analysis.Gradual:
		return fmt.Sprintf("%s %s, but no single commit was found to cause much of that loss", slower(b.Loss), ends) + whereTheTimeWent(b)
	case b.Outcome == analysis.Unconfirmed:
		return fmt.Sprintf("%s %s, but no commit was confirmed as the cause", slower(b.Loss), ends)
	case b.Outcome == analysis.NoLoss:
		return fmt.Sprintf("%s is not shown to be slower by %s or more %s, so there is no commit to find", b.Target, phrase.Percent(b.MinEffect), ends)
	case len(b.Suspects) > 0:
		return fmt.Sprintf("%s %s. The search did not finish, and so far suspects %s", slower(b.Loss), ends, among())
	}
	return fmt.Sprintf("It is not known whether %s is slower %s", b.Target, ends)
}

// whereTheTimeWent names a function only if it explains much of the loss, even if all that others save has only moved to it.
// A target may also have begun to wait.
func whereTheTimeWent(b analysis.Bisection) string {
	if b.CPU == nil || b.CPU.Base.Total == nil {
		return ""
	}
	added := *b.CPU.Base.Total * (1/(1+*b.Confirmation.Change) - 1)
	at := slices.IndexFunc(b.CPU.Moved, func(m analysis.Move) bool { return m.Change() > 0 })
	saved := 0.0
	for _, m := range b.CPU.Moved {
		saved -= min(m.Change(), 0)
	}
	if at < 0 || b.CPU.Moved[at].Change()-saved < tellingPart*added {
		return ""
	}
	return ", and the time went to " + b.CPU.Moved[at].Name
}
