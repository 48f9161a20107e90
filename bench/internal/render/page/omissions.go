package page

import (
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// omission is results of a sweep that have the same reason for a missing or degraded figure.
type omission struct {
	Status                     analysis.Status
	Targets, Scenarios, Limits string
	Reason, Output             string
}

// omissions says each reason as few times as it can: a skipped variant is one line, not one for each scenario and target.
func (s *sweep) omissions() []omission {
	var all []omission
	for _, res := range s.results {
		if res.Status == analysis.OK {
			continue
		}
		messages := seq.Map(res.Reasons, func(reason analysis.Reason) string { return reason.Message })
		all = append(all, omission{
			res.Status, res.Target, res.Scenario, res.Limits,
			textfmt.Printable(strings.Join(messages, "; ")), strings.Join(textfmt.LastLines(res.Output, outputLines), "\n"),
		})
	}
	all = folded(all, func(o *omission) *string { return &o.Scenarios }, s.scenarios, "every scenario")
	all = folded(all, func(o *omission) *string { return &o.Limits }, s.limits, "all limits")
	all = folded(all, func(o *omission) *string { return &o.Targets }, s.targets, "every target")
	gravest := []analysis.Status{analysis.Failed, analysis.Invalid, analysis.Skipped, analysis.Degraded}
	slices.SortStableFunc(all, func(a, b omission) int { return slices.Index(gravest, a.Status) - slices.Index(gravest, b.Status) })
	return all
}

// folded merges the omissions that differ in one field alone, which then lists their values.
func folded(omissions []omission, field func(*omission) *string, possible []string, every string) []omission {
	without := func(o omission) omission {
		*field(&o) = ""
		return o
	}
	return seq.Map(seq.GroupBy(omissions, without), func(same []omission) omission {
		values := seq.Map(same, func(o omission) string { return *field(&o) })
		slices.SortFunc(values, func(a, b string) int { return slices.Index(possible, a) - slices.Index(possible, b) })
		text := textfmt.Printable(strings.Join(values, ", "))
		if len(possible) > 1 && len(values) == len(possible) {
			text = every
		}
		*field(&same[0]) = text
		return same[0]
	})
}
