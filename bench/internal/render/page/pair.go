package page

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// AskedPairs returns the pairs that stand by themselves: that of bench versus, and those of targets with their baselines.
func AskedPairs(r analysis.Report) []analysis.Pair {
	return seq.Filter(r.Pairs, func(p analysis.Pair) bool { return !p.Ranking })
}

// pairSection is such a pair in words, for the page, the terminal and Markdown alike.
type pairSection struct {
	answer
	Reasons   []note
	Intervals intervalChart
	// Narrowing is nil where the rounds show nothing.
	Narrowing *narrowing
	// CPU is nil unless the sides were sampled.
	CPU      *cpuDiff
	Sides    []pairSide
	Fairness fairness
	Method   string
	Facts    []factList
}

type pairSide struct {
	row
	// Name tells the sides apart even where a target is paired with itself.
	Role, Name, Build string
}

func newPairSection(id string, p analysis.Pair) pairSection {
	g := sidesOf(p)
	s := pairSection{
		answer: answer{
			ID: id, Title: textfmt.Printable(p.Target + " against " + p.Base), Measured: pairWorkload(p, g),
			Headline: headline{Finding: p.Finding, Rest: textfmt.Printable(p.Description), Detail: costChanges(p), Sure: meaningOf(p)},
		},
		Reasons:   reasonNotes(p.Reasons),
		Intervals: figureIntervals(p), Narrowing: newNarrowing(p), Method: methodOf(p), Facts: pairFacts(p, g),
	}
	var names []chart.Label
	for i, role := range []string{"base", "target"} {
		res := g.Results[i]
		side := pairSide{row: g.newRow(res, nil, 0), Role: role, Build: buildOf(res)}
		side.Name, side.Notes = side.Target+textfmt.When(p.Base == p.Target, " ("+role+")"), append(side.Notes, relaxedNotes(res)...)
		s.Sides, names = append(s.Sides, side), append(names, chart.Label{Text: side.Name})
	}
	for i, side := range s.Sides {
		g.Results[i].Target = side.Name
	}
	s.Problems = append(sentences(s.Reasons), problemsOf(seq.Filter(g.Results, analysis.Result.Measured))...)
	s.Fairness, s.CPU = g.fairness(names), newCPUDiff(p.CPU, s.Sides[0].Name, s.Sides[1].Name)
	return s
}

// sidesOf returns the base and the target as results without figures.
func sidesOf(p analysis.Pair) group {
	resultOf := func(name string, s analysis.Side) analysis.Result {
		return analysis.Result{
			Target: name, Kind: s.Kind, Version: s.Version, Runtime: s.Runtime, Images: s.Images, Source: s.Source, Profile: p.Profile, Limits: p.Limits,
			Fingerprint: p.Fingerprint, Status: s.Status, Reasons: s.Reasons, Checks: s.Checks, Output: s.Output, Settings: p.Settings,
		}
	}
	return group{Results: []analysis.Result{resultOf(p.Base, p.BaseSide), resultOf(p.Target, p.TargetSide)}, settings: p.Settings}
}

func pairWorkload(p analysis.Pair, g group) []string {
	profile := p.Settings.Profile
	return textfmt.NonEmpty(slices.Concat([]string{g.title()}, requestPhrases(profile.Request), mixPhrases(profile), connectionPhrases(profile, " for each side"), []string{g.originsPhrase(), g.limitsPhrase(), roundsIn(p)})...)
}

func roundsIn(p analysis.Pair) string {
	return fmt.Sprintf("%s in %v", textfmt.Plural(p.Rounds, "paired round"), time.Duration(p.Seconds*float64(time.Second)).Round(time.Second))
}

func meaningOf(p analysis.Pair) string {
	least := textfmt.Percent(p.MinEffect)
	switch p.Finding {
	case analysis.Regressed, analysis.Improved:
		return "The 95% interval does not include zero, so the change is more than noise. Its estimate also reaches the minimum effect of " + least + "."
	case analysis.Unchanged:
		return "The whole 95% interval lies within ±" + least + ", so any change is smaller than the minimum effect."
	}
	return "The run neither shows nor rules out a change of " + least + " or more."
}

// costChanges names the costs that changed, which a finding on throughput alone would hide.
func costChanges(p analysis.Pair) string {
	var changes []string
	for _, metric := range paired.Costs {
		if cost := p.Costs[metric]; cost.Change != nil && (cost.Finding == analysis.Regressed || cost.Finding == analysis.Improved) {
			changes = append(changes, fmt.Sprintf("%s %s (%s).", costTitle(metric), cost.Finding, textfmt.Change(*cost.Change)))
		}
	}
	return textfmt.JoinNonEmpty(" ", changes...)
}

func reasonNotes(reasons []analysis.Reason) []note {
	return seq.Map(reasons, func(r analysis.Reason) note { return note{words(r.Code), textfmt.Printable(r.Message)} })
}

// figureIntervals has a row for throughput, and one for each cost that was taken. Without a round it has none.
func figureIntervals(p analysis.Pair) intervalChart {
	if p.Change == nil {
		return intervalChart{}
	}
	rows := []intervalRow{newIntervalRow("Throughput", "more is better", shownRatio(p), p.MinEffect)}
	for _, metric := range paired.Costs {
		if ratio, found := p.Costs[metric]; found {
			rows = append(rows, newIntervalRow(costTitle(metric), "less is better", ratio, p.MinEffect))
		}
	}
	return newIntervalChart(rows)
}

func costTitle(metric analysis.Metric) string { return textfmt.Capitalised(figure.Named(metric).Title) }

// shownRatio is that of the throughput, without figures that prove nothing.
func shownRatio(p analysis.Pair) analysis.Ratio {
	if p.RigBound() {
		return analysis.Ratio{Finding: p.Finding}
	}
	return p.Ratio
}

// buildOf says in short what a side ran. The settings have it in full.
func buildOf(res analysis.Result) string {
	const shortCommit = 12
	commit := res.Source.Commit[:min(len(res.Source.Commit), shortCommit)]
	images := seq.Map(res.Images, func(image result.Image) string { return image.Reference })
	return textfmt.Printable(textfmt.JoinNonEmpty(", ", append([]string{res.Version, textfmt.When(commit != "", "commit "+commit+changesOf(res.Source))}, images...)...))
}

func (s pairSection) sideTable() [][]string {
	return append([][]string{{"side", "name", "build", "status"}}, seq.Map(s.Sides, func(side pairSide) []string {
		return []string{side.Role, side.Target, cmp.Or(side.Build, textfmt.Dash), words(side.Status)}
	})...)
}

// methodOf is empty for a pair without a round.
func methodOf(p analysis.Pair) string {
	meeting := "ran at the same time on the same cores, each with half of the CPU limit"
	if p.Reason(analysis.Alternated) != "" {
		meeting = "ran one after the other, in random order"
	}
	return textfmt.When(p.Change != nil, "In each round, both sides were started afresh and "+meeting+". Throughput is compared under as much load as they can take"+
		textfmt.When(len(p.Costs) > 0, ", and CPU and memory at an equal rate")+". The 95% intervals are widened to allow for the test that is made after every round.")
}

// pairFacts leaves out the profile's ramp and what is read from it, since a pair has none.
func pairFacts(p analysis.Pair, g group) []factList {
	profile := p.Settings.Profile
	load := requestFacts(profile.Request)
	load.addConnections(profile, " for each side")
	load.add("Timeout", textfmt.Duration(profile.Timeout))
	load.add("Rounds", roundsIn(p))
	load.add("Minimum effect", textfmt.Percent(p.MinEffect))
	g.settings.Profile.Reference, g.settings.Profile.Objective = spec.Reference{}, spec.Objective{}
	return withFacts(load, g.ruleFacts(), g.rigFacts().distinct())
}
