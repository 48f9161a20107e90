package store

import (
	"maps"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// maxWindows leaves a load of up to six minutes as it was stored.
	maxWindows = 3600
	// maxSamples is for each host.
	maxSamples = 4096
)

// Condenser holds a load of any length in bounded memory. Whenever it is full it
// merges neighbouring windows: first into seconds, and then two into one. The zero value is ready.
type Condenser struct {
	windows []result.Window
	// pending is the stored windows that do not fill a merged one yet, and the partial window.
	pending []result.Window
	merged  int
	// whole lifts the bound.
	whole bool
}

// Add takes a load's next window.
func (c *Condenser) Add(w result.Window) {
	if !c.whole && !w.Partial && len(c.windows) == maxWindows {
		c.coarsen()
	}
	c.pending = append(c.pending, w)
	if w.Partial || len(c.pending) < c.merged {
		return
	}
	if c.merged > 1 {
		w = result.Merge(c.pending...)
		w.Index = len(c.windows)
	}
	c.windows, c.pending = append(c.windows, w), c.pending[:0]
}

func (c *Condenser) coarsen() {
	by := 2
	if c.merged == 0 {
		by = int(time.Second / result.WindowLength)
	}
	var fewer []result.Window
	for group := range slices.Chunk(c.windows, by) {
		group = slices.Clone(group)
		group[0].Index *= max(c.merged, 1) // in stored windows, which DueEarlier counts in
		w := result.Merge(group...)
		w.Index = len(fewer)
		fewer = append(fewer, w)
	}
	c.windows, c.merged = fewer, max(c.merged, 1)*by
}

// Fill gives l the windows so far. What does not fill a merged window joins the partial one.
func (c *Condenser) Fill(l *result.Load) {
	l.Windows, l.Merged = slices.Clip(c.windows), c.merged
	if len(c.pending) > 0 {
		last := c.pending[0]
		if c.merged > 1 {
			last = result.Merge(c.pending...)
			last.Index, last.Partial = len(c.windows), true
		}
		l.Windows = append(l.Windows, last)
	}
}

// SampleThinner holds the samples of a turn of any length in bounded memory.
type SampleThinner struct{ hosts []*hostSamples }

// hostSamples keeps one in every stride samples, and the latest.
type hostSamples struct {
	role         spec.Role
	host         int
	kept         []Sample
	stride, seen int
}

// Add takes the next sample.
func (t *SampleThinner) Add(s Sample) {
	i := slices.IndexFunc(t.hosts, func(h *hostSamples) bool { return h.role == s.Role && h.host == s.Host })
	if i < 0 {
		i, t.hosts = len(t.hosts), append(t.hosts, &hostSamples{role: s.Role, host: s.Host, stride: 1})
	}
	t.hosts[i].add(s)
}

func (h *hostSamples) add(s Sample) {
	if last := len(h.kept) - 1; last > 0 && h.seen < h.stride {
		h.kept[last] = inPlaceOf(h.kept[last], s)
		h.seen++
		return
	}
	if len(h.kept) > maxSamples {
		fewer := h.kept[:1]
		for pair := range slices.Chunk(h.kept[1:], 2) {
			fewer = append(fewer, inPlaceOf(pair[0], pair[1]))
		}
		h.kept, h.stride = fewer, 2*h.stride
	}
	h.kept, h.seen = append(h.kept, s), 1
}

// inPlaceOf returns the later sample with the higher memory of the two. All else is counters, which lose nothing.
func inPlaceOf(earlier, later Sample) Sample {
	later.Memory, later.Sides = max(later.Memory, earlier.Memory), maps.Clone(later.Sides)
	for name, usage := range later.Sides {
		usage.Memory = max(usage.Memory, earlier.Sides[name].Memory)
		later.Sides[name] = usage
	}
	return later
}

// Samples returns those that are kept, each host's in order.
func (t *SampleThinner) Samples() (all []Sample) {
	for _, h := range t.hosts {
		all = append(all, h.kept...)
	}
	return all
}
