package stage

import (
	"cmp"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// pauseBeforeHold lets a server that was overloaded empty its queues.
const pauseBeforeHold = 2 * time.Second

// OfProfile returns a profile's ramp.
func OfProfile(p spec.Profile) Stage {
	s := mainStage(ScheduleOf(p.Ramp), p.Warmup, p.Connections, p.Reference.Rate)
	s.Phase = result.Ramping
	s.TLS, s.Threads, s.Timeout, s.Deadline, s.StopEarly, s.HoldFor = p.TLS, p.Threads, p.Timeout, p.Deadline, p.StopEarly, p.Hold
	// What looks like a collapse may be an event's doing, and later events are still to come.
	s.StopEarly = s.StopEarly && len(p.Events) == 0
	s.Protocol, s.Streams, s.RequestsPerConnection, s.TLSResumption = cmp.Or(p.Protocol, s.Protocol), p.Streams, p.RequestsPerConnection, p.TLSResumption
	s.Events = p.Events
	for _, e := range p.Mix {
		e.Path = cmp.Or(e.Path, "/") // beside a list of paths, it is never sent
		s.Requests = append(s.Requests, Request{Label: e.Name, Weight: e.Weight, Paths: e.Paths, Request: e.Request, Expect: e.Expect})
	}
	if s.Requests == nil {
		s.Requests = []Request{{Label: p.Name, Request: p.Request, Expect: p.Expect}}
	}
	return s
}

// OfScenario returns a scenario's load or its task.
func OfScenario(c spec.Scenario) (s Stage) {
	if l := c.Load; l != nil {
		schedule := ScheduleOf(l.Ramp)
		schedule.Closed, schedule.Requests = l.Closed(), l.Requests
		s = mainStage(schedule, l.Warmup, l.Connections, 0)
		s.Phase, s.Timeout = result.Loading, l.Timeout
	} else if c.Task != nil {
		s = Stage{Kind: Task, Phase: result.Timing, Task: &TaskPlan{Task: *c.Task}, Protocol: catalog.HTTP1, Timeout: c.Task.Timeout, Capture: Capture{Samples: true}}
	}
	s.Requests = []Request{{Label: c.Name, Request: c.Request, Expect: spec.Expect{Status: c.Reply.Status}, Reply: Reply{Reply: c.Reply}}}
	return s
}

// ScheduleOf returns an open loop that follows a ramp.
func ScheduleOf(r spec.Ramp) result.Schedule {
	return result.Schedule{From: r.From, To: r.To, Duration: r.Duration, Poisson: r.Poisson, Seed: r.Seed}
}

// RampOf is the reverse of ScheduleOf.
func RampOf(s result.Schedule) spec.Ramp {
	return spec.Ramp{From: s.From, To: s.To, Duration: s.Duration, Poisson: s.Poisson, Seed: s.Seed}
}

func mainStage(schedule result.Schedule, warmup time.Duration, connections int, referenceRate float64) Stage {
	return Stage{
		Kind: Main, Schedule: schedule, Warmup: WarmupFor(schedule, warmup, connections, referenceRate), Protocol: catalog.HTTP1, Connections: connections,
		FollowUp: true, Capture: Capture{Samples: true, Histograms: true},
	}
}

// WarmupFor returns a warm-up that uses every connection once, unless that takes
// more than the reference rate or, if there is none, the schedule's highest.
func WarmupFor(schedule result.Schedule, length time.Duration, connections int, referenceRate float64) result.Schedule {
	switch {
	case length == 0:
		return result.Schedule{}
	case schedule.Closed:
		return result.Schedule{Closed: true, Duration: length}
	}
	return constant(max(schedule.From, min(float64(connections)/length.Seconds(), cmp.Or(referenceRate, schedule.To))), length)
}

// Hold returns a hold of the stage's requests at a rate.
func (s Stage) Hold(rate float64) Stage {
	hold := s.after(Hold, result.Holding, constant(rate, s.HoldFor))
	hold.Schedule.Poisson, hold.Schedule.Seed = s.Schedule.Poisson, s.Schedule.Seed
	hold.Pause, hold.Warmup, hold.Capture.Samples = pauseBeforeHold, constant(min(s.Warmup.To, rate), s.Warmup.Duration), true
	return hold
}

// Light returns a light load of the stage's requests. It is no part of any figure, so it is not sampled.
func (s Stage) Light(rate float64, length time.Duration, connections int) Stage {
	light := s.after(Light, result.Recovering, constant(rate, length))
	light.Connections = connections
	return light
}

func (s Stage) after(kind Kind, phase result.Phase, schedule result.Schedule) Stage {
	s.Kind, s.Phase, s.Schedule, s.Warmup = kind, phase, schedule, result.Schedule{}
	s.StopEarly, s.FollowUp, s.HoldFor, s.Capture, s.Events = false, false, 0, Capture{}, nil
	return s
}

func constant(rate float64, length time.Duration) result.Schedule {
	return result.Schedule{From: rate, To: rate, Duration: length}
}
