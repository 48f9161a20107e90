package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// What the attributes of a ratio mean. bench_versus repeats them beside its pair.
const (
	findingHelp     = "`regressed`, `improved`, `unchanged` or `inconclusive`. It is `unchanged` only if the whole interval is within the minimum effect."
	changeHelp      = "How the target's throughput at saturation differs from the base's, as a share: -0.03 is 3% slower. Null if no round was measured."
	lowHelp         = "The low end of the change's 95% confidence interval. Null with fewer than five rounds."
	highHelp        = "The high end of the change's 95% confidence interval. Null with fewer than five rounds."
	descriptionHelp = "The change and its interval in a sentence."
)

// pairSchema uses the names of report.json and, like resultSchema, holds only the headline.
var pairSchema = schema.NestedAttributeObject{Attributes: withRatio(changeHelp, attributes{
	"base":           computedString("The name of the baseline, which the target was measured against."),
	"target":         computedString("The name of the target."),
	"profile":        computedString("The name of the profile."),
	"limits":         computedString("The name of the limits."),
	"ranking":        computedBool("Whether the pair only settles the order of two targets in the ranking. No gate judges such a pair."),
	"measured":       computedBool("Whether both sides ran, and ran fairly."),
	"description":    computedString(descriptionHelp),
	"min_effect":     computedFloat("The smallest change that counted, as a share."),
	"rounds":         computedInt("The number of rounds that the change is from."),
	"seconds_needed": computedFloat("About how long an inconclusive pair would take in all. Null if it is decided, or if more time would not help."),
	"reasons":        reasonsAttribute("Why the pair is inconclusive, and any caveats."),
	"base_commit":    computedString("The commit that the base was built from. Null without a git source."),
	"target_commit":  computedString("The commit that the target was built from. Null without a git source."),
	"costs": computedMap("The change in `cpu_per_request_us` and in `peak_memory_bytes`, while both sides got the same rate. A cost that was not measured is left out.",
		withRatio("How the target's cost differs from the base's, as a share: 0.03 is 3% more.", attributes{})),
})}

func withRatio(change string, own attributes) attributes {
	maps.Copy(own, attributes{
		"finding": computedString(findingHelp),
		"change":  computedFloat(change),
		"low":     computedFloat(lowHelp),
		"high":    computedFloat(highHelp),
	})
	return own
}

// pairFields is a pair as in report.json, with the fields that Terraform adds, or needs even when they are empty.
type pairFields struct {
	analysis.Pair
	Ranking      bool                               `json:"ranking"`
	Measured     bool                               `json:"measured"`
	Costs        map[analysis.Metric]analysis.Ratio `json:"costs"`
	BaseCommit   string                             `json:"base_commit,omitzero"`
	TargetCommit string                             `json:"target_commit,omitzero"`
}

// pairsValue has empty lists and maps and not null ones, so that conditions can loop over them.
func pairsValue(ctx context.Context, pairs []analysis.Pair) (types.List, error) {
	all := make([]pairFields, len(pairs))
	for i, p := range pairs {
		p.Reasons = append([]analysis.Reason{}, p.Reasons...)
		all[i] = pairFields{
			Pair: p, Ranking: p.Ranking, Measured: p.Measured(), Costs: map[analysis.Metric]analysis.Ratio{},
			BaseCommit: p.BaseSide.Source.Commit, TargetCommit: p.TargetSide.Source.Commit,
		}
		maps.Copy(all[i].Costs, p.Costs)
	}
	return viaJSON[types.List](ctx, types.ListType{ElemType: pairSchema.Type()}, all)
}
