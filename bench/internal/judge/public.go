package judge

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/bisect"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/cpu"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// quoting lists the reasons that may end in what another program printed, or in a path of the machine.
var quoting = []string{
	string(store.StartFailed), string(store.RigFailed), string(store.LinkLost), string(store.DiskFilled), "cleanup", "repeated",
	analysis.Alternated, analysis.SideFailed, cpu.NotSampled, bisect.Halted,
}

// ownWords matches the start of such a reason: where it happened, what went wrong, and with which status.
var ownWords = regexp.MustCompile(`^(?:(?:in \d+ of \d+ rounds|not reached, after scenario "[^"]*"): )*` +
	`(?:its set-up step "[^"]*" failed|[^:\n(]*)` +
	`(?:: (?:exit status \d+|status \d+|it took longer than [\w.]+))?`)

// folder matches a repository's address that git takes for a path.
var folder = regexp.MustCompile(`(?i)^(?:file:|[a-z]:[/\\]|[^:]*(?:[/\\]|$))`)

// Public returns the report for a history or a message that others read. It lacks the paths of repositories,
// the texts of vars, and what the targets and their tools printed, which may be anything.
func Public(r analysis.Report) analysis.Report {
	r.Results, r.Pairs = slices.Clone(r.Results), slices.Clone(r.Pairs)
	for i := range r.Results {
		res := &r.Results[i]
		res.Output, res.Settings, res.Reasons = "", verdict.PublishableSettings(res.Settings), publicReasons(res.Reasons)
		res.Source, res.Vars = publicSource(res.Source), publicVars(*res)
	}
	for i := range r.Pairs {
		p := &r.Pairs[i]
		p.Reasons, p.CPU = publicReasons(p.Reasons), publicDiff(p.CPU)
		for _, side := range []*analysis.Side{&p.BaseSide, &p.TargetSide} {
			side.Output, side.Reasons, side.Source = "", publicReasons(side.Reasons), publicSource(side.Source)
		}
	}
	r.CPUProfiles, r.Bisections = slices.Clone(r.CPUProfiles), slices.Clone(r.Bisections)
	for i := range r.CPUProfiles {
		r.CPUProfiles[i].Reasons = publicReasons(r.CPUProfiles[i].Reasons)
	}
	for i := range r.Bisections {
		b := &r.Bisections[i]
		b.Reasons, b.CPU, b.Steps, b.Suspects = publicReasons(b.Reasons), publicDiff(b.CPU), slices.Clone(b.Steps), slices.Clone(b.Suspects)
		for j := range b.Steps {
			step := &b.Steps[j]
			step.Output = ""
			if step.Reason != nil {
				step.Reason = &publicReasons([]analysis.Reason{*step.Reason})[0]
			}
		}
	}
	return r
}

func publicVars(r analysis.Result) map[string]string {
	vars := maps.Clone(r.Vars)
	for name, value := range vars {
		if !scrub.IsPlainVar(r.Target, value) {
			vars[name] = scrub.Digest(value)
		}
	}
	return vars
}

func publicSource(s result.Source) result.Source {
	if folder.MatchString(s.URL) {
		s.URL = ""
	}
	return s
}

func publicDiff(diff *analysis.CPUDiff) *analysis.CPUDiff {
	if diff != nil {
		diff = new(*diff)
		diff.Reasons = publicReasons(diff.Reasons)
	}
	return diff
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
