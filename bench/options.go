package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const maxRounds = 1000

// Options says what to measure. Each target gets a turn under each of the limits, in each round.
//
// The values may come from spec.Load, or be built or edited by hand. A setting that is
// zero gets the default that a spec gives it, unless zero is a value that it can have: a
// profile's Warmup, Cooldown, StopEarly and ErrorBudget stay as they are.
type Options struct {
	Targets []spec.Target
	// Profile is the workload, unless Suite takes its place.
	Profile spec.Profile
	Suite   spec.Suite
	// Limits is the built-in one_cpu if unset.
	Limits []spec.Limits
	// Fleet is this machine if it has no hosts.
	Fleet spec.Fleet
	// Keys are private keys in PEM for the fleet's hosts, beside their key files and ssh-agent.
	Keys [][]byte
	// Rounds is 1 if unset. Each of several takes the targets in a new, random order.
	Rounds int
	// NoPairs leaves out the paired rounds that settle the order of neighbours under a profile.
	NoPairs bool
	// Baselines gives, by a target's name, what it is also measured against in paired rounds. A gate judges those pairs.
	Baselines map[string]spec.Target
	// BaselineRefs gives, by a target's name, a ref of its own git source as its baseline.
	BaselineRefs map[string]string
	// History is a history's folder or bucket. Each target without a named
	// baseline is paired with the build that the history last recorded of it.
	History string
	// MinEffect is the smallest change against a baseline that counts, as a share; 0.05 if unset.
	MinEffect float64
	// MaxTime bounds each pair. If unset, one with a baseline gets two minutes, and one of
	// neighbours half as long as a turn, from 25 seconds to two minutes, and at least five rounds.
	MaxTime time.Duration
	// CPUProfile samples each target that has a result, in a turn of its own just under its knee, and both sides of each pair with a baseline.
	CPUProfile bool
	// BisectTime, if set, is the time for finding the commits that made targets slower than their baselines.
	BisectTime time.Duration
	// Dir receives the raw results and the report.
	Dir string
	// Prune frees a suite's fixtures after the run, which are otherwise kept for the next.
	Prune bool
	// Agent is the path of a bench binary, for a program that does not call RunAgentIfAsked.
	Agent string
	// Progress, if set, is called several times a second.
	Progress func(result.Progress)
}

// Validate returns every reason for which Run would refuse the options.
func (o Options) Validate() error {
	_, err := o.resolve()
	return err
}

// resolve returns the options with their defaults, and every rule that they then break.
func (o Options) resolve() (Options, error) {
	var errs []error
	refuse := func(when bool, format string, args ...any) {
		if when {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	isProfile, isSuite := !isZero(o.Profile), !isZero(o.Suite)
	refuse(isProfile && isSuite, "a run takes a profile or a suite, not both")
	refuse(!isProfile && !isSuite, "there is no workload: set Options.Profile or Options.Suite")
	refuse(len(o.Targets) == 0, "there is no target: set Options.Targets")
	refuse(o.Rounds < 0 || o.Rounds > maxRounds, "rounds must be from 1 to %d, not %d", maxRounds, o.Rounds)
	refuse(!(o.MinEffect >= 0 && o.MinEffect < 1), "the minimum effect is %g, and must be a share below 1, such as 0.05 for 5%%", o.MinEffect)
	refuse(o.MaxTime < 0, "the time for a pair is %v, and must be more than 0", o.MaxTime)
	refuse(isSuite && (len(o.Baselines)+len(o.BaselineRefs) > 0 || o.History != ""), "a baseline, named or from a history, is paired under a profile, and this run has a suite")
	refuse(isSuite && o.CPUProfile, "a CPU profile is taken just under the knee of a profile's ramp, and this run has a suite")
	refuse(o.BisectTime < 0, "the time for bisecting is %v, and must be more than 0", o.BisectTime)
	refuse(o.BisectTime > 0 && len(o.Baselines)+len(o.BaselineRefs) == 0 && o.History == "", "a run bisects between a target and its baseline, and this one has neither a baseline nor a history")
	refuse(o.Dir == "", "there is no folder for the results: set Options.Dir")
	// A name that a map of spec.Spec lacks gives a zero value.
	noTarget, noLimits := slices.IndexFunc(o.Targets, isZero), slices.IndexFunc(o.Limits, isZero)
	refuse(noTarget >= 0, "the target in Options.Targets[%d] is empty: if you looked it up by name, Spec.Target says which names there are", noTarget)
	refuse(noLimits >= 0, "the limits in Options.Limits[%d] are empty: if you looked them up by name, Spec.Limit says which names there are", noLimits)
	if noTarget >= 0 || noLimits >= 0 {
		return o, errors.Join(errs...)
	}

	o, err := o.withDefaults()
	errs = append(errs, err, validateFleet(o.Fleet), o.checkBaselineRefs(), o.checkURLs())
	generators := countHosts(o.Fleet, spec.GeneratorRole)
	if isSuite {
		errs = append(errs, o.Suite.Validate())
	} else if isProfile {
		errs = append(errs, o.Profile.Validate())
		refuse(generators > max(o.Profile.Connections, 1), "%d generators cannot share %d connections", generators, o.Profile.Connections)
	}
	for _, s := range o.Suite.Scenarios {
		if s.Load != nil {
			refuse(generators > max(s.Load.Connections, 1), "%d generators cannot share the %d connections of scenario %q", generators, s.Load.Connections, s.Name)
		}
	}
	echoes := slices.ContainsFunc(o.Profile.Entries(), func(e spec.MixEntry) bool { return e.Expect.Echo != "" })
	for i, target := range o.Targets {
		errs = append(errs, target.Validate())
		refuse(slices.ContainsFunc(o.Targets[:i], func(t spec.Target) bool { return t.Name == target.Name }), "target %q is named twice", target.Name)
		refuse(isSuite && target.Kind != spec.Service, "suite %q is for services, and the kind of target %q is %q", o.Suite.Name, target.Name, target.Kind)
		refuse(o.Profile.Has(spec.StopOrigin, spec.SlowOrigin) && target.Kind == spec.Service, "profile %q stops or slows an origin, and target %q is a service, which has none", o.Profile.Name, target.Name)
		refuse(echoes && target.Kind != spec.Service, "profile %q expects an echo, which only a service gives, and target %q is not one", o.Profile.Name, target.Name)
	}
	known := slices.Clone(o.Targets)
	for _, name := range slices.Sorted(maps.Keys(o.Baselines)) {
		baseline := o.Baselines[name]
		errs = append(errs, baseline.Validate())
		refuse(indexOfTarget(o.Targets, name) < 0, "there is a baseline for %q, which is no target of this run", name)
		i := indexOfTarget(known, baseline.Name)
		refuse(i >= 0 && !reflect.DeepEqual(known[i], baseline), "the baseline of %q is named %q, as is another target: give it a name of its own", name, baseline.Name)
		known = append(known, baseline)
	}
	for i, limits := range o.Limits {
		errs = append(errs, limits.Validate())
		refuse(slices.ContainsFunc(o.Limits[:i], func(l spec.Limits) bool { return l.Name == limits.Name }), "limits %q are named twice", limits.Name)
	}
	return o, errors.Join(errs...)
}

func isZero[T any](value T) bool { return reflect.ValueOf(value).IsZero() }

func countHosts(f spec.Fleet, role spec.Role) int {
	return len(slices.DeleteFunc(slices.Clone(f.Hosts), func(h spec.Host) bool { return h.Role != role }))
}

// builtin holds the default limits and origins.
var builtin = sync.OnceValues(func() (*spec.Spec, error) { return spec.Load() })

// withDefaults fills in each setting whose zero value cannot be meant. It copies what it changes.
func (o Options) withDefaults() (Options, error) {
	s, err := builtin()
	if err != nil {
		return o, err
	}
	o.Rounds = cmp.Or(o.Rounds, 1)
	if len(o.Limits) == 0 {
		o.Limits = []spec.Limits{s.Limits[spec.DefaultLimits]}
	}
	o.Limits = editEach(o.Limits, func(l *spec.Limits) { l.CPUPeriod = cmp.Or(l.CPUPeriod, defaults.CPUPeriod) })
	o.Targets = editEach(o.Targets, func(t *spec.Target) { t.Kind = kindOf(*t) })
	o.Baselines = maps.Clone(o.Baselines)
	for name, t := range o.Baselines {
		t.Kind = kindOf(t)
		o.Baselines[name] = t
	}
	if !isZero(o.Profile) {
		fillProfile(&o.Profile, s.Origins[defaults.Origins])
	}
	o.Suite.Scenarios = editEach(o.Suite.Scenarios, fillScenario)
	o.Suite.Fixtures = maps.Clone(o.Suite.Fixtures)
	for name, f := range o.Suite.Fixtures {
		f.Name = cmp.Or(f.Name, name)
		f.Archive = edit(f.Archive, func(a *spec.Archive) { a.Top = cmp.Or(a.Top, a.Of) })
		o.Suite.Fixtures[name] = f
	}
	o.Fleet.Sizes = maps.Clone(o.Fleet.Sizes)
	for role, size := range o.Fleet.Sizes {
		size.Count = cmp.Or(size.Count, countHosts(o.Fleet, role), 1)
		o.Fleet.Sizes[role] = size
	}
	return o, nil
}

func kindOf(t spec.Target) spec.Kind {
	if t.URL != "" {
		return cmp.Or(t.Kind, spec.Service)
	}
	return cmp.Or(t.Kind, spec.Proxy)
}

func fillProfile(p *spec.Profile, embedded spec.OriginPool) {
	p.Timeout = cmp.Or(p.Timeout, defaults.Timeout)
	p.Reference = spec.Reference(defaults.ReferenceOn(defaults.Ramp(p.Ramp), unlessZero(p.Reference.Rate), unlessZero(p.Reference.Band)))
	// Beside a p99, an objective of no errors can be meant.
	p.Objective = cmp.Or(p.Objective, spec.Objective{Errors: defaults.ObjectiveErrors})
	p.Objective.P99 = cmp.Or(p.Objective.P99, defaults.ObjectiveP99)
	if len(p.Mix) == 0 {
		fillRequest(&p.Request, p.Protocol, defaults.PathUnder(p.Protocol))
		p.Request.BodySize = defaults.BodySize(p.Protocol, p.Request.BodySize, p.Request.Body)
	}
	p.Mix = editEach(p.Mix, func(e *spec.MixEntry) {
		path := defaults.PathUnder(p.Protocol)
		if len(e.Paths) > 0 {
			path = ""
		}
		e.Weight = cmp.Or(e.Weight, 1)
		fillRequest(&e.Request, p.Protocol, path)
	})
	p.Events = editEach(p.Events, func(e *spec.Event) {
		if e.Action == spec.SlowOrigin {
			e.Delay = cmp.Or(e.Delay, defaults.SlowOriginDelay(p.Timeout))
		}
	})
	if p.Origins.Process.Source == "" {
		p.Origins.Name = cmp.Or(p.Origins.Name, embedded.Name)
	}
	p.Origins.Count = cmp.Or(p.Origins.Count, embedded.Count)
	if len(p.Origins.Bodies) == 0 {
		p.Origins.Bodies = maps.Clone(embedded.Bodies)
	}
}

func fillScenario(c *spec.Scenario) {
	fillRequest(&c.Request, "", defaults.ScenarioPath)
	c.Load = edit(c.Load, func(l *spec.ScenarioLoad) { l.Timeout = cmp.Or(l.Timeout, defaults.LoadTimeout) })
	c.Task = edit(c.Task, func(t *spec.Task) {
		t.Runs, t.Timeout = cmp.Or(t.Runs, defaults.TaskRuns), cmp.Or(t.Timeout, defaults.TaskTimeout)
	})
}

func fillRequest(r *spec.Request, protocol, path string) {
	r.Method, r.Path = cmp.Or(r.Method, programs.Request(*r).UsualMethod(protocol)), cmp.Or(r.Path, path)
}

func unlessZero(value float64) *float64 {
	if value == 0 {
		return nil
	}
	return &value
}

// edit returns a changed copy of a value, or nil for nil.
func edit[T any](value *T, change func(*T)) *T {
	if value != nil {
		value = new(*value)
		change(value)
	}
	return value
}

// editEach returns a copy of a slice in which each item is changed.
func editEach[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}
