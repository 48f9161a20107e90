package bench

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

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
	o.Profiles = editEach(o.Profiles, func(p *spec.Profile) { fillProfile(p, s.Origins[defaults.Origins]) })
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
