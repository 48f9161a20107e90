package spec

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// MaxRounds is how often a run may measure each target.
const MaxRounds = 1000

// Benchmark says what is measured, on which fleet, how often, and what passes. A field that is zero has the default of bench.Options.
type Benchmark struct {
	Name, Description string
	Targets           []Target
	// Profiles is the workload, unless Suite takes its place. The suite holds only the chosen scenarios.
	Profiles []Profile
	Suite    Suite
	Limits   []Limits
	// Fleet has no name if the benchmark may run on any.
	Fleet   Fleet
	Rounds  int
	NoPairs bool
	// Baselines and BaselineRefs are keyed by the name of a target.
	Baselines    map[string]Target
	BaselineRefs map[string]string
	History      string
	MinEffect    float64
	MaxTime      time.Duration
	CPUProfile   bool
	BisectTime   time.Duration
	Gate         Gate
}

var (
	benchmarkSchema = specfile.Schema{
		Optional: []string{
			"description", "extends", "targets", "profile", "suite", "scenarios", "skip", "task_runs", "limits", "fleet", "rounds",
			"no_pairs", "baselines", "baseline_refs", "history", "min_effect", "max_time", "cpu_profile", "bisect_time",
		},
		Single: []string{"gate"},
	}
	suiteSettings         = []string{"suite", "scenarios", "skip", "task_runs"}
	benchmarkAlternatives = specfile.Displaces{"profile": suiteSettings, "suite": {"profile"}, "threshold": {"threshold"}}

	asShare = eval.Checked(eval.AsFloat, func(f float64) bool { return f > 0 && f < 1 }, "must be a share above 0 and below 1, such as 0.05 for 5%%, not %g")
	asTime  = eval.Checked(eval.AsDuration, func(d time.Duration) bool { return d > 0 }, `must be more than zero, such as "2m", not %v`)
)

// asNames converts a name, or a list of them.
func asNames(value cty.Value) ([]string, error) {
	if value.Type() == cty.String {
		return []string{value.AsString()}, nil
	}
	return eval.AsStrings(value)
}

func (s *Spec) decodeBenchmark(own specfile.Block) Benchmark {
	earlier := len(own.Diags)
	layers, whole := own.Layers("benchmark")
	if !whole {
		return Benchmark{}
	}
	b := layers.Merged(benchmarkSchema, benchmarkAlternatives)
	m := Benchmark{
		Name:        b.Name,
		Description: specfile.Get(b, "description", "", eval.AsString),
		Profiles:    blocksNamed(b, "profile", s.ProfileVariants, s.Profile),
		Suite:       s.chosenSuite(b),
		Targets:     blocksNamed(b, "targets", s.TargetVariants, s.Target),
		Limits:      blocksNamed(b, "limits", nil, s.Limit),
		Fleet:       blockNamed(b, "fleet", s.Fleet),
		Rounds:      decodeCount(b, "rounds"),
		NoPairs:     specfile.Get(b, "no_pairs", false, eval.AsBool),
		History:     specfile.Get(b, "history", "", asStore(b, "history")),
		MinEffect:   specfile.Get(b, "min_effect", 0, asShare),
		MaxTime:     specfile.Get(b, "max_time", 0, asTime),
		CPUProfile:  specfile.Get(b, "cpu_profile", false, eval.AsBool),
		BisectTime:  specfile.Get(b, "bisect_time", 0, asTime),
	}
	if usual, found := s.Limits[DefaultLimits]; found && m.Limits == nil {
		m.Limits = []Limits{usual} // the spec may have its own of that name
	}
	if m.Targets == nil && m.Suite.Targets != nil && !b.Muted("targets") {
		var err error
		if m.Targets, err = s.TargetsNamed(m.Suite.Targets...); err != nil {
			b.Refusef("suite", "has an %v", err)
		}
	}
	if len(b.Diags) > earlier {
		return m // what follows would complain of what is missing for that reason
	}
	m.BaselineRefs = byTarget(b, "baseline_refs", m, s, func(ref string) (string, error) { return ref, nil })
	m.Baselines = byTarget(b, "baselines", m, s, s.Target)
	m.Gate = s.decodeGate(b.Nested("gate", gateSchema), m)
	if m.Suite.Name != "" {
		m.History = "" // a suite has no pairs, so only its gate reads one
	}
	b.Report(m.problems())
	b.Budget.SpendOnReading("what this benchmark names", b.Where, m.size()*eval.BuildSteps)
	return m
}

// blockNamed looks up the block that a setting names, if it is set.
func blockNamed[T any](b specfile.Block, field string, find func(string) (T, error)) (block T) {
	if name := specfile.Get(b, field, nil, eval.PointerTo(eval.AsString)); name != nil {
		var err error
		if block, err = find(*name); err != nil {
			b.Refusef(field, "names an %v", err)
		}
	}
	return block
}

// blocksNamed is blockNamed for a setting that takes several names.
func blocksNamed[T any](b specfile.Block, field string, variants map[string][]string, find func(string) (T, error)) (blocks []T) {
	given := specfile.Get(b, field, nil, eval.PointerTo(asNames))
	if given == nil {
		return nil
	} else if len(*given) == 0 {
		b.Refusef(field, "must not be empty")
	}
	seen := map[string]bool{}
	for _, name := range withVariants(*given, variants) {
		block, err := find(name)
		switch {
		case b.Muted(field):
			return nil
		case err != nil:
			b.Refusef(field, "names an %v", err)
		case seen[name]:
			b.Refusef(field, "names %q twice", name)
		}
		seen[name], blocks = true, append(blocks, block)
	}
	return blocks
}

func (s *Spec) chosenSuite(b specfile.Block) Suite {
	suite := blockNamed(b, "suite", s.Suite)
	only, except, runs := specfile.Get(b, "scenarios", nil, asNames), specfile.Get(b, "skip", nil, asNames), decodeCount(b, "task_runs")
	if suite.Name == "" {
		for field, given := range map[string]bool{"scenarios": only != nil, "skip": except != nil, "task_runs": runs != 0} {
			if given && !b.Muted("suite") {
				b.Refusef(field, "is only for a suite, and this benchmark has none. Remove it, or set suite")
			}
		}
		return Suite{}
	}
	chosen, err := suite.Select(only, except)
	if err != nil {
		b.Refusef("scenarios", "or skip is wrong: %v", err)
	}
	for i, scenario := range chosen.Scenarios {
		if scenario.Task != nil && runs > 0 {
			chosen.Scenarios[i].Task = new(*scenario.Task)
			chosen.Scenarios[i].Task.Runs = runs
		}
	}
	return chosen
}

// byTarget reads a map whose keys name the benchmark's targets.
func byTarget[T any](b specfile.Block, field string, m Benchmark, s *Spec, read func(string) (T, error)) (values map[string]T) {
	given := specfile.Get(b, field, nil, eval.AsMap(eval.AsString))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value, err := read(given[key])
		if err != nil {
			b.Refusef(field, "cannot be read: %v", err)
		}
		if values == nil {
			values = map[string]T{}
		}
		for _, name := range among(b, field, "target", withVariants([]string{key}, s.TargetVariants), m.targetNames()) {
			values[name] = value
		}
	}
	return values
}

// among refuses the names that are not those of the benchmark's own parts of a kind.
func among(b specfile.Block, field, kind string, names, known []string) []string {
	b.Budget.Spend(int64(len(names) * (eval.IterationSteps + len(known))))
	switch i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(known, name) }); {
	case i >= 0 && known == nil:
		b.Refusef(field, "names %q, but this benchmark has no %s. Remove the setting", names[i], kind)
	case i >= 0:
		b.Refusef(field, "names %q, but this benchmark has no %s of that name. %s", names[i], kind, problem.Choices(names[i], known))
	}
	return names
}

// asStore converts a bucket's address, or the path of a folder.
func asStore(b specfile.Block, field string) eval.Converter[string] {
	return func(value cty.Value) (string, error) {
		if text, err := eval.AsString(value); err != nil || strings.Contains(text, "://") {
			return text, err
		}
		b.File = b.FileOf(field)
		return b.AsPath(value)
	}
}

func (m Benchmark) targetNames() []string {
	return namesOf(m.Targets, func(t Target) string { return t.Name })
}

func namesOf[T any](values []T, name func(T) string) (names []string) {
	for _, value := range values {
		names = append(names, name(value))
	}
	return names
}

func (m Benchmark) problems() problem.List {
	ps := problem.OfName(m.Name)
	switch hasProfile, hasSuite := m.Profiles != nil, m.Suite.Name != ""; {
	case hasProfile && hasSuite:
		ps.Addf("suite", "cannot be set together with profile. Keep one of them")
	case !hasProfile && !hasSuite:
		ps.Addf("profile", `is missing. Name the load, as in profile = "c1k", or set suite`)
	}
	if m.Targets == nil {
		ps.Addf("targets", `is missing. Name what to measure, as in targets = ["haproxy", "nginx"]`)
	}
	if m.Rounds != 0 {
		ps.Between("rounds", float64(m.Rounds), 1, MaxRounds)
	}
	return ps
}

// size returns about how many bytes the benchmark takes once Terraform holds it by value.
func (m Benchmark) size() int64 {
	const perValue = 10_000
	size := perValue * (len(m.Suite.Scenarios) + len(m.Limits) + len(m.Fleet.Hosts))
	for _, t := range slices.AppendSeq(slices.Clone(m.Targets), maps.Values(m.Baselines)) {
		size += perValue + len(t.Process.Vars) + len(t.Container.Vars)
		for _, text := range slices.AppendSeq(t.programs().Texts(), maps.Values(t.Source.Files)) {
			size += len(text)
		}
	}
	for _, p := range m.Profiles {
		for _, e := range p.Entries() {
			size += perValue + len(e.Body)/4 + 50*len(e.Paths)
		}
	}
	for _, c := range m.Suite.Scenarios {
		size += len(c.Request.Body) / 4
	}
	return int64(size)
}
