package site

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

const (
	// mostRemarks is how many remarks of one kind the first page makes, so that no kind pushes the others off the screen.
	mostRemarks = 3
	// freshRuns is for how many runs the first page tells of a change point. It takes three to find one.
	freshRuns = 7
)

// remark is a sentence on the latest run.
type remark struct {
	Tag  tag
	Text string
}

// tag is a word in front of a sentence, and the style of that word.
type tag struct{ Word, Class string }

var (
	worseTag   = tag{"worse", "worse"}
	betterTag  = tag{"better", "better"}
	unsureTag  = tag{"too few runs", "degraded"}
	openTag    = tag{"not compared", "degraded"}
	relaxedTag = tag{"relaxed check", "degraded"}
	tieTag     = tag{"tie", ""}
	versionTag = tag{"new version", ""}
	shiftTag   = tag{"change point", ""}
	// findingTags has the findings that are worth a remark.
	findingTags = map[analysis.Finding]tag{analysis.Regressed: worseTag, analysis.Improved: betterTag, analysis.TooFew: unsureTag}
)

func statusTag(status analysis.Status) tag { return tag{string(status), string(status)} }

// outcome says in two sentences how the latest run went, and whether anything changed.
func (s *builder) outcome(remarks []remark) string {
	counts := seq.Map(countStatuses(s.latest()), func(c statusCount) string { return fmt.Sprint(c.Count, " ", c.Status) })
	went := "Results: " + textfmt.Listed(counts, len(counts)) + ". "
	has := func(kind tag) bool { return slices.ContainsFunc(remarks, func(r remark) bool { return r.Tag == kind }) }
	switch {
	case !slices.ContainsFunc(s.latest().Results, func(r trend.DigestResult) bool { return len(r.Figures) > 0 }):
		return went + "There are no figures to compare."
	case has(worseTag):
		return went + "Some figures got worse" + textfmt.When(has(betterTag), ", and some better") + "."
	case has(openTag):
		return went + "Some figures changed in a way that cannot be compared."
	case has(betterTag):
		return went + "Some figures got better."
	case has(unsureTag):
		return went + "Some figures moved, but that may be noise."
	case !slices.ContainsFunc(s.latestSeries(), series.comparesLastRun):
		return went + "There is no earlier run of this kind to compare with."
	}
	return went + "No figure is clearly better or worse than in recent runs."
}

// latestSeries returns those that the latest run took part in.
func (s *builder) latestSeries() []series {
	return seq.Filter(s.series, func(t series) bool { return t.lastRun() == len(s.runs)-1 })
}

// comparesLastRun reports whether a target has figures in the series' last run, and a pair or earlier figures to set them against.
func (t series) comparesLastRun() bool {
	return slices.ContainsFunc(t.Targets, func(target trend.Target) bool {
		measured := seq.Filter(target.Results, func(r *trend.DigestResult) bool { return r != nil && len(r.Figures) > 0 })
		last := target.Results[len(t.Steps)-1]
		return last.Paired() || len(measured) > 1 && measured[len(measured)-1] == last
	})
}

// remarks lists what went wrong in the latest run and what changed, the gravest first.
func (s *builder) remarks() (shown []remark) {
	all := s.statusRemarks()
	for _, t := range s.latestSeries() {
		for i := range t.Targets {
			all = append(all, t.remarksOn(i)...)
		}
	}
	for _, kind := range []tag{
		statusTag(analysis.Failed), statusTag(analysis.Invalid), worseTag, openTag, betterTag, unsureTag, relaxedTag, shiftTag, versionTag, tieTag,
		statusTag(analysis.Degraded), statusTag(analysis.Skipped),
	} {
		same := seq.Distinct(seq.Filter(all, func(r remark) bool { return r.Tag == kind }), func(r remark) remark { return r })
		if len(same) > mostRemarks {
			same = append(same[:mostRemarks-1], remark{kind, fmt.Sprintf("And %d more.", len(same)-mostRemarks+1)})
		}
		shown = append(shown, same...)
	}
	return shown
}

// statusRemarks has one for each reason that results of the latest run are not ok.
func (s *builder) statusRemarks() []remark {
	unsound := seq.Filter(s.latest().Results, func(r trend.DigestResult) bool { return r.Status != analysis.OK })
	return seq.Map(seq.GroupBy(unsound, func(r trend.DigestResult) string { return string(r.Status) + r.Reason }), func(same []trend.DigestResult) remark {
		names := seq.Map(same, func(r trend.DigestResult) string { return s.nameInLatest(r.Subject) })
		return remark{statusTag(same[0].Status), textfmt.JoinNonEmpty(": ", textfmt.Listed(names, 3), textfmt.Printable(same[0].Reason)) + "."}
	})
}

// nameInLatest adds a result's workload to its target's name, if the latest run has several.
func (s *builder) nameInLatest(subject analysis.Subject) string {
	if len(workloadsOf(s.latest())) == 1 {
		return textfmt.Printable(subject.Target)
	}
	return textfmt.Printable(subject.String())
}

// remarksOn says what changed for a target. Each kind of change names only the first figure that has it.
func (t series) remarksOn(i int) (remarks []remark) {
	target, step := t.Targets[i], len(t.Steps)-1
	r := target.Results[step]
	if r == nil {
		return nil
	}
	add := func(kind tag, format string, args ...any) {
		if !slices.ContainsFunc(remarks, func(r remark) bool { return r.Tag == kind }) {
			remarks = append(remarks, remark{kind, t.site.nameInLatest(r.Subject) + ": " + fmt.Sprintf(format, args...) + "."})
		}
	}
	if len(r.Relaxed) > 0 {
		add(relaxedTag, "its profile allows the checks that it broke: %s", textfmt.Printable(textfmt.Listed(r.Relaxed, 3)))
	}
	// The first of those that tie speaks for all.
	if len(r.Tied) > 0 && r.Target < slices.Min(r.Tied) {
		add(tieTag, "this run could not tell it apart from %s, whatever their figures read", textfmt.Printable(textfmt.Listed(r.Tied, 3)))
	}
	if r.Paired() && wayOf(r.Pair.Finding) != "" {
		add(findingTags[r.Pair.Finding], "throughput %s", describePair(r.Pair))
	}
	for _, metric := range t.metrics() {
		if move, ok := lastMove(target, r, metric); ok && findingTags[move.Finding] != (tag{}) {
			add(findingTags[move.Finding], "%s %s against the runs before", metric.Title, signedShare(move.Delta))
		}
		if why := whyOpen(target, r, metric); why != "" {
			add(openTag, "%s %s", metric.Title, why)
		}
		if shifts := target.Lines[metric.Name].Shifts; len(shifts) > 0 && step-shifts[len(shifts)-1].Step < freshRuns {
			shift := shifts[len(shifts)-1]
			add(shiftTag, "%s %s since %s", metric.Title, signedShare(shift.After/shift.Before-1), siteDay(t.run(shift.Step).Started))
		}
	}
	if n := len(target.Upgrades); n > 0 && target.Upgrades[n-1].To == step {
		remarks = append(remarks, remark{versionTag, textfmt.Printable(target.Name + ": " + describeUpgrade(target, target.Upgrades[n-1]) + ".")})
	}
	return remarks
}

// whyOpen says how a figure of the last result changed without giving a finding, or is empty.
func whyOpen(target trend.Target, last *trend.DigestResult, metric *figure.Figure) string {
	line := target.Lines[metric.Name]
	if _, has := last.Figures[metric.Name]; !has {
		// A result without any figures has a remark of its own.
		vanished := len(last.Figures) > 0 && len(line.Points) > 0 && line.Points[len(line.Points)-1].Step == len(target.Results)-2
		return textfmt.When(vanished, "was measured in the run before, and not in this one. The report says why")
	}
	move, _ := line.LastMove(metric)
	return textfmt.When(move.Bounded && !last.Paired(), "reads "+signedShare(move.Delta)+" against the runs before, but the lower figure is only a lower bound")
}

// lastMove sets a target's last result against its earlier ones. There is no move where a pair speaks, since
// it may be the machine's, nor where a lower bound leaves it open.
func lastMove(target trend.Target, last *trend.DigestResult, metric *figure.Figure) (trend.Move, bool) {
	value, has := last.Figures[metric.Name]
	move, ok := target.Lines[metric.Name].LastMove(metric)
	return move, has && ok && !last.Paired() && (!value.AtLeast || move.Finding != analysis.Unchanged)
}
