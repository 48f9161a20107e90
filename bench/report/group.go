package report

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const sharedWarning = "The load generator ran on the same machine as the target. " +
	"Compare these figures with each other, not with those from separate hosts."

// group is results that rank with each other.
type group struct {
	results []analysis.Result
	// settings are those of a result that ran, since a skipped one may not know its rig.
	settings analysis.Settings
}

func groupsOf(r analysis.Report) []group {
	var groups []group
	byFingerprint := map[string][]int{}
	for _, res := range r.Results {
		candidates := byFingerprint[res.Fingerprint]
		i := len(groups)
		if at := slices.IndexFunc(candidates, func(i int) bool { return judge.RanksWith(groups[i].results[0], res) }); at >= 0 {
			i = candidates[at]
		} else {
			groups, byFingerprint[res.Fingerprint] = append(groups, group{}), append(candidates, i)
		}
		groups[i].results = append(groups[i].results, res)
	}
	for i, g := range groups {
		groups[i].settings = g.results[max(slices.IndexFunc(g.results, analysis.Result.Measured), 0)].Settings
	}
	return groups
}

// lowerBound reports whether the target could have sustained more than it was seen to.
func lowerBound(res analysis.Result) bool { return judge.AtLeast(res, analysis.SustainedRPS) }

func shared(res analysis.Result) bool { return res.Settings.Rig.Shared }

// steady reports whether the load does not rise, so that only time can be the x axis.
func (g group) steady() bool { return g.settings.Profile.Ramp.From == g.settings.Profile.Ramp.To }

// managed reports whether bench started the targets, and so could limit and sample them.
func (g group) managed() bool { return !g.settings.External }

func (g group) title() string {
	return printable(joinSet(" · ", g.results[0].Profile, g.results[0].Limits))
}

// workload sums up the settings in a few phrases.
func (g group) workload() []string {
	profile := g.settings.Profile
	phrases := []string{
		printable(joinSet(" ", profile.Request.Method, profile.Request.Path)),
		when(bodySize(profile.Request) > 0, size(bodySize(profile.Request))+" body"),
		when(profile.TLS != "", "TLS "+printable(profile.TLS)),
		plural(float64(profile.Connections), "connection"),
		scheduleOf(profile.Ramp, g.settings.ClosedLoop),
		g.allowance(),
		when(mostRounds(g.results) > 1, plural(float64(mostRounds(g.results)), "round")),
	}
	return slices.DeleteFunc(phrases, func(phrase string) bool { return phrase == "" })
}

// allowance is the limits in a phrase.
func (g group) allowance() string {
	limits := g.settings.Limits
	return when(g.managed(), plural(limits.CPUs, "CPU")+", "+size(float64(limits.Memory)))
}

func scheduleOf(ramp spec.Ramp, closed bool) string {
	switch {
	case closed:
		return "closed loop" + when(ramp.Duration > 0, " for "+duration(ramp.Duration))
	case ramp.From == ramp.To:
		return perSecond(ramp.To) + " for " + duration(ramp.Duration)
	}
	return fmt.Sprintf("%s to %s in %s", trimmed(ramp.From), perSecond(ramp.To), duration(ramp.Duration))
}

func bodySize(request spec.Request) float64 {
	return float64(max(request.BodySize, int64(len(request.Body))))
}
