package page

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// SharedWarning stands above the results for which Shared holds.
const SharedWarning = "The load generator ran on the same machine as the target. " +
	"Compare these figures with each other, not with those from separate hosts."

// group is results that rank with each other.
type group struct {
	Results []analysis.Result
	// settings are those of a result that ran, since a skipped one may not know its rig.
	settings analysis.Settings
	// pairs are those of either kind that ran under the same settings.
	pairs    []analysis.Pair
	profiles []analysis.CPUProfile
}

func groupsOf(r analysis.Report) (groups []group) {
	for _, results := range seq.GroupBy(r.Results, rounds.TableOf) {
		pairs := seq.Filter(r.Pairs, func(p analysis.Pair) bool { return rounds.TableOf(sidesOf(p).Results[0]) == rounds.TableOf(results[0]) })
		groups = append(groups, group{results, results[max(slices.IndexFunc(results, analysis.Result.Measured), 0)].Settings, pairs, profilesOf(r, results)})
	}
	return groups
}

// Shared reports whether the generator ran on the target's machine.
func Shared(res analysis.Result) bool { return res.Settings.Rig.Shared }

// steady reports whether the load does not rise, so that only time can be the x axis.
func (g group) steady() bool { return g.settings.Profile.Ramp.From == g.settings.Profile.Ramp.To }

// byCost reports whether CPU per request ranks the results, as it does at a constant rate.
// Where none has figures, it is what would have.
func (g group) byCost() bool {
	if !slices.ContainsFunc(g.Results, analysis.Result.Measured) {
		return figure.AtConstantRate(g.settings) && g.managed()
	}
	return slices.ContainsFunc(g.Results, figure.RankedByCost)
}

// managed reports whether bench started the targets, and so could limit and sample them.
func (g group) managed() bool { return !g.settings.External }

func (g group) title() string {
	return textfmt.Printable(textfmt.JoinNonEmpty(" · ", g.Results[0].Profile, g.Results[0].Limits))
}

// Workload describes a result's load and limits in a few phrases, as the head of its report does.
func Workload(res analysis.Result) []string {
	g := group{Results: []analysis.Result{res}, settings: res.Settings}
	if scenario := res.Settings.Scenario; scenario != nil {
		return append(g.scenarioWorkload(*scenario), textfmt.NonEmpty(g.limitsPhrase())...)
	}
	return g.loadPhrases()
}

// workload sums up the settings in a few phrases.
func (g group) workload() []string {
	return append(g.loadPhrases(), roundsPhrase(g.Results))
}

func (g group) loadPhrases() []string {
	profile := g.settings.Profile
	return slices.Concat(requestPhrases(profile.Request), mixPhrases(profile), connectionPhrases(profile, ""), textfmt.NonEmpty(
		scheduleOf(profile.Ramp, g.settings.ClosedLoop),
		g.originsPhrase(),
		textfmt.When(len(profile.Events) > 0, "with "+textfmt.Listed(seq.Map(profile.Events, func(e spec.Event) string { return e.Name }), 3)),
		g.limitsPhrase(),
	))
}

func roundsPhrase(results []analysis.Result) string {
	return textfmt.Plural(max(mostRounds(results), 1), "round")
}

// originsPhrase is empty where no target is known to have origins behind it.
func (g group) originsPhrase() string {
	pool := g.settings.Profile.Origins
	proxied := slices.ContainsFunc(g.Results, func(res analysis.Result) bool { return res.Kind == spec.Proxy || res.Kind == spec.Direct })
	return textfmt.When(pool.Count > 0 && g.managed() && proxied,
		textfmt.Plural(pool.Count, "origin")+textfmt.When(pool.Delay > 0, " with a delay of "+textfmt.Duration(pool.Delay)))
}

func requestPhrases(request spec.Request) []string {
	return textfmt.NonEmpty(
		textfmt.Printable(textfmt.JoinNonEmpty(" ", request.Method, request.Path)),
		textfmt.When(bodySize(request) > 0, textfmt.Size(bodySize(request))+" body"))
}

func (g group) limitsPhrase() string {
	limits := g.settings.Limits
	return textfmt.When(g.managed(), textfmt.Plural(limits.CPUs, "CPU")+", "+textfmt.Size(float64(limits.Memory)))
}

func scheduleOf(ramp spec.Ramp, closed bool) string {
	switch {
	case closed:
		return "closed loop" + textfmt.When(ramp.Duration > 0, " for "+textfmt.Duration(ramp.Duration))
	case ramp.From == ramp.To:
		return textfmt.PerSecond(ramp.To) + " for " + textfmt.Duration(ramp.Duration)
	}
	return fmt.Sprintf("a ramp from %s to %s in %s", textfmt.Trimmed(ramp.From), textfmt.PerSecond(ramp.To), textfmt.Duration(ramp.Duration))
}

func bodySize(request spec.Request) float64 {
	return float64(max(request.BodySize, int64(len(request.Body))))
}

// The numbers of colour and dash classes in assets/chart.css.
const (
	colours = 7
	dashes  = 8
)

// Pens gives each measured target the CSS classes that draw it, the same in every section.
type Pens map[string]string

// NewPens deals out the pens in the order of the results.
func NewPens(results []analysis.Result) Pens {
	p, used := Pens{}, 0
	for _, res := range results {
		switch {
		case !res.Measured() || p[res.Target] != "":
		case res.Kind == spec.Direct:
			p[res.Target] = "baseline"
		default:
			p[res.Target] = fmt.Sprintf("c%d d%d", used%colours, used/colours%dashes)
			used++
		}
	}
	return p
}

func (p Pens) names(g group) []chart.Label {
	names := make([]chart.Label, len(g.Results))
	for i, res := range g.Results {
		names[i] = chart.Label{Text: textfmt.Printable(res.Target), Pen: textfmt.When(res.Measured(), p[res.Target]), Series: i}
	}
	return names
}
