package bench

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/fingerprint"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// startAndStop is about what a turn takes beside its load.
const startAndStop = time.Second

// Plan is what a run would do. Its times leave out fetching and building.
type Plan struct {
	// Subjects names the results that the run will have.
	Subjects []analysis.Subject
	Fleet    spec.Fleet
	// Turns take TurnTime if no ramp stops early.
	Turns    int
	TurnTime time.Duration
	// Pairs is the most that follow, and PairTime the longest that they take together.
	Pairs    int
	PairTime time.Duration
	// BisectTime is taken only after a regression.
	BisectTime time.Duration
	// Shared is set if the generator is known to be on the target's machine. A history takes such a run only on request.
	Shared bool

	results []analysis.Result
}

// Plan says what Run would do. It reads nothing, and reaches no host.
func (o Options) Plan() (Plan, error) {
	o, err := o.resolve()
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Fleet: o.Fleet, BisectTime: o.BisectTime, TurnTime: o.samplingTime(), Shared: o.sharesMachine(), results: o.expectedResults()}
	p.Subjects = seq.Map(p.results, analysis.Result.Subject)
	p.Pairs, p.PairTime = o.ranking()
	for _, w := range control.Compile(o.Profiles, o.Suite) {
		for _, t := range o.Targets {
			turns := o.Rounds * len(o.limitsOf(t))
			p.Turns, p.TurnTime = p.Turns+turns, p.TurnTime+time.Duration(turns)*(w.Length()+startAndStop)
			_, named := o.Baselines[t.Name]
			recorded := o.History != "" && !o.runsInContainer(t) && (t.Source.Git != "" || len(t.Source.Releases) > 0)
			if named || recorded || o.BaselineRefs[t.Name] != "" {
				each := cmp.Or(o.MaxTime, defaultMaxTime)
				if o.CPUProfile {
					each += w.PairSampling()
				}
				p.Pairs, p.PairTime = p.Pairs+len(o.Limits), p.PairTime+time.Duration(len(o.Limits))*each
			}
		}
		if o.CPUProfile {
			sampled := len(o.started()) * len(o.Limits)
			p.Turns, p.TurnTime = p.Turns+sampled, p.TurnTime+time.Duration(sampled)*startAndStop
		}
	}
	return p, nil
}

// String gives the turns and their time in a sentence.
func (p Plan) String() string {
	text := fmt.Sprintf("%s, about %s", phrase.Count(p.Turns, "turn"), roughly(p.TurnTime))
	if p.Pairs > 0 {
		text += fmt.Sprintf("; then %s, up to %s", phrase.Count(p.Pairs, "pair"), roughly(p.PairTime))
	}
	if p.BisectTime > 0 {
		text += fmt.Sprintf("; and after a regression, up to %s to bisect", roughly(p.BisectTime))
	}
	return text
}

func roughly(d time.Duration) string {
	minutes := int(d.Round(time.Minute).Minutes())
	switch {
	case d < 100*time.Second:
		return fmt.Sprintf("%.0f s", max(d.Seconds(), 1))
	case minutes < 100:
		return fmt.Sprintf("%d min", minutes)
	}
	return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
}

// limitsOf returns the limits under which a target has a turn. A URL has one turn, and no limits.
func (o Options) limitsOf(t spec.Target) []spec.Limits {
	if hasURL(t) {
		return []spec.Limits{{}}
	}
	return o.Limits
}

// sharesMachine goes by the addresses. Two of them can still lead to one machine.
func (o Options) sharesMachine() bool {
	target := slices.IndexFunc(o.Fleet.Hosts, func(h spec.Host) bool { return h.Role == spec.TargetRole })
	return slices.ContainsFunc(o.Targets, func(t spec.Target) bool { return !hasURL(t) }) && (target < 0 || slices.ContainsFunc(o.Fleet.Hosts, func(h spec.Host) bool {
		return h.Role == spec.GeneratorRole && fleet.ComparableAddress(h) == fleet.ComparableAddress(o.Fleet.Hosts[target])
	}))
}

// expectedResults returns the results of resolved options, with their names and settings. Where a
// figure depends on the run, they have a stand-in for it, so that no gate is refused that could pass.
func (o Options) expectedResults() (results []analysis.Result) {
	for _, w := range control.Compile(o.Profiles, o.Suite) {
		for _, part := range w.Parts {
			for _, t := range o.Targets {
				for _, limits := range o.limitsOf(t) {
					results = append(results, expectedResult(t, part, limits))
				}
			}
		}
	}
	return results
}

func expectedResult(t spec.Target, part control.Part, limits spec.Limits) analysis.Result {
	r := analysis.Result{Target: t.Name, VariantOf: t.VariantOf, Kind: t.Kind, Limits: limits.Name, Settings: analysis.Settings{Limits: limits, External: hasURL(t)}}
	if t.Container.Source != "" {
		r.Images = []result.Image{{}}
	}
	if part.Profile != nil {
		r.Profile, r.Settings.Profile = part.Profile.Name, *part.Profile
		if slices.ContainsFunc(part.Profile.Entries(), func(e spec.MixEntry) bool { return e.BodySize > 0 || len(e.Body) > 0 }) {
			r.SustainedMBps = new(float64)
		}
		return r
	}
	scenario := part.Scenario.Definition
	r.Suite, r.Scenario, r.Settings.Scenario, r.Settings.Fixtures = part.Scenario.Suite, scenario.Name, &scenario, part.Scenario.Fixtures
	if scenario.Load != nil {
		r.Settings.Profile.Ramp, r.Settings.ClosedLoop, r.SustainedMBps = scenario.Load.Ramp, scenario.Load.Closed(), new(float64)
	} else {
		r.Task = &analysis.Task{MBps: new(float64), OutputSize: new(int64)}
	}
	return r
}

// BrokenTrends says in sentences which of an earlier plan's trends a history would not continue with this one, and why.
func (p Plan) BrokenTrends(before Plan) (sentences []string) {
	conditions := func(r analysis.Result) string {
		s := r.Settings
		return fingerprint.Of(fingerprint.Conditions{Profile: s.Profile, Scenario: s.Scenario, Fixtures: s.Fixtures, Limits: s.Limits})
	}
	now := map[analysis.Subject]analysis.Result{}
	for _, r := range p.results {
		now[r.Subject()] = r
	}
	var ended, broken, kept []analysis.Result
	for _, old := range before.results {
		switch r, found := now[old.Subject()]; {
		case !found:
			ended = append(ended, old)
		case conditions(r) != conditions(old):
			broken = append(broken, old)
		default:
			kept = append(kept, old)
		}
	}
	if broken != nil {
		sentences = append(sentences, fmt.Sprintf("It breaks the trends of %s: new results cannot be compared with earlier ones", trendNames(broken)))
	}
	if ended != nil {
		sentences = append(sentences, fmt.Sprintf("It ends the trends of %s, which are no longer measured", trendNames(ended)))
	}
	switch {
	case kept == nil:
	case p.Shared != before.Shared || !slices.Equal(rolesOf(p.Fleet), rolesOf(before.Fleet)):
		sentences = append(sentences, fmt.Sprintf("It breaks the trends of %s: the fleet has other roles or machines", trendNames(kept)))
	case !reflect.DeepEqual(p.Fleet.Sizes, before.Fleet.Sizes) || !slices.Equal(addressesOf(p.Fleet), addressesOf(before.Fleet)):
		sentences = append(sentences, fmt.Sprintf("It breaks the trends of %s if the new machines have other cores or another architecture", trendNames(kept)))
	}
	return sentences
}

func rolesOf(f spec.Fleet) []spec.Role {
	return slices.Sorted(slices.Values(seq.Map(f.Hosts, func(h spec.Host) spec.Role { return h.Role })))
}

func addressesOf(f spec.Fleet) []string {
	return seq.Map(f.Hosts, fleet.ComparableAddress)
}

// trendNames names results by their targets, and the workloads and limits that those share.
func trendNames(results []analysis.Result) string {
	const most = 6
	some := func(names []string) string {
		if len(names) > most {
			names = append(names[:most-1:most-1], fmt.Sprintf("%d more", len(names)-most+1))
		}
		return english.WordSeries(names, "and")
	}
	type trends struct{ targets, under string }
	all := seq.Map(seq.GroupBy(results, func(r analysis.Result) string { return r.Profile + r.Scenario + "," + r.Limits }), func(same []analysis.Result) trends {
		return trends{some(seq.Map(same, func(r analysis.Result) string { return r.Target })), phrase.WithNote(same[0].Profile+same[0].Scenario, same[0].Limits)}
	})
	return strings.Join(seq.Map(seq.GroupBy(all, func(t trends) string { return t.targets }), func(same []trends) string {
		return same[0].targets + " under " + some(seq.Map(same, func(t trends) string { return t.under }))
	}), ", and of ")
}
