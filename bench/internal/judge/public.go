package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// quoting lists the reasons that may end in what another program printed, or in a path of the machine.
var quoting = []string{
	string(store.StartFailed), string(store.RigFailed), string(store.LinkLost), string(store.DiskFilled), "cleanup", "repeated",
	analysis.Alternated, analysis.SideFailed,
}

// ownWords matches the start of such a reason: where it happened, what went wrong, and with which status.
var ownWords = regexp.MustCompile(`^(?:(?:in \d+ of \d+ rounds|not reached, after scenario "[^"]*"): )*` +
	`(?:its set-up step "[^"]*" failed|[^:\n(]*)` +
	`(?:: (?:exit status \d+|status \d+|it took longer than [\w.]+))?`)

// Public returns the report without what its targets and their tools printed,
// which may be anything, for a history or a message that others read.
func Public(r analysis.Report) analysis.Report {
	r.Results, r.Pairs = slices.Clone(r.Results), slices.Clone(r.Pairs)
	for i := range r.Results {
		res := &r.Results[i]
		res.Output, res.Settings, res.Reasons = "", verdict.PublishableSettings(res.Settings), publicReasons(res.Reasons)
	}
	for i := range r.Pairs {
		p := &r.Pairs[i]
		p.Reasons = publicReasons(p.Reasons)
		for _, side := range []*analysis.Side{&p.BaseSide, &p.TargetSide} {
			side.Output, side.Reasons = "", publicReasons(side.Reasons)
		}
	}
	return r
}

func publicReasons(reasons []analysis.Reason) []analysis.Reason {
	reasons = slices.Clone(reasons)
	for i, reason := range reasons {
		if own := ownWords.FindString(reason.Message); own != reason.Message && slices.Contains(quoting, reason.Code) {
			reasons[i].Message = strings.TrimSpace(own) + " (the run's own report has more)"
		}
	}
	return reasons
}
