package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
)

// Entry is one of several kinds of request in a load.
type Entry struct {
	Weight float64
	protocol.Request
	audit.Rules
	// Paths, if there are any, take the place of the URL's path in turn.
	Paths []Path
}

// Path is an escaped path and query, and the length of its reply's body, or -1 if that is not known.
type Path struct {
	Target string
	Length int64
}

// entries returns the mix, or the only request as a mix of one.
func (c Config) entries() []Entry {
	if len(c.Mix) == 0 {
		return []Entry{{Weight: 1, Request: c.Request, Rules: c.Rules}}
	}
	return c.Mix
}

func (c Config) checkMix() error {
	switch {
	case len(c.Mix) > caps.MixEntries:
		return fmt.Errorf("a mix has at most %d entries, not %d", caps.MixEntries, len(c.Mix))
	case len(c.Mix) > 0 && c.Protocol == catalog.WebSocket:
		return errors.New("WebSocket has no requests to mix")
	}
	for i, e := range c.Mix {
		alone := c
		alone.Request, alone.Rules, alone.Mix = e.Request, e.Rules, nil
		if err := alone.Validate(); err != nil {
			return fmt.Errorf("entry %d of the mix: %w", i+1, err)
		} else if !(e.Weight > 0) {
			return fmt.Errorf("entry %d of the mix needs a weight above 0", i+1)
		}
	}
	return nil
}

// plan is what is prepared once, for all workers of a load.
type plan struct {
	requests []protocol.Request
	entries  []entryPlan
	// mix is nil for a load of one request, and delays without a Delay.
	mix    *schedule.Mix
	delays delay.Table
	proves bool
}

// entryPlan is what it takes to send and to judge the requests of one entry. Each worker has its own copy.
type entryPlan struct {
	index      int
	auditor    audit.Auditor
	bodyLength int64
	paths      []Path
	// outcomes is where its requests are counted.
	outcomes *outcomes
}

func newPlan(cfg Config) (plan, error) {
	p := plan{delays: cfg.Delay.Table()}
	var weights []float64
	for i, e := range cfg.entries() {
		e.PathVaries = len(e.Paths) > 0
		if e.Audit != nil {
			e.Audit = new(*e.Audit)
			for _, path := range e.Paths {
				e.Audit.Length = max(e.Audit.Length, path.Length)
			}
		}
		auditor, err := audit.New(e.Rules, e.Request)
		if err != nil {
			return p, err
		}
		p.requests, p.proves, weights = append(p.requests, e.Request), auditor.Proves, append(weights, e.Weight)
		p.entries = append(p.entries, entryPlan{index: i, auditor: auditor, bodyLength: e.BodyLength(), paths: e.Paths})
	}
	if len(cfg.Mix) > 0 {
		p.mix = schedule.NewMix(weights, cfg.Schedule.Seed)
	}
	return p, nil
}

// adopt gives the worker its own copy of a plan.
func (w *worker) adopt(p plan) {
	w.plan, w.entries = p, slices.Clone(p.entries)
	w.entries[0].outcomes = &w.tally.outcomes
	if p.mix != nil {
		w.tally.entries = make([]outcomes, len(w.entries))
		for i := range w.entries {
			w.entries[i].outcomes = &w.tally.entries[i]
		}
	}
}

// pick returns the entry of the request at an index of the schedule, and its own path if it has one.
func (w *worker) pick(index int64) (*entryPlan, *Path) {
	if w.mix == nil {
		return &w.entries[0], nil
	}
	i, nth := w.mix.Pick(index)
	e := &w.entries[i]
	if len(e.paths) == 0 {
		return e, nil
	}
	return e, &e.paths[nth%int64(len(e.paths))]
}

// outcomesOf returns where the request at an index of the schedule is counted.
func (w *worker) outcomesOf(index int64) *outcomes {
	e, _ := w.pick(index)
	return e.outcomes
}
