package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
)

const maxThresholds = 1000

// Gate is what a benchmark's run must meet. Its fields are those of bench.Gate.
type Gate struct {
	Require           []string
	Thresholds        []Threshold
	MaxRegression     float64
	Metrics, Controls []string
	RequireEvidence   bool
	Baseline, History string
}

// Threshold is an absolute bound on a metric. An empty name matches every result.
type Threshold struct {
	Target, Profile, Scenario, Limits string
	Metric                            string
	Min, Max                          *float64
}

var (
	gateSchema = specfile.Schema{
		Optional: []string{"require", "max_regression", "metrics", "controls", "require_evidence", "baseline", "history"},
		Repeated: []string{"threshold"},
	}
	thresholdSchema = specfile.Schema{Required: []string{"metric"}, Optional: []string{"min", "max", "target", "profile", "scenario", "limits"}}

	asLoss = eval.Checked(eval.AsFloat, func(f float64) bool { return f > 0 && f <= 1 }, "must be a share above 0 and up to 1, such as 0.05 for 5%%, not %g")
)

// decodeGate checks the names of blocks. Package bench, which knows the metrics, checks the rest.
func (s *Spec) decodeGate(b specfile.Block, m Benchmark) Gate {
	targets := func(field string, known []string) []string {
		return among(b, field, "target", withVariants(specfile.Get(b, field, nil, asNames), s.TargetVariants), known)
	}
	baselines := namesOf(slices.Collect(maps.Values(m.Baselines)), func(t Target) string { return t.Name })
	slices.Sort(baselines)
	g := Gate{
		Require:         targets("require", append(m.targetNames(), baselines...)),
		Controls:        targets("controls", m.targetNames()),
		MaxRegression:   specfile.Get(b, "max_regression", 0, asLoss),
		Metrics:         specfile.Get(b, "metrics", nil, asNames),
		RequireEvidence: specfile.Get(b, "require_evidence", false, eval.AsBool),
		Baseline:        specfile.Get(b, "baseline", "", asStore(b, "baseline")),
		History:         cmp.Or(specfile.Get(b, "history", "", asStore(b, "history")), m.History),
	}
	for i, declared := range b.Distinct("threshold", maxThresholds, &b.Log) {
		g.Thresholds = append(g.Thresholds, s.decodeThreshold(b.Open(fmt.Sprintf("threshold[%d]", i), declared, thresholdSchema), m)...)
	}
	return g
}

// decodeThreshold returns one threshold for each variant that the block names.
func (s *Spec) decodeThreshold(b specfile.Block, m Benchmark) (all []Threshold) {
	names := func(field string, variants map[string][]string, known []string) []string {
		name := specfile.Get(b, field, nil, eval.PointerTo(eval.AsString))
		if name == nil {
			return []string{""}
		}
		return among(b, field, field, withVariants([]string{*name}, variants), known)
	}
	limits := namesOf(m.Limits, func(l Limits) string { return l.Name })
	t := Threshold{
		Metric:   specfile.Get(b, "metric", "", eval.AsString),
		Min:      specfile.Get(b, "min", nil, eval.PointerTo(eval.AsFloat)),
		Max:      specfile.Get(b, "max", nil, eval.PointerTo(eval.AsFloat)),
		Scenario: names("scenario", nil, namesOf(m.Suite.Scenarios, func(c Scenario) string { return c.Name }))[0],
		Limits:   names("limits", nil, limits)[0],
	}
	profiles := names("profile", s.ProfileVariants, namesOf(m.Profiles, func(p Profile) string { return p.Name }))
	for _, t.Target = range names("target", s.TargetVariants, m.targetNames()) {
		for _, t.Profile = range profiles {
			if b.Budget.SpendOnReading("this threshold", b.Where, 30_000) {
				all = append(all, t)
			}
		}
	}
	return all
}
