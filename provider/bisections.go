package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// What the headline of a bisection means. bench_bisect repeats it beside the whole.
const (
	outcomeHelp   = "`found` if the search named one commit. Otherwise it says why not: `range`, `gradual`, `no_loss`, `unconfirmed`, `unmeasurable` or `unfinished`."
	firstBadHelp  = "The full ID of the commit that made the target slower. Null unless the outcome is `found`."
	bisectionHelp = "The outcome in a sentence."
)

// bisectionSchema uses the names of report.json and, like pairSchema, holds only the headline.
var bisectionSchema = schema.NestedAttributeObject{Attributes: attributes{
	"target":      computedString("The name of the target."),
	"outcome":     computedString(outcomeHelp),
	"first_bad":   computedString(firstBadHelp),
	"description": computedString(bisectionHelp),
	"partial":     computedBool("True if the measurements show that the `suspects` explain only a part of the slowdown."),
	"reasons":     reasonsAttribute("Why no commit is named, and any caveats."),
	"suspects": computedList("The commits among which the slowdown began, oldest first.", attributes{
		"id":      computedString("The commit's full ID."),
		"subject": computedString("The first line of its message."),
	}),
	"moved": computedList("The functions whose CPU time per request changed by more than noise, the largest change first.", attributes{
		"name":      computedString("The function."),
		"base_us":   computedFloat("Its CPU time per request before the suspects, in microseconds."),
		"target_us": computedFloat("Its CPU time per request after the suspects, in microseconds."),
	}),
}}

// bisectionFields is a bisection as in report.json, with the moves of its CPU profile at hand.
type bisectionFields struct {
	analysis.Bisection
	Moved []analysis.Move `json:"moved"`
}

// bisectionsValue has empty lists and not null ones, so that conditions can loop over them.
func bisectionsValue(ctx context.Context, bisections []analysis.Bisection) (types.List, error) {
	all := make([]bisectionFields, len(bisections))
	for i, b := range bisections {
		all[i] = bisectionFields{b, []analysis.Move{}}
		if b.CPU != nil {
			all[i].Moved = b.CPU.Moved
		}
	}
	return viaJSON[types.List](ctx, types.ListType{ElemType: bisectionSchema.Type()}, all)
}
