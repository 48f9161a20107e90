package spec

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

const maxRequests = 1_000_000_000

var (
	scenarioSchema = specfile.Schema{
		Optional: []string{"description", "tags", "fixtures", "unlike"},
		Single:   []string{"request", "expect", "load", "task"},
	}
	replySchema = specfile.Schema{Optional: []string{"status", "contains", "fixture", "json_length", "json_field"}}
	loadSchema  = specfile.Schema{
		Required: []string{"connections"},
		Optional: []string{"duration", "requests", "rate", "warmup", "timeout", "error_budget"},
		Single:   []string{"ramp"},
	}
)

func decodeScenario(b specfile.Block) Scenario {
	expect := b.Nested("expect", replySchema)
	c := Scenario{
		Name:        b.Name,
		Description: specfile.Get(b, "description", "", eval.AsString),
		Tags:        specfile.Get(b, "tags", nil, eval.AsStrings),
		Fixtures:    specfile.Get(b, "fixtures", nil, eval.AsStrings),
		Unlike:      specfile.Get(b, "unlike", "", eval.AsString),
		Request:     decodeRequest(b, defaults.ScenarioPath),
		Reply: Reply{
			Status:     specfile.Get(expect, "status", 0, eval.AsInt),
			Contains:   specfile.Get(expect, "contains", "", eval.AsString),
			Fixture:    specfile.Get(expect, "fixture", "", eval.AsString),
			JSONLength: specfile.Get(expect, "json_length", nil, eval.PointerTo(eval.AsInt)),
			JSONField:  specfile.Get(expect, "json_field", "", eval.AsString),
		},
	}
	if b.Has("load") {
		c.Load = decodeLoad(b.Nested("load", loadSchema))
	}
	if b.Has("task") {
		c.Task = decodeTask(b.Nested("task", taskSchema))
	}
	return c
}

func decodeLoad(b specfile.Block) *ScenarioLoad {
	l := &ScenarioLoad{
		Connections: specfile.Get(b, "connections", 0, eval.AsInt),
		Warmup:      specfile.Get(b, "warmup", time.Second, eval.AsDuration),
		Timeout:     specfile.Get(b, "timeout", defaults.LoadTimeout, eval.AsDuration),
		ErrorBudget: specfile.Get(b, "error_budget", 0.01, eval.AsFloat),
	}
	rate := specfile.Get(b, "rate", nil, eval.PointerTo(eval.AsFloat))
	duration := specfile.Get(b, "duration", nil, eval.PointerTo(eval.AsDuration))
	requests := specfile.Get(b, "requests", nil, eval.PointerTo(eval.AsInt64))

	// These settings all become Ramp, so their problems are named here, as they were written.
	var ps problem.List
	switch ramps := b.Has("ramp"); {
	case b.Muted("rate", "duration", "requests"):
	case problem.Count(ramps, duration != nil, requests != nil) != 1:
		ps.Addf("", "needs exactly one of duration, requests and ramp")
	case rate != nil && duration == nil:
		ps.Addf("rate", "goes with duration, not with requests or ramp")
	case ramps:
		l.Ramp = decodeRamp(b)
		ps.Nest("ramp", l.Ramp.problems())
	case requests != nil:
		l.Requests = *requests
		ps.Between("requests", float64(l.Requests), 1, maxRequests)
	default:
		l.Ramp.Duration = *duration
		ps.PositiveDuration("duration", *duration)
		if rate != nil {
			l.Ramp.From, l.Ramp.To = *rate, *rate
			if *rate <= 0 || *rate > caps.Rate {
				ps.Addf("rate", "must be above 0 and at most %d, not %s. Leave it out for a closed loop", caps.Rate, problem.Decimal(*rate))
			}
			if len(ps) == 0 {
				someRequest(&ps, "duration", l.Ramp)
			}
		}
	}
	b.Report(ps)
	if len(l.paceProblems()) > 0 {
		l.Ramp, l.Requests = Ramp{}, 1 // reported already
	}
	return l
}

// problems is given the suite's fixtures, and the names of those that some scenario places in the data folder.
func (c Scenario) problems(fixtures map[string]Fixture, placed []string) problem.List {
	var ps problem.List
	ps.Name(c.Name)
	for _, tag := range c.Tags {
		var inner problem.List
		inner.Name(tag)
		for _, p := range inner {
			ps.Addf("tags", "holds a tag that is wrong: %s", p.Message)
		}
	}
	if ps.AtMost("fixtures", len(c.Fixtures), maxFixtures) {
		for _, name := range c.Fixtures {
			checkFixture(&ps, "fixtures", name, fixtures, anyFixture)
		}
	}
	ps.Nest("request", programs.Request(c.Request).Problems())
	ps.Nest("expect", programs.Reply(c.Reply).Problems())
	if c.Reply.Fixture != "" {
		checkFixture(&ps, "expect.fixture", c.Reply.Fixture, fixtures, fileFixture)
	}
	if problem.Count(c.Load != nil, c.Task != nil) != 1 {
		ps.Addf("", "needs exactly one of load and task")
	}
	if c.Load != nil {
		ps.Nest("load", c.Load.problems())
	}
	if c.Task != nil {
		ps.Nest("task", c.Task.problems(fixtures, placed))
	}
	return ps
}

func (l ScenarioLoad) problems() problem.List {
	ps := l.paceProblems()
	ps.Between("connections", float64(l.Connections), 1, caps.Connections)
	ps.Duration("warmup", l.Warmup)
	ps.PositiveDuration("timeout", l.Timeout)
	ps.Between("error_budget", l.ErrorBudget, 0, 1)
	return ps
}

func (l ScenarioLoad) paceProblems() problem.List {
	var ps problem.List
	switch {
	case l.Requests == 0 && l.Ramp == Ramp{}:
		ps.Addf("", "has no end. Set ramp.duration or requests")
	case l.Requests != 0 && l.Ramp != (Ramp{}):
		ps.Addf("requests", "cannot be set beside a rate or a duration")
	case l.Requests != 0:
		ps.Between("requests", float64(l.Requests), 1, maxRequests)
	case l.Closed() && l.Ramp.From == 0 && !l.Ramp.Poisson && l.Ramp.Seed == 0:
		ps.PositiveDuration("ramp.duration", l.Ramp.Duration)
	default:
		ps.Nest("ramp", l.Ramp.problems())
	}
	return ps
}
