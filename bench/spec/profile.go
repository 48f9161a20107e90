package spec

import (
	"fmt"
	"maps"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

var (
	profileSchema = schema{
		required: []string{"connections", "timeout"},
		optional: []string{
			"threads", "deadline", "warmup", "cooldown", "hold", "stop_early", "reference_rate", "reference_band",
			"tls", "access_log", "error_budget", "relax", "origins",
		},
		single: []string{"ramp", "objective", "request", "expect"},
	}
	rampSchema      = schema{required: []string{"from", "to", "duration"}, optional: []string{"arrivals", "seed"}}
	objectiveSchema = schema{optional: []string{"p99", "errors"}}
)

func decodeProfile(b block, name string, pools map[string]OriginPool) Profile {
	if b.first("ramp") == nil {
		b.refuse("ramp", "is missing. Add a ramp block with from, to and duration")
	}
	objective := b.nested("objective", objectiveSchema)
	p := Profile{
		Name:        name,
		Connections: attribute(b, "connections", 0, asInt),
		Threads:     attribute(b, "threads", 0, asInt),
		Timeout:     attribute(b, "timeout", 0, asDuration),
		Deadline:    attribute(b, "deadline", 0, asDuration),
		Warmup:      attribute(b, "warmup", 2*time.Second, asDuration),
		Cooldown:    attribute(b, "cooldown", time.Second, asDuration),
		Hold:        attribute(b, "hold", 0, asDuration),
		Ramp:        decodeRamp(b),
		StopEarly:   attribute(b, "stop_early", true, asBool),
		Objective: Objective{
			P99:    attribute(objective, "p99", 100*time.Millisecond, asDuration),
			Errors: attribute(objective, "errors", 0.001, asFloat),
		},
		Request:     decodeRequest(b.nested("request", requestSchema), "/1k"),
		Expect:      decodeExpect(b.nested("expect", expectSchema)),
		TLS:         attribute(b, "tls", "", asString),
		AccessLog:   attribute(b, "access_log", false, asBool),
		ErrorBudget: attribute(b, "error_budget", 0.01, asFloat),
	}
	p.Reference = decodeReference(b, p.Ramp)
	for _, check := range attribute(b, "relax", nil, asStrings) {
		p.Relax = append(p.Relax, Check(check))
	}
	pool, err := lookup("pool", attribute(b, "origins", "embedded", asString), pools)
	if err != nil {
		b.refuse("origins", "names an %v", err)
	}
	b.budget.spendOn(readExpense(fmt.Sprintf("the pool %q", pool.Name), b.ranges["name"], times(len(pool.Bodies)+len(pool.Process.Templates), iterationSteps)))
	p.Origins = pool
	p.Origins.Bodies = maps.Clone(pool.Bodies)
	p.Origins.Process.Templates = maps.Clone(pool.Process.Templates)

	b.report(p.problems())
	return p
}

func decodeRamp(parent block) Ramp {
	b := parent.nested("ramp", rampSchema)
	r := Ramp{
		From:     attribute(b, "from", 0, asFloat),
		To:       attribute(b, "to", 0, asFloat),
		Duration: attribute(b, "duration", 0, asDuration),
		Seed:     attribute(b, "seed", 0, asInt64),
	}
	arrivals := attribute(b, "arrivals", "even", asString)
	r.Poisson = arrivals != "even"
	var ps problems
	oneOf(&ps, b.prefix+"arrivals", arrivals, "even", "poisson")
	b.report(ps)
	return r
}

// Validate reports every rule that the profile breaks. It fills in no defaults.
func (p Profile) Validate() error {
	ps := p.problems()
	ps.nest("origins", p.Origins.problems())
	if err := ps.err("profile", p.Name); err != nil {
		return err
	}
	if p.Origins.Process.Source == "" {
		return nil
	}
	if err := processForm.validate(p.Origins.Process, surroundings{}); err != nil {
		return fmt.Errorf("profile %q: origins %q: %w", p.Name, p.Origins.Name, err)
	}
	return nil
}

// problems leaves out the origin pool, which Load checks where it is declared.
func (p Profile) problems() problems {
	var ps problems
	ps.name(p.Name)
	ps.between("connections", float64(p.Connections), 1, caps.Connections)
	ps.between("threads", float64(p.Threads), 0, maxThreads)
	ps.positiveDuration("timeout", p.Timeout)
	ps.duration("deadline", p.Deadline)
	ps.duration("warmup", p.Warmup)
	ps.duration("cooldown", p.Cooldown)
	ps.duration("hold", p.Hold)

	ramp := p.Ramp.problems()
	ps.nest("ramp", ramp)
	if len(ramp) == 0 {
		ps = append(ps, p.Reference.problems(p.Ramp)...)
	}
	ps.positiveDuration("objective.p99", p.Objective.P99)
	ps.between("objective.errors", p.Objective.Errors, 0, 1)
	ps.nest("request", p.Request.problems())
	ps.nest("expect", p.Expect.problems(p.Request))
	if p.TLS != "" {
		oneOf(&ps, "tls", p.TLS, "1.2", "1.3")
	}
	ps.between("error_budget", p.ErrorBudget, 0, 1)

	for _, check := range p.Relax {
		if why := check.neverRelaxed(); why != "" {
			ps.addf("relax", "cannot hold %q: %s", check, why)
			continue
		}
		oneOf(&ps, "relax", check, relaxableChecks()...)
	}
	return ps
}

func (r Ramp) problems() problems {
	var ps problems
	from := ps.between("from", r.From, 0, caps.Rate)
	switch to := ps.between("to", r.To, 0, caps.Rate); {
	case r.To == 0:
		ps.addf("to", "must be more than zero")
	case from && to && r.To < r.From:
		ps.addf("to", "is %s, below from (%s), but a ramp cannot fall. Swap them, or make them equal for a constant rate",
			decimal(r.To), decimal(r.From))
	}
	ps.positiveDuration("duration", r.Duration)
	if len(ps) == 0 {
		ps.someRequest("duration", r)
	}
	if r.Seed != 0 && !r.Poisson {
		ps.addf("seed", `has no effect on even arrivals. Set arrivals = "poisson", or remove it`)
	}
	return ps
}

// someRequest refuses a schedule that holds no request. The generator rounds their number to the nearest.
func (ps *problems) someRequest(field string, r Ramp) {
	if rate := (r.From + r.To) / 2; rate*r.Duration.Seconds() < 0.5 {
		ps.addf(field, "is %s, in which no request is due at %s a second. Raise the rate or the duration", r.Duration, decimal(rate))
	}
}
