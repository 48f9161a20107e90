package cpu

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const mostFunctions = 20

// Profile takes a turn that has Sampling.
func Profile(turn store.Turn) analysis.CPUProfile {
	s := Read(turn)
	p := analysis.CPUProfile{
		Target: turn.Target, Limits: turn.Limits.Name, CPUUse: useOf(s), Functions: costliest(s.stacks),
		Flame: flameOf(nil, s.stacks), Reasons: append([]analysis.Reason{}, s.reasons...),
	}
	if turn.Profile != nil {
		p.Profile = turn.Profile.Name
	}
	p.Reasons = append(p.Reasons, tooFew(p.CPUUse)...)
	return p
}

func tooFew(use analysis.CPUUse) []analysis.Reason {
	if use.Total == nil || use.Samples >= fewSamples {
		return nil
	}
	return []analysis.Reason{{Code: "few_samples", Message: fmt.Sprintf("the target used so little CPU that there are only %d samples. Take the figures as rough", use.Samples)}}
}

// nanos rounds microseconds to whole nanoseconds.
func nanos(micros float64) float64 { return math.Round(micros*1e3) / 1e3 }

// useOf takes the mean over rounds that all have stacks, or all have none.
func useOf(rounds ...Samples) analysis.CPUUse {
	use := analysis.CPUUse{Files: []string{}, ByLibrary: []analysis.LibraryCost{}}
	layers, libraries, n := map[analysis.Layer]float64{}, map[string]float64{}, float64(len(rounds))
	for _, round := range rounds {
		if round.file != "" {
			use.Files = append(use.Files, round.file)
		}
		use.RPS += round.rate / n
		for _, s := range round.stacks {
			layer := s.leaf().Value().Layer
			use.Samples, layers[layer] = use.Samples+s.samples, layers[layer]+s.cost/n
			if layer == analysis.InLibrary {
				libraries[s.file] += s.cost / n
			}
		}
	}
	use.RPS = stats.Round(use.RPS)
	if use.Samples == 0 {
		return use
	}
	use.Total = new(nanos(layers[analysis.InProgram] + layers[analysis.InLibrary] + layers[analysis.InKernel]))
	use.Program, use.Libraries = new(nanos(layers[analysis.InProgram])), new(nanos(layers[analysis.InLibrary]))
	if !rounds[0].has(store.NoKernel) {
		use.Kernel = new(nanos(layers[analysis.InKernel]))
	}
	for _, name := range slices.Sorted(maps.Keys(libraries)) {
		use.ByLibrary = append(use.ByLibrary, analysis.LibraryCost{Name: name, Self: nanos(libraries[name])})
	}
	slices.SortStableFunc(use.ByLibrary, func(a, b analysis.LibraryCost) int { return cmp.Compare(b.Self, a.Self) })
	return use
}

func costliest(stacks []stack) []analysis.FunctionCost {
	self, total := map[function]float64{}, map[function]float64{}
	for _, s := range stacks {
		self[s.leaf()] += s.cost
		for f := range s.distinct {
			total[f] += s.cost
		}
	}
	costs := []analysis.FunctionCost{}
	for f := range self {
		costs = append(costs, analysis.FunctionCost{Function: f.Value(), Self: nanos(self[f]), Total: nanos(total[f])})
	}
	slices.SortFunc(costs, func(a, b analysis.FunctionCost) int {
		return cmp.Or(cmp.Compare(b.Self, a.Self), byName(a.Function, b.Function))
	})
	return seq.First(costs, mostFunctions)
}

func byName(a, b analysis.Function) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Layer, b.Layer))
}
