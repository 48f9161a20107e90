package spec

import (
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

var (
	scenarioSchema = schema{
		optional: []string{"description", "tags", "fixtures", "unlike"},
		single:   []string{"request", "expect", "load", "task"},
	}
	replySchema = schema{optional: []string{"status", "contains", "fixture", "json_length", "json_field"}}
	loadSchema  = schema{
		required: []string{"connections"},
		optional: []string{"duration", "requests", "rate", "warmup", "timeout", "error_budget"},
		single:   []string{"ramp"},
	}
)

func decodeScenario(b block, name string) Scenario {
	expect := b.nested("expect", replySchema)
	c := Scenario{
		Name:        name,
		Description: attribute(b, "description", "", asString),
		Tags:        attribute(b, "tags", nil, asStrings),
		Fixtures:    attribute(b, "fixtures", nil, asStrings),
		Unlike:      attribute(b, "unlike", "", asString),
		Request:     decodeRequest(b.nested("request", requestSchema), "/"),
		Reply: Reply{
			Status:     attribute(expect, "status", 0, asInt),
			Contains:   attribute(expect, "contains", "", asString),
			Fixture:    attribute(expect, "fixture", "", asString),
			JSONLength: attribute(expect, "json_length", nil, pointerTo(asInt)),
			JSONField:  attribute(expect, "json_field", "", asString),
		},
	}
	if b.first("load") != nil {
		c.Load = decodeLoad(b.nested("load", loadSchema))
	}
	if b.first("task") != nil {
		c.Task = decodeTask(b.nested("task", taskSchema))
	}
	return c
}

func decodeLoad(b block) *ScenarioLoad {
	l := &ScenarioLoad{
		Connections: attribute(b, "connections", 0, asInt),
		Warmup:      attribute(b, "warmup", time.Second, asDuration),
		Timeout:     attribute(b, "timeout", 10*time.Second, asDuration),
		ErrorBudget: attribute(b, "error_budget", 0.01, asFloat),
	}
	rate := attribute(b, "rate", nil, pointerTo(asFloat))
	duration := attribute(b, "duration", nil, pointerTo(asDuration))
	requests := attribute(b, "requests", nil, pointerTo(asInt64))

	// These settings all become Ramp, so their problems are named here, as they were written.
	var ps problems
	switch ramps := b.first("ramp") != nil; {
	case b.muted[b.prefix+"rate"] || b.muted[b.prefix+"duration"] || b.muted[b.prefix+"requests"]:
	case count(ramps, duration != nil, requests != nil) != 1:
		ps.addf("", "needs exactly one of duration, requests and ramp")
	case rate != nil && duration == nil:
		ps.addf("rate", "goes with duration, not with requests or ramp")
	case ramps:
		l.Ramp = decodeRamp(b)
		ps.nest("ramp", l.Ramp.problems())
	case requests != nil:
		l.Requests = *requests
		ps.between("requests", float64(l.Requests), 1, maxRequests)
	default:
		l.Ramp.Duration = *duration
		ps.positiveDuration("duration", *duration)
		if rate != nil {
			l.Ramp.From, l.Ramp.To = *rate, *rate
			if *rate <= 0 || *rate > caps.Rate {
				ps.addf("rate", "must be above 0 and at most %d, not %s. Leave it out for a closed loop", caps.Rate, decimal(*rate))
			}
			if len(ps) == 0 {
				ps.someRequest("duration", l.Ramp)
			}
		}
	}
	var placed problems
	placed.nest(strings.TrimSuffix(b.prefix, "."), ps)
	b.report(placed)
	if len(l.paceProblems()) > 0 {
		l.Ramp, l.Requests = Ramp{}, 1 // reported already
	}
	return l
}

// problems is given the suite's fixtures, and the names of those that some scenario places in the data folder.
func (c Scenario) problems(fixtures map[string]Fixture, placed []string) problems {
	var ps problems
	ps.name(c.Name)
	for _, tag := range c.Tags {
		var inner problems
		inner.name(tag)
		for _, p := range inner {
			ps.addf("tags", "holds a tag that is wrong: %s", p.message)
		}
	}
	if ps.atMost("fixtures", len(c.Fixtures), maxFixtures) {
		for _, name := range c.Fixtures {
			ps.fixture("fixtures", name, fixtures, anyFixture)
		}
	}
	ps.nest("request", c.Request.problems())
	ps.nest("expect", c.Reply.problems())
	if c.Reply.Fixture != "" {
		ps.fixture("expect.fixture", c.Reply.Fixture, fixtures, fileFixture)
	}
	if count(c.Load != nil, c.Task != nil) != 1 {
		ps.addf("", "needs exactly one of load and task")
	}
	if c.Load != nil {
		ps.nest("load", c.Load.problems())
	}
	if c.Task != nil {
		ps.nest("task", c.Task.problems(fixtures, placed))
	}
	return ps
}

func (r Reply) problems() problems {
	var ps problems
	ps.size("contains", int64(len(r.Contains)), maxHeadSize)
	switch {
	case r.Status == 0 || !ps.between("status", float64(r.Status), 200, 599):
	case r.Status == 429:
		ps.addf("status", "cannot be 429: a request that a rate limit turned away is never throughput")
	}
	if r.JSONLength != nil && *r.JSONLength < 0 {
		ps.addf("json_length", "must not be negative, but is %d", *r.JSONLength)
	}
	if r.JSONField != "" && !isJSONField(r.JSONField) {
		ps.addf("json_field", jsonFieldRule, r.JSONField)
	}
	return ps
}

const jsonFieldRule = `must be keys and indexes joined by dots, such as "data.items.0.id", not %q`

func isJSONField(name string) bool {
	return !slices.Contains(strings.Split(name, "."), "") && !strings.ContainsAny(name, "[]")
}

func (l ScenarioLoad) problems() problems {
	ps := l.paceProblems()
	ps.between("connections", float64(l.Connections), 1, caps.Connections)
	ps.duration("warmup", l.Warmup)
	ps.positiveDuration("timeout", l.Timeout)
	ps.between("error_budget", l.ErrorBudget, 0, 1)
	return ps
}

func (l ScenarioLoad) paceProblems() problems {
	var ps problems
	switch closed := l.Ramp == (Ramp{Duration: l.Ramp.Duration}); {
	case l.Requests != 0 && l.Ramp != (Ramp{}):
		ps.addf("requests", "cannot be set beside a rate or a duration")
	case l.Requests != 0:
		ps.between("requests", float64(l.Requests), 1, maxRequests)
	case closed:
		ps.positiveDuration("ramp.duration", l.Ramp.Duration)
	default:
		ps.nest("ramp", l.Ramp.problems())
	}
	return ps
}
