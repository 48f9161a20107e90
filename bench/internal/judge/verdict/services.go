package verdict

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// service picks one service's usage from a target's sample. It is false where that was not read.
type service func(store.Sample) (store.Usage, bool)

func targetAlone(s store.Sample) (store.Usage, bool) { return s.Usage, true }

func side(name string) service {
	return func(s store.Sample) (store.Usage, bool) {
		usage, found := s.Sides[name]
		return usage, found
	}
}

// of returns the readings as they would be of the service alone.
func (pick service) of(samples readings) (own readings) {
	for _, s := range samples {
		if usage, found := pick(s); found && !s.Time.IsZero() {
			s.Usage = usage
			own = append(own, s)
		}
	}
	return own
}

// servicesOf measures the target, each side service in samples, and all of them together.
func servicesOf(samples readings, measure func(service) analysis.Use) analysis.Services {
	all := analysis.Services{Target: measure(targetAlone)}
	for _, s := range samples {
		for name := range s.Sides {
			if _, known := all.Sides[name]; !known {
				SetSide(&all, name, measure(side(name)))
			}
		}
	}
	all.Total = measure(func(s store.Sample) (store.Usage, bool) {
		for _, usage := range s.Sides {
			s.CPU, s.Memory = s.CPU+usage.CPU, s.Memory+usage.Memory
		}
		return s.Usage, len(s.Sides) >= len(all.Sides)
	})
	return all
}

// SetSide records what a side service used.
func SetSide(s *analysis.Services, name string, use analysis.Use) {
	if s.Sides == nil {
		s.Sides = map[string]analysis.Use{}
	}
	s.Sides[name] = use
}

// usualCPU is the median of the intervals, in cores, which one burst of background work does not move.
func (r readings) usualCPU() *float64 {
	var rates []float64
	for i := 1; i < len(r); i++ {
		if elapsed := r[i].Time.Sub(r[i-1].Time); elapsed > 0 {
			rates = append(rates, stats.Ratio(max(r[i].CPU-r[i-1].CPU, 0), elapsed))
		}
	}
	if rates == nil {
		return nil
	}
	return new(stats.Tidy(stats.Median(rates)))
}

func instanceOf(turn store.Turn) *analysis.Instance {
	scenario := turn.Scenario
	if scenario.Startup == 0 && len(scenario.Idle) == 0 {
		return nil
	}
	i := &analysis.Instance{Idle: servicesOf(scenario.Idle, func(pick service) analysis.Use {
		idle := pick.of(scenario.Idle)
		return analysis.Use{CPU: idle.usualCPU(), Heap: idle.peakMemory()}
	})}
	if scenario.Startup > 0 {
		i.StartupMillis = new(stats.Millis(scenario.Startup))
	}
	if own := slices.IndexFunc(turn.Images, func(image result.Image) bool { return image.Service == "" }); own >= 0 {
		i.ImageSize = new(turn.Images[own].Size)
	}
	return i
}

// idleCPU is what a service uses without requests, in cores; 0 if that was not read.
func (m Measured) idleCPU(pick service) float64 {
	if idle := pick.of(m.Scenario.Idle).usualCPU(); idle != nil {
		return *idle
	}
	return 0
}

// servicesUnderLoad measures the part of a scenario's load that its latency is taken from.
func (m Measured) servicesUnderLoad() *analysis.Services {
	samples := m.usage[theTarget]
	if len(samples) == 0 {
		return nil
	}
	first, last := m.ReferenceSpan()
	from, to, ok := m.at(first), m.at(last), capacity.Sum(m.atReference()).OK
	if to.Sub(from) < time.Second && len(m.timed()) == len(m.main.Windows) && len(samples) > 1 {
		// Samples are too far apart to cut so short a load out of them.
		from, to, ok = samples[0].Time, samples[len(samples)-1].Time, m.Facts.Total.OK
	}
	return new(servicesOf(samples, func(pick service) analysis.Use {
		own := pick.of(samples)
		u := analysis.Use{Heap: own.around(from, to).peakMemory()}
		if used, found := own.over(from, to); found {
			u.CPU = new(stats.RoundCores(used.cpu))
			if ok > 0 {
				u.CPUPerRequest = new(stats.Round(max(used.cpu-m.idleCPU(pick), 0) * to.Sub(from).Seconds() * 1e6 / float64(ok)))
			}
		}
		return u
	}))
}

// servicesInRuns is nil if the target's usage was not read.
func (m Measured) servicesInRuns() *analysis.Services {
	services := servicesOf(seq.Map(m.Runs(), func(run store.TaskRun) store.Sample { return run.After }), m.useInRuns)
	if services.Target.Heap == nil {
		return nil
	}
	return &services
}

// useInRuns leaves out the resets and checks between the runs.
func (m Measured) useInRuns(pick service) analysis.Use {
	var cpu, elapsed time.Duration
	var heap int64
	var costs []float64
	idle, samples := m.idleCPU(pick), pick.of(m.usage[theTarget])
	for _, run := range m.Runs() {
		ends := pick.of(readings{run.Before, run.After})
		if len(ends) < 2 {
			return analysis.Use{}
		}
		used, span := max(ends[1].CPU-ends[0].CPU, 0), ends[1].Time.Sub(ends[0].Time)
		cpu, elapsed, heap = cpu+used, elapsed+span, max(heap, ends[0].Memory, ends[1].Memory)
		costs = append(costs, max(used.Seconds()-idle*span.Seconds(), 0)*1e6)
		for _, s := range samples.around(ends[0].Time, ends[1].Time) {
			if s.Time.After(ends[0].Time) && s.Time.Before(ends[1].Time) {
				heap = max(heap, s.Memory)
			}
		}
	}
	return analysis.Use{CPU: new(stats.RoundCores(stats.Ratio(cpu, elapsed))), Heap: &heap, CPUPerRequest: new(stats.Round(stats.Median(costs)))}
}
