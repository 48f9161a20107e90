package bench

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Options says what to measure. Each target gets a turn under each profile and each of the limits, in each round.
//
// The values may come from spec.Load, or be built or edited by hand. A setting that is
// zero gets the default that a spec gives it, unless zero is a value that it can have: a
// profile's Warmup, Cooldown, StopEarly and ErrorBudget stay as they are.
type Options struct {
	// Benchmark takes the place of all fields from Targets to BisectTime, but for Fleet and Keys.
	Benchmark spec.Benchmark
	Targets   []spec.Target
	// The workload is Profile and Profiles, of which either may be unset, or else Suite.
	Profile  spec.Profile
	Profiles []spec.Profile
	Suite    spec.Suite
	// Limits is the built-in one_cpu if unset.
	Limits []spec.Limits
	// Fleet is this machine if it has no hosts. If the benchmark names a fleet, it is that one, or must have that one's machines.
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

// resolve returns the options with their defaults, and every rule that they then break. It leaves them no Benchmark and no Profile.
func (o Options) resolve() (Options, error) {
	if !isZero(o.Benchmark) {
		return o.resolveBenchmark()
	}
	o = o.unwrapped()
	var errs []error
	refuse := func(when bool, format string, args ...any) {
		if when {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	isProfile, isSuite := len(o.Profiles) > 0, !isZero(o.Suite)
	refuse(isProfile && isSuite, "a run takes a profile or a suite, not both")
	refuse(!isProfile && !isSuite, "there is no workload: set Options.Profile or Options.Suite")
	refuse(len(o.Targets) == 0, "there is no target: set Options.Targets")
	refuse(o.Rounds < 0 || o.Rounds > spec.MaxRounds, "rounds must be from 1 to %d, not %d", spec.MaxRounds, o.Rounds)
	refuse(!(o.MinEffect >= 0 && o.MinEffect < 1), "the minimum effect is %g, and must be a share below 1, such as 0.05 for 5%%", o.MinEffect)
	refuse(o.MaxTime < 0, "the time for a pair is %v, and must be more than 0", o.MaxTime)
	refuse(isSuite && (len(o.Baselines)+len(o.BaselineRefs) > 0 || o.History != ""), "a suite cannot be paired with a baseline or a history: leave those out of the run, and give them to the gate")
	refuse(isSuite && o.CPUProfile, "a CPU profile cannot be taken under a suite: leave it out, or measure under a load profile")
	refuse(o.BisectTime < 0, "the time for bisecting is %v, and must be more than 0", o.BisectTime)
	refuse(o.BisectTime > 0 && len(o.Baselines)+len(o.BaselineRefs) == 0 && o.History == "", "the run has time for bisecting, but no earlier commit to search from: give it a baseline or a history")
	refuse(o.Dir == "", "there is no folder for the results: set Options.Dir")
	// A name that a map of spec.Spec lacks gives a zero value.
	noTarget, noLimits := slices.IndexFunc(o.Targets, isZero), slices.IndexFunc(o.Limits, isZero)
	refuse(noTarget >= 0, "the target in Options.Targets[%d] is empty: if you looked it up by name, Spec.Target says which names there are", noTarget)
	refuse(noLimits >= 0, "the limits in Options.Limits[%d] are empty: if you looked them up by name, Spec.Limit says which names there are", noLimits)
	noProfile := slices.IndexFunc(o.Profiles, isZero)
	refuse(noProfile >= 0, "a profile in Options.Profiles is empty: if you looked it up by name, Spec.Profile says which names there are")
	if noTarget >= 0 || noLimits >= 0 || noProfile >= 0 {
		return o, errors.Join(errs...)
	}

	o, err := o.withDefaults()
	errs = append(errs, err, validateFleet(o.Fleet), o.checkBaselineRefs(), o.checkURLs())
	generators := countHosts(o.Fleet, spec.GeneratorRole)
	if isSuite {
		errs = append(errs, o.Suite.Validate())
	}
	for i, p := range o.Profiles {
		errs = append(errs, p.Validate())
		refuse(slices.ContainsFunc(o.Profiles[:i], func(other spec.Profile) bool { return other.Name == p.Name }), "profile %q is named twice", p.Name)
		refuse(generators > max(p.Connections, 1), "%d generators cannot share %d connections: give the profile at least one for each", generators, p.Connections)
		echoes := slices.ContainsFunc(p.Entries(), func(e spec.MixEntry) bool { return e.Expect.Echo != "" })
		for _, target := range o.Targets {
			refuse(p.Has(spec.StopOrigin, spec.SlowOrigin) && target.Kind == spec.Service, "profile %q stops or slows an origin, and target %q is a service, which has none: measure it under a profile without that event", p.Name, target.Name)
			refuse(echoes && target.Kind != spec.Service, "profile %q expects an echo, which only a service gives, and target %q is not one: remove expect.echo, or measure a service", p.Name, target.Name)
		}
	}
	for _, s := range o.Suite.Scenarios {
		if s.Load != nil {
			refuse(generators > max(s.Load.Connections, 1), "%d generators cannot share the %d connections of scenario %q: give it at least one for each", generators, s.Load.Connections, s.Name)
		}
	}
	for i, target := range o.Targets {
		errs = append(errs, target.Validate())
		refuse(slices.ContainsFunc(o.Targets[:i], func(t spec.Target) bool { return t.Name == target.Name }), "target %q is named twice", target.Name)
		refuse(isSuite && target.Kind != spec.Service, "suite %q is for services, and the kind of target %q is %q: measure it under a profile, or set its kind to \"service\"", o.Suite.Name, target.Name, target.Kind)
	}
	known := slices.Clone(o.Targets)
	for _, name := range slices.Sorted(maps.Keys(o.Baselines)) {
		baseline := o.Baselines[name]
		errs = append(errs, baseline.Validate())
		refuse(indexOfTarget(o.Targets, name) < 0, "there is a baseline for %q, which is not a target of this run", name)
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
