package spec

import (
	"fmt"
	"maps"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

const (
	maxThreads          = 1024
	maxRetries          = 10
	shortestHealthCheck = 100 * time.Millisecond
)

var (
	profileSchema = specfile.Schema{
		Required: []string{"connections", "timeout"},
		Optional: []string{
			"threads", "deadline", "warmup", "cooldown", "hold", "stop_early", "reference_rate", "reference_band",
			"protocol", "upstream_protocol", "streams", "requests_per_connection", "tls_resumption",
			"tls", "access_log", "error_budget", "relax", "origins", "retries", "health_check", "extends", "for_each",
		},
		Single: []string{"ramp", "objective", "request", "expect"},
		Named:  []string{"mix", "event"},
	}
	rampSchema      = specfile.Schema{Required: []string{"from", "to", "duration"}, Optional: []string{"arrivals", "seed"}}
	objectiveSchema = specfile.Schema{Optional: []string{"p99", "errors"}}

	profileAlternatives = specfile.Displaces{
		"mix": {"request", "expect"}, "request": {"mix"},
		"body": {"body_file", "body_size"}, "body_file": {"body", "body_size"}, "body_size": {"body", "body_file"},
		"path": {"paths", "paths_file"}, "paths": {"path", "paths_file"}, "paths_file": {"path", "paths"},
	}
)

func decodeProfile(own specfile.Block, pools map[string]OriginPool) Profile {
	earlier := len(own.Diags)
	layers, whole := own.Layers("profile")
	if !whole {
		return Profile{Name: own.Name}
	}
	b := layers.Merged(profileSchema, profileAlternatives)
	if !b.Has("ramp") {
		b.Refusef("ramp", "is missing. Add a ramp block with from, to and duration")
	}
	objective := b.Nested("objective", objectiveSchema)
	p := Profile{
		Name:        b.Name,
		VariantOf:   b.VariantOf,
		Connections: specfile.Get(b, "connections", 0, eval.AsInt),
		Threads:     specfile.Get(b, "threads", 0, eval.AsInt),
		Timeout:     specfile.Get(b, "timeout", 0, eval.AsDuration),
		Deadline:    specfile.Get(b, "deadline", 0, eval.AsDuration),
		Warmup:      specfile.Get(b, "warmup", 2*time.Second, eval.AsDuration),
		Cooldown:    specfile.Get(b, "cooldown", time.Second, eval.AsDuration),
		Hold:        specfile.Get(b, "hold", 0, eval.AsDuration),
		Ramp:        decodeRamp(b),
		StopEarly:   specfile.Get(b, "stop_early", true, eval.AsBool),
		Objective: Objective{
			P99:    specfile.Get(objective, "p99", defaults.ObjectiveP99, eval.AsDuration),
			Errors: specfile.Get(objective, "errors", defaults.ObjectiveErrors, eval.AsFloat),
		},
		Expect:      decodeExpect(b.Nested("expect", expectSchema)),
		TLS:         specfile.Get(b, "tls", "", eval.AsString),
		AccessLog:   specfile.Get(b, "access_log", false, eval.AsBool),
		ErrorBudget: specfile.Get(b, "error_budget", 0.01, eval.AsFloat),
		Retries:     specfile.Get(b, "retries", 0, eval.AsInt),
		HealthCheck: specfile.Get(b, "health_check", 0, eval.AsDuration),
	}
	decodeProtocol(b, &p)
	if b.Has("mix") {
		p.Mix = decodeMix(b, p.Protocol)
	} else {
		p.Request = decodeRequest(b, p.Protocol, defaults.PathUnder(p.Protocol))
		p.Request.BodySize = defaults.BodySize(p.Protocol, p.Request.BodySize, p.Request.Body)
	}
	p.Events = decodeEvents(b, p.Timeout)
	band := specfile.Get(b, "reference_band", nil, eval.PointerTo(eval.AsFloat))
	rate := specfile.Get(b, "reference_rate", nil, eval.PointerTo(eval.AsFloat))
	if rate != nil && !own.Has("reference_rate") && (*rate < p.Ramp.From || *rate > p.Ramp.To) {
		// It was chosen for another ramp, and so was any band beside it.
		rate, band = nil, specfile.Get(own, "reference_band", nil, eval.PointerTo(eval.AsFloat))
	}
	p.Reference = Reference(defaults.ReferenceOn(defaults.Ramp(p.Ramp), rate, band))
	for _, name := range specfile.Get(b, "relax", nil, eval.AsStrings) {
		p.Relax = append(p.Relax, Check(name))
	}
	pool, err := lookup("origin pool", specfile.Get(b, "origins", defaults.Origins, eval.AsString), pools)
	if err != nil {
		b.Refusef("origins", "names an %v", err)
	}
	b.Budget.SpendOnReading(fmt.Sprintf("the pool %q", pool.Name), b.Where, int64(len(pool.Bodies)+len(pool.Process.Templates))*eval.IterationSteps)
	p.Origins = pool
	p.Origins.Bodies = maps.Clone(pool.Bodies)
	p.Origins.Process.Templates = maps.Clone(pool.Process.Templates)

	b.Report(p.problems())
	if len(b.Diags) == earlier {
		b.CheckEach()
	}
	return p
}

func decodeRamp(parent specfile.Block) Ramp {
	b := parent.Nested("ramp", rampSchema)
	r := Ramp{
		From:     specfile.Get(b, "from", 0, eval.AsFloat),
		To:       specfile.Get(b, "to", 0, eval.AsFloat),
		Duration: specfile.Get(b, "duration", 0, eval.AsDuration),
		Seed:     specfile.Get(b, "seed", 0, eval.AsInt64),
	}
	arrivals := specfile.Get(b, "arrivals", "even", eval.AsString)
	r.Poisson = arrivals != "even"
	var ps problem.List
	problem.OneOf(&ps, "arrivals", arrivals, "even", "poisson")
	b.Report(ps)
	return r
}

// Validate reports every rule that the profile breaks. It fills in no defaults.
func (p Profile) Validate() error {
	ps := p.problems()
	ps.Nest("origins", p.Origins.problems())
	if err := ps.Err("profile", p.Name); err != nil {
		return err
	}
	if err := (programs.Set{Process: programs.Program(p.Origins.Process)}).Validate(programs.Available{}); err != nil {
		return fmt.Errorf("profile %q: origins %q: %w", p.Name, p.Origins.Name, err)
	}
	return nil
}

// problems leaves out the origin pool, which Load checks where it is declared.
func (p Profile) problems() problem.List {
	ps := problem.OfName(p.Name)
	ps.Between("connections", float64(p.Connections), 1, caps.Connections)
	ps.Between("threads", float64(p.Threads), 0, maxThreads)
	ps.PositiveDuration("timeout", p.Timeout)
	ps.Duration("deadline", p.Deadline)
	ps.Duration("warmup", p.Warmup)
	ps.Duration("cooldown", p.Cooldown)
	ps.Duration("hold", p.Hold)

	ramp := p.Ramp.problems(len(p.Mix) > 0 || p.Origins.DelayP99 > 0)
	ps.Nest("ramp", ramp)
	if len(ramp) == 0 {
		ps = append(ps, p.Reference.problems(p.Ramp)...)
		ps = append(ps, p.eventProblems()...)
	}
	ps.PositiveDuration("objective.p99", p.Objective.P99)
	ps.Between("objective.errors", p.Objective.Errors, 0, 1)
	if len(p.Mix) == 0 {
		ps.Nest("request", programs.Request(p.Request).Problems())
		ps.Nest("expect", p.Expect.problems(p.Request))
	} else {
		ps = append(ps, p.mixProblems()...)
	}
	if p.TLS != "" {
		problem.OneOf(&ps, "tls", p.TLS, "1.2", "1.3")
	}
	ps = append(ps, p.protocolProblems()...)
	ps.Between("error_budget", p.ErrorBudget, 0, 1)
	ps.Between("retries", float64(p.Retries), 0, maxRetries)
	if p.HealthCheck != 0 && (p.HealthCheck < shortestHealthCheck || p.HealthCheck > time.Hour) {
		ps.Addf("health_check", "must be from %s to 1h, not %s", shortestHealthCheck, p.HealthCheck)
	}
	if len(ps) == 0 && len(p.Origins.delayProblems()) == 0 {
		ps = p.slowOriginProblems()
	}

	for _, name := range p.Relax {
		if why := check.Named(string(name)).NeverRelaxed; why != "" {
			ps.Addf("relax", "cannot contain %q: %s", name, why)
			continue
		}
		problem.OneOf(&ps, "relax", name, relaxableChecks()...)
	}
	return ps
}

// problems takes whether anything but the arrivals is drawn from the seed.
func (r Ramp) problems(otherDraws bool) problem.List {
	var ps problem.List
	from := ps.Between("from", r.From, 0, caps.Rate)
	switch to := ps.Between("to", r.To, 0, caps.Rate); {
	case r.To == 0:
		ps.Addf("to", "must be more than zero")
	case from && to && r.To < r.From:
		ps.Addf("to", "is %s, below from (%s), but a ramp cannot fall. Swap them, or make them equal for a constant rate",
			problem.Decimal(r.To), problem.Decimal(r.From))
	}
	ps.PositiveDuration("duration", r.Duration)
	if len(ps) == 0 {
		someRequest(&ps, "duration", r)
	}
	if r.Seed != 0 && !r.Poisson && !otherDraws {
		ps.Addf("seed", `has no effect on even arrivals. Set arrivals = "poisson", or remove it`)
		ps.WithoutFilef("has no effect on even arrivals. Set poisson to true, or leave seed unset")
	}
	return ps
}

// someRequest refuses a schedule that holds no request. The generator rounds their number to the nearest.
func someRequest(ps *problem.List, field string, r Ramp) {
	if rate := (r.From + r.To) / 2; rate*r.Duration.Seconds() < 0.5 {
		ps.Addf(field, "is %s, which is too short for even one request at %s a second. Raise the rate or the duration", r.Duration, problem.Decimal(rate))
	}
}

func (r Reference) problems(ramp Ramp) problem.List {
	var ps problem.List
	if onRamp := r.Rate > 0 && r.Rate >= ramp.From && r.Rate <= ramp.To; !onRamp {
		ps.Addf("reference_rate", "is %s, but the ramp only goes from %s to %s. Choose a rate in that range, or leave it out and bench picks one",
			problem.Decimal(r.Rate), problem.Decimal(ramp.From), problem.Decimal(ramp.To))
		ps.WithoutFilef("is %s, but the ramp only goes from %s to %s. Choose a rate in that range. In Go, you can also clear Profile.Reference, and bench picks one",
			problem.Decimal(r.Rate), problem.Decimal(ramp.From), problem.Decimal(ramp.To))
	}
	if isShare := r.Band > 0 && r.Band < 1; !isShare {
		ps.Addf("reference_band", "must be a share above 0 and below 1, such as 0.2 for 20%%, not %s", problem.Decimal(r.Band))
	}
	return ps
}

// relaxableChecks lists the rules that a profile may relax.
func relaxableChecks() (names []Check) {
	for _, c := range check.All() {
		if c.NeverRelaxed == "" {
			names = append(names, Check(c.Name))
		}
	}
	return names
}
